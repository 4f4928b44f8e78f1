package assets

import _ "embed" // for the head

// HeadHash is the SHA-256 of [Head], for cache keys that must not read it.
const HeadHash = "c7712af84291bca487723006996ae860f72e0335655d141db0c1e929e3574d76"

//go:embed head.bin
var head []byte

// Head returns smol's retrieval head, as tuning/head.py writes it. The caller must not change it.
func Head() []byte { return head }
