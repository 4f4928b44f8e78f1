package packfile

import (
	"encoding/binary"
	"encoding/json"
	"hash"
	"hash/crc32"
	"io"

	"github.com/thimble/thimble/internal/view"
)

// Writer streams a packed model. It keeps its first error for Finish.
type Writer struct {
	out       io.Writer
	sum       hash.Hash32
	written   int64
	directory directory
	err       error
}

// NewWriter starts a file. Source identifies what is being packed.
func NewWriter(out io.Writer, source string) *Writer {
	w := &Writer{sum: crc32.New(crc32.MakeTable(crc32.Castagnoli))}
	w.out, w.directory = io.MultiWriter(out, w.sum), directory{Source: source, Sections: map[string][2]int64{}}
	w.write(binary.LittleEndian.AppendUint32([]byte(magic), Version))
	w.align()
	return w
}

func (w *Writer) write(data []byte) {
	if w.err == nil {
		_, w.err = w.out.Write(data)
		w.written += int64(len(data))
	}
}

func (w *Writer) align() { w.write(make([]byte, -w.written&(alignment-1))) }

// Raw adds a section.
func (w *Writer) Raw(name string, data []byte) {
	w.directory.Sections[name] = [2]int64{w.written, int64(len(data))}
	w.write(data)
	w.align()
}

// Floats adds a section of floats.
func (w *Writer) Floats(name string, x []float32) { w.Raw(name, view.Bytes(x)) }

// Finish ends the file with the family's settings.
func (w *Writer) Finish(family string, config any) (err error) {
	w.directory.Family = family
	if w.directory.Config, err = json.Marshal(config); err != nil {
		return err
	}
	listing, err := json.Marshal(w.directory)
	if err != nil {
		return err
	}
	w.write(binary.LittleEndian.AppendUint32(listing, uint32(len(listing))))
	w.write(binary.LittleEndian.AppendUint32(nil, w.sum.Sum32()))
	return w.err
}

// Err returns the first error of the underlying writer.
func (w *Writer) Err() error { return w.err }
