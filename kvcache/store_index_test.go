package kvcache

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"slices"
	"testing"

	"github.com/cespare/xxhash/v2"
)

var sampleValues = []string{"first", "", "the third value"}

func sampleIndex(t testing.TB) []byte {
	var out bytes.Buffer
	err := writeIndex(&out, func(w *indexWriter) (err error) {
		for _, value := range sampleValues {
			err = errors.Join(err, w.add(keyOf(sinkKind, "model", value), []byte(value)))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// soundValues returns how many of the sample's values data still gives, and fails if it gives a wrong one.
func soundValues(t *testing.T, data []byte) (n int) {
	r, err := readIndex(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return 0
	}
	for _, value := range sampleValues {
		if e, ok := r.find(keyOf(sinkKind, "model", value)); ok {
			if got, err := r.read(e); err == nil {
				if n++; string(got) != value {
					t.Errorf("read %q, want %q", got, value)
				}
			}
		}
	}
	return n
}

func TestIndexNoticesEveryCutAndFlippedBit(t *testing.T) {
	sound := sampleIndex(t)
	if n := soundValues(t, sound); n != len(sampleValues) {
		t.Fatalf("a sound index gave %d values", n)
	}
	for i := range sound {
		if soundValues(t, sound[:i]) > 0 {
			t.Errorf("a cut at byte %d went unnoticed", i)
		}
		for bit := range 8 {
			flipped := slices.Clone(sound)
			if flipped[i] ^= 1 << bit; soundValues(t, flipped) == len(sampleValues) {
				t.Errorf("a flip of bit %d in byte %d went unnoticed", bit, i)
			}
		}
	}
}

// Users ship index files between CPUs and builds, so a change to these bytes needs a new indexVersion.
func TestIndexFormat(t *testing.T) {
	var out bytes.Buffer
	err := writeIndex(&out, func(w *indexWriter) error {
		return w.addVectors(keysOf(vectorKind, "model", []string{"text"}), [][]float32{{1, -2}})
	})
	const want = "54484d424c494458010000000000803f000000c076423aeeeae9d32e41b6c0bb0b4bdff81b608dbd5b4ae9570c0000000000000008000000ef221b06ca68ba5401000000d4a991ba4ff0b20a"
	if got := hex.EncodeToString(out.Bytes()); err != nil || got != want {
		t.Errorf("got %s, %v\nwant %s", got, err, want)
	}
}

func FuzzIndex(f *testing.F) {
	f.Add(sampleIndex(f))
	f.Fuzz(func(t *testing.T, data []byte) {
		readAll := func(data []byte) {
			r, err := readIndex(bytes.NewReader(data), int64(len(data)))
			if err != nil {
				return
			}
			for i := range r.len() {
				r.find(r.entry(i).key)
				if value, err := r.read(r.entry(i)); err == nil && !bytes.Contains(data, value) {
					t.Errorf("value %d is not in the file", i)
				}
			}
		}
		readAll(data)
		// Mend the table's checksum, so that the fuzzer gets past it.
		if end := len(data) - indexTrailerSize; end >= 0 {
			if start := int64(end) - int64(binary.LittleEndian.Uint32(data[end:]))*int64(indexRowSize); start >= 0 {
				readAll(binary.LittleEndian.AppendUint64(slices.Clone(data[:end+4]), xxhash.Sum64(data[start:end])))
			}
		}
	})
}
