package tokenizer

import (
	"bytes"
	"cmp"
	"slices"
)

// maxTokens bounds a vocabulary, far above any real one.
const maxTokens = 1 << 20

// vocabulary holds what tokens spell, in flat tables. Entries for the markers' names follow those of the tokens,
// where a marker spells nothing.
type vocabulary struct {
	text    []byte
	offsets []int32 // entry i is text[offsets[i]:offsets[i+1]]
	markers []int32 // ids, in the order of their names' entries
	sorted  []int32
	start   []int32
}

// token is a piece of text or, if marker is set, the name of a marker.
type token struct {
	text   []byte
	marker bool
}

func newVocabulary(tokens []token) vocabulary {
	size := 0
	for _, t := range tokens {
		size += len(t.text)
	}
	v := vocabulary{text: make([]byte, 0, size), offsets: make([]int32, 1, len(tokens)+64), sorted: make([]int32, 0, len(tokens))}
	for id, t := range tokens {
		if t.marker {
			v.markers = append(v.markers, int32(id))
		} else if len(t.text) > 0 {
			v.text = append(v.text, t.text...)
			v.sorted = append(v.sorted, int32(id))
		}
		v.offsets = append(v.offsets, int32(len(v.text)))
	}
	for _, id := range v.markers {
		v.text = append(v.text, tokens[id].text...)
		v.offsets = append(v.offsets, int32(len(v.text)))
	}
	slices.SortFunc(v.sorted, v.compare)
	return v
}

func (v *vocabulary) entry(i int32) []byte {
	start, end := v.offsets[i], v.offsets[i+1]
	return v.text[start:end:end]
}

func (v *vocabulary) compare(a, b int32) int {
	return cmp.Or(bytes.Compare(v.entry(a), v.entry(b)), cmp.Compare(a, b))
}

func (v *vocabulary) has(id int32) bool { return uint32(id) < uint32(v.Len()) }

func (v *vocabulary) Len() int        { return len(v.offsets) - 1 - len(v.markers) }
func (v *vocabulary) Sorted() []int32 { return v.sorted }
func (v *vocabulary) Start() []int32  { return slices.Clone(v.start) }

func (v *vocabulary) Piece(id int32) []byte {
	if !v.has(id) || v.offsets[id] == v.offsets[id+1] {
		return nil
	}
	return v.entry(id)
}

func (v *vocabulary) Control(marker string) (int32, bool) {
	for i, id := range v.markers {
		if string(v.entry(int32(v.Len()+i))) == marker {
			return id, true
		}
	}
	return 0, false
}
