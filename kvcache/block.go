// Package kvcache holds attention keys and values: pinned, shared, read-only sink blocks,
// in memory and on disk, and a window for each sequence.
package kvcache

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/thimble/thimble/internal/view"
	"github.com/thimble/thimble/kernels"
)

// Block is a run of tokens whose keys and values are final. It is read-only and may be shared.
type Block struct {
	start, length int
	pages         [][]byte
	state         []float32
}

// blockHeader opens a stored block, which goes on with the pages and then the state.
type blockHeader struct {
	Version, Start, Length, PageBytes, StateFloats uint32
	_                                              [44]byte
}

const blockVersion = 1

// Len returns the number of tokens.
func (b *Block) Len() int { return b.length }

// End returns the position after the last token.
func (b *Block) End() int { return b.start + b.length }

// State returns what the model needs, beyond keys and values, to go on from the block. The caller must not change it.
func (b *Block) State() []float32 { return b.state }

// Size returns the bytes that WriteTo writes, which is about the memory that the block holds.
func (b *Block) Size() int {
	return binary.Size(blockHeader{}) + len(b.pages)*b.pageBytes() + 4*len(b.state)
}

func (b *Block) pageBytes() int {
	if len(b.pages) == 0 {
		return 0
	}
	return len(b.pages[0])
}

// WriteTo writes the block in a form that is the same on every CPU.
func (b *Block) WriteTo(w io.Writer) (int64, error) {
	header, err := binary.Append(nil, binary.LittleEndian, blockHeader{
		Version: blockVersion, Start: uint32(b.start), Length: uint32(b.length),
		PageBytes: uint32(b.pageBytes()), StateFloats: uint32(len(b.state)),
	})
	if err != nil {
		return 0, err
	}
	var total int64
	for _, part := range slices.Concat([][]byte{header}, b.pages, [][]byte{view.Bytes(b.state)}) {
		n, err := w.Write(part)
		if total += int64(n); err != nil {
			return total, err
		}
	}
	return total, nil
}

// ParseBlock reads what WriteTo wrote. The block refers to data, which must not change.
func ParseBlock(data []byte) (*Block, error) {
	var h blockHeader
	n, err := binary.Decode(data, binary.LittleEndian, &h)
	if err != nil {
		return nil, errors.New("sink block is cut short")
	}
	if h.Version != blockVersion {
		return nil, fmt.Errorf("sink block has format %d, and this program reads %d", h.Version, blockVersion)
	}
	const maxPosition = 1 << 24
	pageBytes := (uint64(h.Length) + kernels.PageTokens - 1) / kernels.PageTokens * uint64(h.PageBytes)
	if h.Start > maxPosition || h.Length > maxPosition || h.PageBytes%64 != 0 || (h.Length == 0) != (h.PageBytes == 0) ||
		pageBytes+4*uint64(h.StateFloats) != uint64(len(data)-n) {
		return nil, errors.New("sink block does not match its header")
	}
	data = view.Aligned(data[n:])
	return &Block{
		start: int(h.Start), length: int(h.Length),
		pages: slices.Collect(slices.Chunk(data[:pageBytes], max(int(h.PageBytes), 1))),
		state: view.Floats(data[pageBytes:]),
	}, nil
}
