package safetensors

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"sync"

	"github.com/x448/float16"
)

// The element types that can be read.
const (
	F16  = "F16"
	BF16 = "BF16"
	F32  = "F32"
	I32  = "I32"
)

// Tensor is a row-major array that is read on demand.
type Tensor struct {
	DType string
	Shape []int

	name       string
	reader     io.ReaderAt
	start, end int64
	length     int
}

type chunk [32 << 10]byte

var chunks = sync.Pool{New: func() any { return new(chunk) }}

// Len returns the number of elements.
func (t *Tensor) Len() int { return t.length }

// Floats reads a whole tensor of type F16, BF16 or F32.
func (t *Tensor) Floats() ([]float32, error) {
	if err := t.checkFloat(); err != nil {
		return nil, err
	}
	values := make([]float32, t.length)
	return values, t.ReadFloats(values, 0)
}

// ReadFloats fills dst with the elements from firstElement on.
func (t *Tensor) ReadFloats(dst []float32, firstElement int) error {
	if err := t.checkFloat(); err != nil {
		return err
	}
	return t.read(firstElement, len(dst), func(raw []byte, at int) { DecodeFloats(dst[at:], raw, t.DType) })
}

// Ints reads a whole tensor of type I32.
func (t *Tensor) Ints() ([]int32, error) {
	if t.DType != I32 {
		return nil, fmt.Errorf("tensor %q has type %q, not I32", t.name, t.DType)
	}
	values := make([]int32, t.length)
	return values, t.read(0, t.length, func(raw []byte, at int) {
		for i := range len(raw) / 4 {
			values[at+i] = int32(binary.LittleEndian.Uint32(raw[4*i:]))
		}
	})
}

// DecodeFloats converts all of raw, little-endian elements of type F16, BF16 or F32, into dst.
func DecodeFloats(dst []float32, raw []byte, dtype string) {
	switch dtype {
	case F16:
		for i := range dst[:len(raw)/2] {
			dst[i] = float16.Frombits(binary.LittleEndian.Uint16(raw[2*i:])).Float32()
		}
	case BF16:
		for i := range dst[:len(raw)/2] {
			dst[i] = math.Float32frombits(uint32(binary.LittleEndian.Uint16(raw[2*i:])) << 16)
		}
	case F32:
		for i := range dst[:len(raw)/4] {
			dst[i] = math.Float32frombits(binary.LittleEndian.Uint32(raw[4*i:]))
		}
	}
}

// read passes count elements to decode in chunks, each with the number of elements before it.
func (t *Tensor) read(first, count int, decode func(raw []byte, at int)) error {
	if first < 0 || count > t.length-first {
		return fmt.Errorf("tensor %q has %d elements, not %d from %d on", t.name, t.length, count, first)
	}
	buffer := chunks.Get().(*chunk)
	defer chunks.Put(buffer)
	width := t.elementSize()
	for at := 0; at < count; at += len(buffer) / width {
		raw := buffer[:min(len(buffer), (count-at)*width)]
		if err := readAt(t.reader, raw, t.start+int64((first+at)*width)); err != nil {
			return err
		}
		decode(raw, at)
	}
	return nil
}

func (t *Tensor) checkFloat() error {
	if FloatSize(t.DType) == 0 {
		return fmt.Errorf("tensor %q has type %q, not F16, BF16 or F32", t.name, t.DType)
	}
	return nil
}

func (t *Tensor) elementSize() int {
	if t.DType == I32 {
		return 4
	}
	return FloatSize(t.DType)
}

// FloatSize returns the bytes in an element of type F16, BF16 or F32, and 0 for any other type.
func FloatSize(dtype string) int {
	switch dtype {
	case F16, BF16:
		return 2
	case F32:
		return 4
	}
	return 0
}
