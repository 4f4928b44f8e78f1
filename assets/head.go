package assets

import _ "embed" // for the head

// HeadHash is the SHA-256 of [Head], for cache keys that must not read it.
const HeadHash = "a6ac0e4b04f088a6297917814afe89c37cbcf8b97a03904f72746c9d17dad633"

//go:embed head.bin
var head []byte

// Head returns smol's retrieval head, as tuning/head.py writes it. The caller must not change it.
func Head() []byte { return head }
