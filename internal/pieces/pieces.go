// Package pieces reads and writes the SentencePiece vocabulary that ends a .cact file.
package pieces

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
)

// Space is how a piece spells a space.
const Space = "\u2581"

// Kind tells text from markers and bytes.
type Kind uint8

// The kinds, by their codes in the file.
const (
	Normal Kind = iota
	Unknown
	Control
	UserDefined
	Byte
)

// Piece is one token. Pieces with higher scores merge first.
type Piece struct {
	Text  []byte
	Score float32
	Kind  Kind
}

// Settings are the special ids and the flags of a vocabulary.
type Settings struct {
	Pad, EOS, BOS, Unknown    int32
	DummyPrefix, ByteFallback bool
}

// Model is a vocabulary, in the order of its ids.
type Model struct {
	Settings
	Pieces []Piece
}

type header struct {
	Count uint32
	Settings
	Padding uint16
}

const recordSize = 7 // score, kind and the length of the text

var errCut = errors.New("the tokenizer is cut short")

func parseHeader(blob []byte) (h header, rest []byte, err error) {
	size, err := binary.Decode(blob, binary.LittleEndian, &h)
	if err != nil || uint64(h.Count) > uint64((len(blob)-size)/recordSize) {
		return h, nil, errCut
	}
	for _, id := range [...]int32{h.Pad, h.EOS, h.BOS, h.Unknown} {
		if uint32(id) >= h.Count {
			return h, nil, fmt.Errorf("the tokenizer has %d pieces, but a special id of %d", h.Count, id)
		}
	}
	return h, blob[size:], nil
}

// Count returns the number of pieces, reading only the header.
func Count(blob []byte) (int, error) {
	h, _, err := parseHeader(blob)
	return int(h.Count), err
}

// Parse reads a vocabulary, whose texts alias blob.
func Parse(blob []byte) (*Model, error) {
	h, rest, err := parseHeader(blob)
	if err != nil {
		return nil, err
	}
	model := &Model{h.Settings, make([]Piece, h.Count)}
	for id := range model.Pieces {
		if len(rest) < recordSize {
			return nil, errCut
		}
		end := recordSize + int(binary.LittleEndian.Uint16(rest[5:]))
		if len(rest) < end {
			return nil, errCut
		}
		piece := Piece{rest[recordSize:end:end], math.Float32frombits(binary.LittleEndian.Uint32(rest)), Kind(rest[4])}
		if piece.Kind > Byte || math.IsNaN(float64(piece.Score)) {
			return nil, fmt.Errorf("the tokenizer's piece %d has a bad kind or score", id)
		}
		model.Pieces[id], rest = piece, rest[end:]
	}
	return model, nil
}

// Marshal returns the bytes that [Parse] reads.
func (m *Model) Marshal() ([]byte, error) {
	blob, err := binary.Append(nil, binary.LittleEndian, header{Count: uint32(len(m.Pieces)), Settings: m.Settings})
	if err != nil {
		return nil, err
	}
	for id, piece := range m.Pieces {
		if len(piece.Text) > math.MaxUint16 {
			return nil, fmt.Errorf("the tokenizer's piece %d is too long", id)
		}
		blob = binary.LittleEndian.AppendUint32(blob, math.Float32bits(piece.Score))
		blob = binary.LittleEndian.AppendUint16(append(blob, byte(piece.Kind)), uint16(len(piece.Text)))
		blob = append(blob, piece.Text...)
	}
	return blob, nil
}
