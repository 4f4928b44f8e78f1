package tokenizer

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"unsafe"
)

// Compiled tables are this tag, each of [bpe.tables] as a count and that many little-endian int32s,
// and the vocabulary's text as a count and that many bytes.
const bpeTag = "TBPE\x01\x00\x00\x00"

var errDamagedTables = errors.New("the tokenizer's tables are damaged")

func (b *bpe) tables() []*[]int32 {
	return []*[]int32{&b.byteIDs, &b.offsets, &b.markers, &b.sorted, &b.firstMerge, &b.rights, &b.ranks, &b.results}
}

func (b *bpe) marshal() []byte {
	blob := []byte(bpeTag)
	for _, table := range b.tables() {
		blob = binary.LittleEndian.AppendUint32(blob, uint32(len(*table)))
		for _, value := range *table {
			blob = binary.LittleEndian.AppendUint32(blob, uint32(value))
		}
	}
	blob = binary.LittleEndian.AppendUint32(blob, uint32(len(b.text)))
	return append(blob, b.text...)
}

// LoadBPE checks the tables that [CompileBPE] made and uses them in place, so blob must outlive the tokenizer.
// Tables that do not start on a multiple of four bytes are copied.
func LoadBPE(blob []byte) (Tokenizer, error) {
	rest, ok := bytes.CutPrefix(blob, []byte(bpeTag))
	if !ok {
		return nil, errors.New("the tokenizer's tables are of another kind or version")
	}
	section := func(width int) (content []byte) {
		if len(rest) < 4 || uint64(binary.LittleEndian.Uint32(rest)) > uint64((len(rest)-4)/width) {
			ok = false
			return nil
		}
		end := 4 + width*int(binary.LittleEndian.Uint32(rest))
		content, rest = rest[4:end], rest[end:]
		return content
	}
	b := new(bpe)
	for _, table := range b.tables() {
		*table = int32s(section(4))
	}
	b.text = section(1)
	if !ok || !b.valid() {
		return nil, errDamagedTables
	}
	return b, nil
}

func int32s(raw []byte) []int32 {
	first := unsafe.Pointer(unsafe.SliceData(raw))
	if len(raw) > 0 && uintptr(first)%4 == 0 && binary.NativeEndian.Uint16([]byte{1, 0}) == 1 {
		return unsafe.Slice((*int32)(first), len(raw)/4)
	}
	values := make([]int32, len(raw)/4)
	for i := range values {
		values[i] = int32(binary.LittleEndian.Uint32(raw[4*i:]))
	}
	return values
}

func (b *bpe) valid() bool {
	if b.Len() < 1 || len(b.byteIDs) != 256 || len(b.firstMerge) != b.Len()+1 ||
		len(b.ranks) != len(b.rights) || len(b.results) != len(b.rights) ||
		!partitions(b.offsets, len(b.text)) || !partitions(b.firstMerge, len(b.rights)) {
		return false
	}
	spellsNothing := func(id int32) bool { return b.Piece(id) == nil }
	return !slices.ContainsFunc(b.byteIDs, func(id int32) bool { return id != none && spellsNothing(id) }) &&
		!slices.ContainsFunc(b.markers, func(id int32) bool { return !b.has(id) }) &&
		!slices.ContainsFunc(b.results, spellsNothing) &&
		!slices.ContainsFunc(b.sorted, spellsNothing) &&
		slices.IsSortedFunc(b.sorted, b.compare)
}

// partitions reports whether offsets rise from 0 to size.
func partitions(offsets []int32, size int) bool {
	return offsets[0] == 0 && int(offsets[len(offsets)-1]) == size && slices.IsSorted(offsets)
}
