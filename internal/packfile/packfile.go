// Package packfile is the container of a packed model: named, aligned sections that are used in place.
//
// A file is a 64-byte header (magic and format version), the sections at multiples of 64, a JSON directory,
// the directory's length, and the CRC-32C of all that. Numbers are little-endian.
package packfile

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/thimble/thimble/internal/view"
	"github.com/thimble/thimble/kernels"
)

// Version is the format of the container and of every section in it.
const Version = 1

const (
	magic       = "THIMBLE\x00"
	alignment   = 64
	trailerSize = 8
)

type directory struct {
	Family   string              `json:"family"`
	Source   string              `json:"source"`
	Config   json.RawMessage     `json:"config"`
	Sections map[string][2]int64 `json:"sections"` // offset and size
}

// File is a checked packed model. Its readers keep their first error for Err, and return nil after one.
type File struct {
	directory directory
	data      []byte
	checksum  uint32
	bits      []int
	err       error
}

// Is reports whether data starts like a packed model.
func Is(data []byte) bool { return bytes.HasPrefix(data, []byte(magic)) }

// Parse checks data, which must stay unchanged while the file or what it returns is in use.
func Parse(data []byte) (*File, error) {
	if !Is(data) || len(data) < alignment+trailerSize {
		return nil, errors.New("not a packed model, or cut short")
	}
	if v := binary.LittleEndian.Uint32(data[len(magic):]); v != Version {
		return nil, fmt.Errorf("packed model has format %d, and this program reads %d", v, Version)
	}
	end := len(data) - trailerSize
	f := &File{data: data, checksum: binary.LittleEndian.Uint32(data[end+4:])}
	if crc32.Checksum(data[:end+4], crc32.MakeTable(crc32.Castagnoli)) != f.checksum {
		return nil, errors.New("packed model is cut short or damaged: its checksum does not match")
	}
	start := int64(end) - int64(binary.LittleEndian.Uint32(data[end:]))
	if start < alignment {
		return nil, errors.New("packed model's directory is outside the file")
	}
	if err := json.Unmarshal(data[start:end], &f.directory); err != nil {
		return nil, fmt.Errorf("packed model's directory: %w", err)
	}
	var total int64
	for name, s := range f.directory.Sections {
		if total += s[1]; s[0] < alignment || s[1] < 0 || s[0] > start || s[1] > start-s[0] || total > start {
			return nil, fmt.Errorf("packed model's section %q is outside the file", name)
		}
	}
	return f, nil
}

// Family names the architecture.
func (f *File) Family() string { return f.directory.Family }

// Source identifies what the file was packed from.
func (f *File) Source() string { return f.directory.Source }

// ID identifies the file's content.
func (f *File) ID() string { return fmt.Sprintf("%s-%08x", f.Source(), f.checksum) }

// Bytes returns the whole file.
func (f *File) Bytes() []byte { return f.data }

// Bits returns the widths of the matrices read so far, in rising order.
func (f *File) Bits() []int { return slices.Compact(slices.Sorted(slices.Values(f.bits))) }

// Err returns the first error of the readers.
func (f *File) Err() error { return f.err }

func (f *File) fail(name string, err error) {
	if f.err == nil && err != nil {
		f.err = fmt.Errorf("packed model's %s: %w", name, err)
	}
}

// Config decodes the family's settings.
func (f *File) Config(into any) error {
	f.fail("settings", json.Unmarshal(f.directory.Config, into))
	return f.err
}

// Has reports whether a section exists.
func (f *File) Has(name string) bool {
	_, ok := f.directory.Sections[name]
	return ok
}

// Raw returns a section.
func (f *File) Raw(name string) []byte {
	s, ok := f.directory.Sections[name]
	if !ok {
		f.fail(name, errors.New("missing"))
	}
	return f.data[s[0] : s[0]+s[1] : s[0]+s[1]]
}

// Floats returns a section that must hold an array of these sizes.
func (f *File) Floats(name string, sizes ...int) []float32 {
	data, want := f.Raw(name), 4.0
	for _, size := range sizes {
		want *= float64(size)
	}
	if float64(len(data)) != want {
		f.fail(name, fmt.Errorf("%d bytes cannot hold %v floats", len(data), sizes))
		return nil
	}
	return view.Floats(data)
}

// Matrix returns a section that must hold a matrix of this shape.
func (f *File) Matrix(name string, rows, cols, group int) *kernels.Matrix {
	m, err := kernels.ParseMatrix(f.Raw(name))
	if err == nil && (m.Rows != rows || m.Cols != cols || m.Group != group) {
		err = fmt.Errorf("is %d by %d in groups of %d, not %d by %d in groups of %d", m.Rows, m.Cols, m.Group, rows, cols, group)
	}
	if f.fail(name, err); err != nil {
		return nil
	}
	f.bits = append(f.bits, m.Bits)
	return m
}
