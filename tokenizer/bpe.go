package tokenizer

import (
	"slices"
)

// bpe is byte-level BPE as SmolLM2 uses it.
type bpe struct {
	vocabulary
	byteIDs []int32 // 256 ids, or none

	// The merges whose left token is id are those from firstMerge[id] to firstMerge[id+1], ordered by right token.
	firstMerge []int32
	rights     []int32
	ranks      []int32
	results    []int32
}

// Encode drops the bytes that have no token, as the tokenizers library does. In SmolLM2 those are six control
// characters, and bytes that occur in no assigned character.
func (b *bpe) Encode(dst []int32, text string) []int32 {
	m := mergers.Get().(*merger)
	defer mergers.Put(m)
	for text != "" {
		word := text[:wordLength(text)]
		text = text[len(word):]
		for i := range len(word) {
			if id := b.byteIDs[word[i]]; id != none {
				m.add(id, i, i+1)
			}
		}
		for _, s := range m.merge(word, b) {
			dst = append(dst, s.id)
		}
	}
	return dst
}

func (b *bpe) pair(_ string, left, right *symbol) (int32, float32) {
	first := b.firstMerge[left.id]
	i, found := slices.BinarySearch(b.rights[first:b.firstMerge[left.id+1]], right.id)
	if !found {
		return none, 0
	}
	return b.results[int(first)+i], float32(b.ranks[int(first)+i])
}
