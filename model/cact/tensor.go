package cact

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/x448/float16"

	"github.com/thimble/thimble/internal/safetensors"
	"github.com/thimble/thimble/kernels"
)

// DType is how a tensor is stored.
type DType uint8

// The types, by their codes in the file.
const (
	FP16 DType = 1 + iota
	FP32
	// CQ stores each group of a row after a Walsh-Hadamard rotation, as its FP16 norm and an index to a level
	// for each element of its direction. A row is padded with zeros to whole groups.
	CQ
	raw
)

func (d DType) String() string {
	if d < FP16 || d > raw {
		return fmt.Sprintf("type %d", uint8(d))
	}
	return [...]string{"FP16", "FP32", "CQ", "raw bytes"}[d-FP16]
}

// Width is the width of a CQ tensor's indices: 1 to 4 bits, or [Ternary].
type Width int

// Ternary is three levels, stored in two bits.
const Ternary Width = 5

// maxElements keeps a tensor's size as float32 within a 32-bit int.
const maxElements = 1 << 28

// Levels returns the values that indices of a width stand for, ascending. The caller must not change them.
func (c *Config) Levels(width Width) []float32 {
	scale := 1 / math.Sqrt(float64(c.Group))
	switch width {
	case 1:
		level := float32(math.Sqrt(2/math.Pi) * scale)
		return []float32{-level, level}
	case Ternary:
		level := float32(1.2240064 * scale)
		return []float32{-level, 0, level}
	}
	count := 1 << width
	return c.Codebooks[count-4 : 2*count-4 : 2*count-4]
}

// Tensor is a row-major array in a file.
type Tensor struct {
	Slot
	Rows, Cols int // Cols is the last axis, and Rows the product of the others

	// For CQ only.
	Group int
	Bits  int // that an index takes: 1 to 4, and 2 when there are three levels

	levels []float32
	data   []byte // for CQ, the indices of all rows and then the norms of all rows
}

// newTensor returns a tensor without content, and the size that its content must have.
func (c *Config) newTensor(slot Slot, width Width) (*Tensor, int, error) {
	t := &Tensor{Slot: slot, Rows: 1, Cols: slot.Shape[len(slot.Shape)-1]}
	for _, n := range slot.Shape[:len(slot.Shape)-1] {
		t.Rows *= n
	}
	if t.Rows > maxElements/(t.Cols+c.Group) {
		return nil, 0, fmt.Errorf("%s is too large at %v", slot.Name, slot.Shape)
	}
	if slot.DType == CQ {
		if width < 1 || width > Ternary {
			return nil, 0, fmt.Errorf("%s has the unknown width %d", slot.Name, width)
		}
		t.Group, t.Bits, t.levels = c.Group, int(width), c.Levels(width)
		if width == Ternary {
			t.Bits = 2
		}
	}
	return t, t.Rows * (t.rowSize() + 2*t.Groups()), nil
}

// Groups returns the number of groups in a row, or 0 unless the type is CQ.
func (t *Tensor) Groups() int {
	if t.DType != CQ {
		return 0
	}
	return (t.Cols + t.Group - 1) / t.Group
}

// Width returns the width of a CQ tensor.
func (t *Tensor) Width() Width {
	if len(t.levels) == 3 {
		return Ternary
	}
	return Width(t.Bits)
}

// Levels returns the value of each index of a CQ tensor, ascending. The caller must not change them.
func (t *Tensor) Levels() []float32 { return t.levels }

func (t *Tensor) rowSize() int {
	switch t.DType {
	case FP16:
		return 2 * t.Cols
	case FP32:
		return 4 * t.Cols
	}
	return t.Groups() * t.Group * t.Bits / 8
}

// row returns the bytes of a row's elements, and of its norms if it has any.
func (t *Tensor) row(row int) (elements, norms []byte) {
	size, normsSize := t.rowSize(), 2*t.Groups()
	return t.data[:t.Rows*size][row*size:][:size], t.data[t.Rows*size+row*normsSize:][:normsSize]
}

// Codes writes the Groups()*Group indices of a CQ row to dst. Each is below len(Levels()).
func (t *Tensor) Codes(row int, dst []uint8) {
	packed, _ := t.row(row)
	t.unpack(dst[:t.Groups()*t.Group], packed)
}

// unpack reads indices from a stream of bits that starts at the lowest.
func (t *Tensor) unpack(dst []uint8, packed []byte) {
	bits, mask := uint(t.Bits)&7, uint32(1)<<t.Bits-1
	for at := 0; at < len(dst); at += 8 {
		var word uint32
		for i, b := range packed[:bits] {
			word |= uint32(b) << (8 * i & 31)
		}
		packed = packed[bits:]
		for i := range dst[at : at+8] {
			dst[at+i], word = uint8(word&mask), word>>bits
		}
	}
	if t.Width() == Ternary {
		for i, crumb := range dst {
			dst[i] = [4]uint8{1, 2, 0, 0}[crumb&3] // signed: 0, 1, the unused -2, and -1
		}
	}
}

// Norms writes the Groups() norms of a CQ row to dst, as float16 bits.
func (t *Tensor) Norms(row int, dst []uint16) {
	_, norms := t.row(row)
	for i := range dst[:t.Groups()] {
		dst[i] = binary.LittleEndian.Uint16(norms[2*i:])
	}
}

// Row writes the Cols values of a row, of any type, to dst. It does not allocate.
func (t *Tensor) Row(row int, dst []float32) {
	elements, norms := t.row(row)
	switch dst = dst[:t.Cols]; t.DType {
	case FP16:
		safetensors.DecodeFloats(dst, elements, safetensors.F16)
	case FP32:
		safetensors.DecodeFloats(dst, elements, safetensors.F32)
	default:
		whole := t.Cols / t.Group * t.Group
		t.dequantise(dst[:whole], elements, norms)
		if whole < t.Cols {
			last := groups.Get().(*[MaxGroup]float32)
			t.dequantise(last[:t.Group], elements[whole*t.Bits/8:], norms[len(norms)-2:])
			copy(dst[whole:], last[:])
			groups.Put(last)
		}
	}
}

// groups holds buffers for one group, which would escape to the heap through the kernels.
var groups = sync.Pool{New: func() any { return new([MaxGroup]float32) }}

// dequantise fills dst, which is whole groups.
func (t *Tensor) dequantise(dst []float32, packed, norms []byte) {
	var codes [MaxGroup]uint8
	for g := range len(dst) / t.Group {
		t.unpack(codes[:t.Group], packed[g*t.Group*t.Bits/8:])
		norm := float16.Frombits(binary.LittleEndian.Uint16(norms[2*g:])).Float32()
		for i, code := range codes[:t.Group] {
			dst[g*t.Group+i] = t.levels[code] * norm
		}
	}
	kernels.Hadamard(dst, t.Group)
}

// Floats returns all values, of any type, in a new slice.
func (t *Tensor) Floats() []float32 {
	values := make([]float32, t.Rows*t.Cols)
	for row := range t.Rows {
		t.Row(row, values[row*t.Cols:])
	}
	return values
}

// gather returns a copy for slot that keeps some of the count parts of each of the tensor's blocks.
// A part of a CQ tensor is whole rows.
func (t *Tensor) gather(slot Slot, blocks, count int, kept []int) *Tensor {
	out := *t
	out.Slot, out.Cols, out.data = slot, slot.Shape[len(slot.Shape)-1], make([]byte, 0, len(t.data)/count*len(kept))
	out.Rows = t.Rows * t.Cols / count * len(kept) / out.Cols
	split := t.Rows * t.rowSize()
	for _, section := range [][]byte{t.data[:split], t.data[split:]} {
		if size := len(section) / blocks / count; size > 0 {
			for block := range slices.Chunk(section, size*count) {
				for _, part := range kept {
					out.data = append(out.data, block[part*size:][:size]...)
				}
			}
		}
	}
	return &out
}
