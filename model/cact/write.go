package cact

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/x448/float16"

	"github.com/thimble/thimble/kernels"
)

// Weights returns the values of a slot, row-major, and for a CQ slot the width to store them at.
type Weights func(Slot) ([]float32, Width, error)

// Build quantises a model, asking for one tensor at a time.
func Build(config Config, tokenizer []byte, weights Weights) (*File, error) {
	f := &File{Config: config, Tokenizer: tokenizer, tensors: make(map[string]*Tensor)}
	if err := f.Config.Check(); err != nil {
		return nil, err
	}
	for _, slot := range f.Config.Layout() {
		source := weights
		if slot.Name == ManifestName {
			source = f.Config.manifest
		}
		values, width, err := source(slot)
		if err != nil {
			return nil, err
		}
		if f.tensors[slot.Name], err = f.Config.encode(slot, values, width); err != nil {
			return nil, err
		}
	}
	if err := f.checkIndices(); err != nil {
		return nil, err
	}
	return f, nil
}

func (c *Config) manifest(Slot) (codes []float32, _ Width, _ error) {
	for _, head := range c.ProbeHeads {
		codes = append(codes, float32(1+slices.Index(HeadNames(c.Generation), head.Name)))
	}
	return codes, 0, nil
}

func (c *Config) encode(slot Slot, values []float32, width Width) (*Tensor, error) {
	t, size, err := c.newTensor(slot, width)
	if err != nil {
		return nil, err
	}
	if len(values) != t.Rows*t.Cols {
		return nil, fmt.Errorf("%s has %d values, which do not fill %v", slot.Name, len(values), slot.Shape)
	}
	t.data = make([]byte, size)
	finite := true
	switch slot.DType {
	case FP32:
		appendFloat32s(t.data[:0], values)
	case FP16:
		for i, value := range values {
			finite = putHalf(t.data[2*i:], value) && finite
		}
	default:
		for row := range t.Rows {
			finite = t.quantise(row, values[row*t.Cols:][:t.Cols]) && finite
		}
	}
	if !finite {
		return nil, fmt.Errorf("%s has a value that is not a number, or is too large for float16", slot.Name)
	}
	return t, nil
}

func putHalf(dst []byte, value float32) (finite bool) {
	half := float16.Fromfloat32(value)
	binary.LittleEndian.PutUint16(dst, half.Bits())
	return half.IsFinite()
}

func (t *Tensor) quantise(row int, values []float32) (finite bool) {
	packed, norms := t.row(row)
	buffer := groups.Get().(*[MaxGroup]float32)
	defer groups.Put(buffer)
	group := buffer[:t.Group]
	for g := range t.Groups() {
		clear(group[copy(group, values[g*t.Group:]):])
		kernels.Hadamard(group, t.Group)
		var squares float64
		for _, value := range group {
			squares += float64(value) * float64(value)
		}
		norm := float32(math.Sqrt(squares))
		if !putHalf(norms[2*g:], norm) {
			return false
		}
		for eight := range slices.Chunk(group, 8) {
			var word uint32
			for i, value := range eight {
				word |= t.code(value/max(norm, 1e-12)) << (i * t.Bits)
			}
			for i := range t.Bits {
				packed[i] = byte(word >> (8 * i))
			}
			packed = packed[t.Bits:]
		}
	}
	return true
}

// code returns the stored form of the nearest level, the lower one in a tie.
func (t *Tensor) code(value float32) uint32 {
	var index uint32
	for i, upper := range t.levels[1:] {
		if value-t.levels[i] > upper-value {
			index++
		}
	}
	if t.Width() == Ternary {
		return (index - 1) & 3
	}
	return index
}

// Write writes the model as a .cact file.
func (f *File) Write(w io.Writer) error {
	var records []record
	var contents [][]byte
	for _, slot := range f.Config.Layout() {
		t := f.Tensor(slot.Name)
		r := record{DType: t.DType, Rank: uint8(len(t.Shape)), Group: uint32(t.Group), Width: uint32(t.Width())}
		for axis, n := range t.Shape {
			r.Shape[axis] = uint32(n)
		}
		records, contents = append(records, r), append(contents, t.data)
	}
	records, contents = append(records, record{DType: raw}), append(contents, f.Tokenizer)

	front := appendHeader(nil, f.Config, len(records))
	end := uint64(len(front) + recordSize*len(records))
	var parts [][]byte
	var zeros [alignment]byte
	for i, content := range contents {
		padding := -end % alignment
		records[i].Offset, records[i].Size = end+padding, uint64(len(content))
		parts, end = append(parts, zeros[:padding], content), end+padding+records[i].Size
	}
	front, err := binary.Append(front, binary.LittleEndian, records)
	if err != nil {
		return err
	}
	for _, part := range slices.Insert(parts, 0, front) {
		if _, err := w.Write(part); err != nil {
			return err
		}
	}
	return nil
}
