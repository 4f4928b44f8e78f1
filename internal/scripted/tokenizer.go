package scripted

import (
	"bytes"
	"slices"
	"strings"
)

// Tokenizer has Needle's markers, every byte, and some pieces that span JSON's boundaries. It takes the longest piece.
type Tokenizer struct {
	markers []string
	pieces  [][]byte
	sorted  []int32
}

// NewTokenizer returns the vocabulary.
func NewTokenizer() *Tokenizer {
	t := &Tokenizer{markers: strings.Fields(`<pad> </s> <s> <unk> <|im_start|> <|im_end|> <think> </think>
		<tools> </tools> <tool_call> </tool_call> <tool_result> </tool_result>`)}
	t.pieces = make([][]byte, len(t.markers))
	for b := range 256 {
		t.pieces = append(t.pieces, []byte{byte(b)})
	}
	for piece := range strings.FieldsSeq(`{" ":" "," ": ," }} }, "} name arguments true false null set room light kitchen temperature`) {
		t.pieces = append(t.pieces, []byte(piece))
	}
	for id := len(t.markers); id < len(t.pieces); id++ {
		t.sorted = append(t.sorted, int32(id))
	}
	slices.SortFunc(t.sorted, func(a, b int32) int { return bytes.Compare(t.pieces[a], t.pieces[b]) })
	return t
}

// Encode implements tokenizer.Tokenizer.
func (t *Tokenizer) Encode(dst []int32, text string) []int32 {
	for text != "" {
		id := t.first(text)
		dst, text = append(dst, id), text[len(t.pieces[id]):]
	}
	return dst
}

func (t *Tokenizer) first(text string) int32 {
	best := len(t.markers) + int(text[0])
	for id := len(t.markers) + 256; id < len(t.pieces); id++ {
		if len(t.pieces[id]) > len(t.pieces[best]) && strings.HasPrefix(text, string(t.pieces[id])) {
			best = id
		}
	}
	return int32(best)
}

// Control implements tokenizer.Tokenizer.
func (t *Tokenizer) Control(marker string) (int32, bool) {
	id := slices.Index(t.markers, marker)
	return int32(id), id >= 0
}

// Piece implements tokenizer.Tokenizer.
func (t *Tokenizer) Piece(id int32) []byte { return t.pieces[id] }

// Sorted implements tokenizer.Tokenizer.
func (t *Tokenizer) Sorted() []int32 { return t.sorted }

// Start implements tokenizer.Tokenizer.
func (t *Tokenizer) Start() []int32 { return []int32{2} }

// Len implements tokenizer.Tokenizer.
func (t *Tokenizer) Len() int { return len(t.pieces) }

// Text spells tokens, markers too.
func (t *Tokenizer) Text(tokens []int32) string {
	var text strings.Builder
	for _, id := range tokens {
		if int(id) < len(t.markers) {
			text.WriteString(t.markers[id])
		}
		text.Write(t.pieces[id])
	}
	return text.String()
}
