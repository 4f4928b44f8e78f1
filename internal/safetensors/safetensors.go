// Package safetensors reads tensors from a safetensors file, a piece at a time.
package safetensors

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
)

const (
	maxHeader   = 16 << 20
	metadataKey = "__metadata__"
)

// File is a checked directory of tensors. It is safe for concurrent use.
type File struct {
	Metadata map[string]string
	tensors  map[string]*Tensor
}

// Open reads and checks the header. The reader must outlive the file and its tensors.
func Open(r io.ReaderAt, size int64) (*File, error) {
	header, err := readHeader(r, size)
	if err != nil {
		return nil, err
	}
	var entries map[string]json.RawMessage
	if err := json.Unmarshal(header, &entries); err != nil {
		return nil, fmt.Errorf("not a safetensors file: its header is not a JSON object: %w", err)
	}
	file := &File{tensors: make(map[string]*Tensor, len(entries))}
	start := 8 + int64(len(header))
	for name, entry := range entries {
		if name == metadataKey {
			err = json.Unmarshal(entry, &file.Metadata)
		} else {
			file.tensors[name], err = parseTensor(name, entry, r, start, size)
		}
		if err != nil {
			return nil, fmt.Errorf("safetensors entry %q: %w", name, err)
		}
	}
	if err := file.checkOverlap(); err != nil {
		return nil, err
	}
	return file, nil
}

// Names returns the tensors' names, sorted.
func (f *File) Names() []string { return slices.Sorted(maps.Keys(f.tensors)) }

// Tensor returns the tensor of that name.
func (f *File) Tensor(name string) (*Tensor, error) {
	tensor, ok := f.tensors[name]
	if !ok {
		return nil, fmt.Errorf("the file has no tensor %q", name)
	}
	return tensor, nil
}

func readHeader(r io.ReaderAt, size int64) ([]byte, error) {
	var prefix [8]byte
	if size < int64(len(prefix)) {
		return nil, errors.New("not a safetensors file: it is too short")
	}
	if err := readAt(r, prefix[:], 0); err != nil {
		return nil, err
	}
	length := binary.LittleEndian.Uint64(prefix[:])
	if length > maxHeader {
		return nil, fmt.Errorf("not a safetensors file: it claims a header of over %d MB", maxHeader>>20)
	}
	if int64(length) > size-8 {
		return nil, errors.New("the safetensors file is cut short in its header")
	}
	header := make([]byte, length)
	return header, readAt(r, header, 8)
}

func parseTensor(name string, entry []byte, r io.ReaderAt, start, size int64) (*Tensor, error) {
	var fields struct {
		DType   string  `json:"dtype"`
		Shape   []int   `json:"shape"`
		Offsets []int64 `json:"data_offsets"`
	}
	if err := json.Unmarshal(entry, &fields); err != nil {
		return nil, err
	}
	if len(fields.Offsets) != 2 || fields.Offsets[0] < 0 || fields.Offsets[1] < fields.Offsets[0] {
		return nil, fmt.Errorf("bad offsets %v", fields.Offsets)
	}
	if fields.Offsets[1] > size-start {
		return nil, errors.New("the file is cut short")
	}
	t := &Tensor{
		DType: fields.DType, Shape: fields.Shape, name: name, reader: r, length: 1,
		start: start + fields.Offsets[0], end: start + fields.Offsets[1],
	}
	for _, n := range t.Shape {
		if n < 0 || n > 0 && t.length > math.MaxInt/4/n {
			return nil, fmt.Errorf("bad shape %v", t.Shape)
		}
		t.length *= n
	}
	// A tensor of another type is an error only when it is read.
	if width := t.elementSize(); width != 0 && int64(t.length*width) != t.end-t.start {
		return nil, fmt.Errorf("%d bytes do not fit %s of shape %v", t.end-t.start, t.DType, t.Shape)
	}
	return t, nil
}

// checkOverlap keeps a small file from standing for many large tensors.
func (f *File) checkOverlap() error {
	ordered := slices.SortedFunc(maps.Values(f.tensors), func(a, b *Tensor) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.end, b.end))
	})
	for i := 1; i < len(ordered); i++ {
		if ordered[i].start < ordered[i-1].end {
			return fmt.Errorf("tensors %q and %q overlap", ordered[i-1].name, ordered[i].name)
		}
	}
	return nil
}

func readAt(r io.ReaderAt, dst []byte, offset int64) error {
	if n, err := r.ReadAt(dst, offset); n < len(dst) {
		return fmt.Errorf("read the safetensors file: %w", err)
	}
	return nil
}
