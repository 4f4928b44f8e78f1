package tokenizer

import (
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/thimble/thimble/internal/pieces"
)

// sentencePiece is SentencePiece BPE with identity normalisation, as Needle uses it.
type sentencePiece struct {
	vocabulary
	scores  []float32
	byteIDs []int32 // 256 ids, or nil without byte fallback
	unknown int32

	// An open-addressed table of the normal pieces, which is much smaller than a map.
	slots []int32
	seed  maphash.Seed
}

// LoadSentencePiece reads the tokenizer of a .cact file. It keeps no reference to blob.
func LoadSentencePiece(blob []byte) (Tokenizer, error) {
	model, err := pieces.Parse(blob)
	if err != nil {
		return nil, err
	}
	s := &sentencePiece{
		scores: make([]float32, len(model.Pieces)), unknown: model.Unknown, seed: maphash.MakeSeed(),
		slots: slices.Repeat([]int32{none}, 2<<bits.Len(uint(len(model.Pieces)-1))),
	}
	byteIDs := slices.Repeat([]int32{none}, 256)
	tokens := make([]token, len(model.Pieces))
	for id, piece := range model.Pieces {
		s.scores[id] = piece.Score
		switch piece.Kind {
		case pieces.Normal:
			tokens[id].text = piece.Text
			if bytes.Contains(piece.Text, []byte(pieces.Space)) {
				tokens[id].text = bytes.ReplaceAll(piece.Text, []byte(pieces.Space), []byte(" "))
			}
		case pieces.Byte:
			value, err := strconv.ParseUint(strings.Trim(string(piece.Text), "<>"), 0, 8)
			if err != nil {
				return nil, fmt.Errorf("the tokenizer's byte piece %d is %q, not of the form <0x41>", id, piece.Text)
			}
			tokens[id].text, byteIDs[value] = []byte{byte(value)}, int32(id)
		default:
			tokens[id] = token{piece.Text, true}
		}
	}
	if model.ByteFallback {
		if slices.Contains(byteIDs, none) {
			return nil, errors.New("the tokenizer falls back on bytes, but lacks a piece for some")
		}
		s.byteIDs = byteIDs
	}
	s.vocabulary = newVocabulary(tokens)
	for id, piece := range model.Pieces {
		if piece.Kind == pieces.Normal {
			*s.slot(string(tokens[id].text)) = int32(id)
		}
	}
	s.start = []int32{model.BOS}
	if model.DummyPrefix {
		s.start = s.Encode(s.start, " ")
	}
	return s, nil
}

// slot returns the slot that holds the id of a normal piece, or the empty one where it belongs.
func (s *sentencePiece) slot(piece string) *int32 {
	for i := maphash.String(s.seed, piece); ; i++ {
		if slot := &s.slots[i&uint64(len(s.slots)-1)]; *slot == none || string(s.entry(*slot)) == piece {
			return slot
		}
	}
}

// Encode reads U+2581, SentencePiece's sign for a space, as a space, as the library does.
func (s *sentencePiece) Encode(dst []int32, text string) []int32 {
	text = strings.ReplaceAll(text, pieces.Space, " ")
	m := mergers.Get().(*merger)
	defer mergers.Put(m)
	for i := 0; i < len(text); {
		_, size := utf8.DecodeRuneInString(text[i:])
		m.add(*s.slot(text[i : i+size]), i, i+size)
		i += size
	}
	for _, symbol := range m.merge(text, s) {
		switch {
		case symbol.id != none:
			dst = append(dst, symbol.id)
		case s.byteIDs == nil:
			dst = append(dst, s.unknown)
		default:
			for i := symbol.start; i < symbol.end; i++ {
				dst = append(dst, s.byteIDs[text[i]])
			}
		}
	}
	return dst
}

func (s *sentencePiece) pair(text string, left, right *symbol) (int32, float32) {
	id := *s.slot(text[left.start:right.end])
	if id == none {
		return none, 0
	}
	return id, -s.scores[id]
}
