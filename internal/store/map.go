package store

import (
	"fmt"
	"math"
	"os"
)

// Mapping is a file's content, read-only, and mapped where the system can.
type Mapping struct {
	data []byte
}

// Map maps the file at path. The file may be replaced meanwhile, but not changed in place.
func Map(path string) (*Mapping, error) {
	if _, err := regularFile(path); err != nil { // before opening, which blocks on a pipe
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() == 0 {
		return &Mapping{}, nil
	}
	if info.Size() > math.MaxInt {
		return nil, fmt.Errorf("%s is too large for this system", path)
	}
	data, err := mapFile(file, int(info.Size()))
	if err != nil {
		return nil, fmt.Errorf("map %s: %w", path, err)
	}
	return &Mapping{data}, nil
}

// Bytes returns the content, which must not be changed, nor used after Close.
func (m *Mapping) Bytes() []byte { return m.data }

// Close releases the content. A second call does nothing.
func (m *Mapping) Close() error {
	data := m.data
	if m.data = nil; data == nil {
		return nil
	}
	return unmap(data)
}

func regularFile(path string) (os.FileInfo, error) {
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return info, err
}
