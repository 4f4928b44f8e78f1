package kvcache

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"sort"

	"github.com/cespare/xxhash/v2"
)

// An index holds values by key. A user's index file and the files of the cache have this one layout, little-endian:
//
//	header   "THMBLIDX", version uint32
//	values   end to end
//	table    for each value, in order of key: key [24]byte, offset uint64, size uint32, XXH64 of the value uint64
//	trailer  number of values uint32, XXH64 of the table uint64
const (
	indexMagic   = "THMBLIDX"
	indexVersion = 1

	indexHeaderSize  = len(indexMagic) + 4
	indexRowSize     = len(key{}) + 8 + 4 + 8
	indexTrailerSize = 4 + 8

	maxIndexEntries = 1 << 20
	maxIndexValue   = 1 << 29
)

var (
	errNotIndex     = errors.New("not a Thimble index file")
	errIndexDamaged = errors.New("the index is cut short or corrupt")
)

type indexEntry struct {
	key    key
	offset uint64
	size   uint32
	sum    uint64
}

// indexReader holds an index's table, and reads values on demand. It copies them rather than map them,
// so that a file that is overwritten or cut while in use cannot crash the process.
type indexReader struct {
	source    io.ReaderAt
	table     []byte
	valuesEnd uint64
}

func openIndex(path string) (*indexReader, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() { // opening a pipe would block
		return nil, fmt.Errorf("%s: %w", path, errNotIndex)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	var r *indexReader
	if info, err = file.Stat(); err == nil { // another process may have replaced the file by now
		r, err = readIndex(file, info.Size())
	}
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return r, nil
}

func readIndex(source io.ReaderAt, size int64) (*indexReader, error) {
	var header [indexHeaderSize]byte
	n, err := source.ReadAt(header[:], 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	r, err := readIndexTable(source, size)
	magic := string(header[:min(n, len(indexMagic))])
	version := binary.LittleEndian.Uint32(header[len(indexMagic):])
	switch {
	case magic != indexMagic[:len(magic)] && err != nil:
		return nil, errNotIndex
	case n < len(header) || magic != indexMagic:
		return nil, errIndexDamaged
	case version != indexVersion:
		return nil, fmt.Errorf("the index has format version %d, and this build reads version %d", version, indexVersion)
	}
	return r, err
}

func readIndexTable(source io.ReaderAt, size int64) (*indexReader, error) {
	var trailer [indexTrailerSize]byte
	tableEnd := size - indexTrailerSize
	if tableEnd < int64(indexHeaderSize) {
		return nil, errIndexDamaged
	}
	if _, err := source.ReadAt(trailer[:], tableEnd); err != nil {
		return nil, err
	}
	count := int64(binary.LittleEndian.Uint32(trailer[:]))
	tableStart := tableEnd - count*int64(indexRowSize)
	if count > maxIndexEntries || tableStart < int64(indexHeaderSize) {
		return nil, errIndexDamaged
	}
	table := make([]byte, tableEnd-tableStart)
	if _, err := source.ReadAt(table, tableStart); err != nil {
		return nil, err
	}
	if xxhash.Sum64(table) != binary.LittleEndian.Uint64(trailer[4:]) {
		return nil, errIndexDamaged
	}
	return &indexReader{source: source, table: table, valuesEnd: uint64(tableStart)}, nil
}

func (r *indexReader) len() int { return len(r.table) / indexRowSize }

func (r *indexReader) entry(i int) indexEntry {
	row := r.table[i*indexRowSize:]
	rest := row[len(key{}):]
	return indexEntry{
		key:    key(row),
		offset: binary.LittleEndian.Uint64(rest),
		size:   binary.LittleEndian.Uint32(rest[8:]),
		sum:    binary.LittleEndian.Uint64(rest[12:]),
	}
}

func (r *indexReader) find(k key) (indexEntry, bool) {
	i, ok := sort.Find(r.len(), func(i int) int { return bytes.Compare(k[:], r.table[i*indexRowSize:][:len(k)]) })
	if !ok {
		return indexEntry{}, false
	}
	return r.entry(i), true
}

// read returns a value, checked, in memory of its own.
func (r *indexReader) read(e indexEntry) ([]byte, error) {
	if e.size > maxIndexValue || e.offset > r.valuesEnd || uint64(e.size) > r.valuesEnd-e.offset {
		return nil, errIndexDamaged
	}
	data := make([]byte, e.size)
	if _, err := r.source.ReadAt(data, int64(e.offset)); err != nil {
		return nil, err
	}
	if xxhash.Sum64(data) != e.sum {
		return nil, errIndexDamaged
	}
	return data, nil
}

func (r *indexReader) close() {
	if file, ok := r.source.(io.Closer); ok {
		file.Close()
	}
}

// indexWriter streams values, so that an index may be far larger than memory.
type indexWriter struct {
	out     *bufio.Writer // keeps the first error
	offset  uint64
	entries []indexEntry
	added   map[key]bool
}

// writeIndex writes an index of the values that fill adds.
func writeIndex(out io.Writer, fill func(*indexWriter) error) error {
	w := &indexWriter{out: bufio.NewWriterSize(out, 64<<10), offset: uint64(indexHeaderSize), added: map[key]bool{}}
	if _, err := w.out.Write(binary.LittleEndian.AppendUint32([]byte(indexMagic), indexVersion)); err != nil {
		return err
	}
	if err := fill(w); err != nil {
		return err
	}
	sort.Slice(w.entries, func(i, j int) bool { return bytes.Compare(w.entries[i].key[:], w.entries[j].key[:]) < 0 })
	table := make([]byte, 0, len(w.entries)*indexRowSize+indexTrailerSize)
	for _, e := range w.entries {
		table = append(table, e.key[:]...)
		table = binary.LittleEndian.AppendUint64(table, e.offset)
		table = binary.LittleEndian.AppendUint32(table, e.size)
		table = binary.LittleEndian.AppendUint64(table, e.sum)
	}
	sum := xxhash.Sum64(table)
	table = binary.LittleEndian.AppendUint32(table, uint32(len(w.entries)))
	if _, err := w.out.Write(binary.LittleEndian.AppendUint64(table, sum)); err != nil {
		return err
	}
	return w.out.Flush()
}

// add appends a value, unless its key is there already.
func (w *indexWriter) add(k key, data []byte) error {
	if w.added[k] {
		return nil
	}
	if len(w.entries) == maxIndexEntries || len(data) > maxIndexValue {
		return fmt.Errorf("an index holds at most %d values of at most %d bytes", maxIndexEntries, maxIndexValue)
	}
	w.added[k] = true
	w.entries = append(w.entries, indexEntry{k, w.offset, uint32(len(data)), xxhash.Sum64(data)})
	w.offset += uint64(len(data))
	_, err := w.out.Write(data)
	return err
}

// size returns the size of the index, were it to end here.
func (w *indexWriter) size() int64 {
	return int64(w.offset) + int64(len(w.entries))*int64(indexRowSize) + indexTrailerSize
}
