// Package tokenizer turns text into token ids: byte-level BPE for SmolLM2 and SentencePiece BPE for Needle.
package tokenizer

// Tokenizer is a read-only vocabulary, safe for concurrent use.
type Tokenizer interface {
	// Encode appends the ids of plain text to dst. Marker strings in the text stay text,
	// and no dummy prefix is added.
	Encode(dst []int32, text string) []int32
	// Control returns the id of a marker such as "<|im_start|>".
	Control(marker string) (id int32, ok bool)
	// Piece returns the bytes that a token spells, or nil for a marker. The caller must not change them.
	Piece(id int32) []byte
	// Sorted returns the ids that spell bytes, ordered by those bytes. The caller must not change them.
	Sorted() []int32
	// Start returns the ids that open a sequence: BOS and the dummy prefix, where the vocabulary has them.
	Start() []int32
	// Len returns the number of tokens.
	Len() int
}
