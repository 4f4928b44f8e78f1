package llama

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/thimble/thimble/assets"
)

// tinyHead reads layers 0 and 2 of a model of width 2 with three tokens, and gives two numbers.
func tinyHead(t testing.TB) (data []byte) {
	for _, part := range []any{
		headHeader{Magic: [8]byte([]byte(headMagic)), Version: headVersion, Width: 2, Size: 2, Vocabulary: 3, HalfWeightAt: 1, Layers: 2},
		[]uint32{0, 2},
		[]float32{0, 0, 0.5, 0},
		[]float32{1, 0.5},
		[]uint8{200, 30, 20},
		[]int8{3, -3, 0, 0, 0, 0, -16, 0},
	} {
		var err error
		if data, err = binary.Append(data, binary.LittleEndian, part); err != nil {
			t.Fatal(err)
		}
	}
	return data
}

func TestHeadPoolsAndProjects(t *testing.T) {
	h, err := parseHead(tinyHead(t), 2)
	if err != nil {
		t.Fatal(err)
	}
	shares, err := h.shares([]int32{0, 1, 2}) // nothing, 30/1 and 20/2
	if err != nil || !slices.Equal(shares, []float32{0, 0.75, 0.25}) {
		t.Fatalf("shares are %v, %v", shares, err)
	}
	pooled := make([]float32, 4)
	h.gather(pooled, 0, shares, []float32{99, 0, 5, 5, 7, -7}) // mean (1, 0.5)
	h.gather(pooled, 1, shares, []float32{1, 2, 3, 4, 5, 6})   // not read
	h.gather(pooled, 2, shares, []float32{99, 0, 2, 2})        // in two batches, mean (0.5, 1)
	h.gather(pooled, 2, shares[2:], []float32{-3, 3})
	pooled[2] += 0.25
	got, err := h.project(pooled) // (3*1 - 3*0.5, 0.5 * -16 * 0.25) has length 2.5
	if err != nil || math.Abs(float64(got[0]-0.6)) > 1e-4 || math.Abs(float64(got[1]+0.8)) > 1e-4 {
		t.Errorf("got %v, %v; want 0.6 and -0.8", got, err)
	}
	if _, err := h.shares([]int32{0, 3}); err == nil {
		t.Error("a token past the head's vocabulary was accepted")
	}
}

func TestParseHeadNamesTheFault(t *testing.T) {
	changed := func(offset int, b byte) []byte {
		data := tinyHead(t)
		data[offset] = b
		return data
	}
	for want, data := range map[string][]byte{
		"not a retrieval head": nil,
		"format 9":             changed(8, 9),
		"width 4":              changed(12, 4),
		"does not match":       append(tinyHead(t), 0),
		"out of order":         changed(binary.Size(headHeader{}), 2),
	} {
		if _, err := parseHead(data, 2); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestEmbeddedHeadReadsNoAdaptedLayer(t *testing.T) {
	h, err := parseHead(assets.Head(), 576)
	if err != nil {
		t.Fatal(err)
	}
	if h.depth() > 6 {
		t.Errorf("the head needs %d blocks, but adapters change all after the sixth", h.depth())
	}
}

func FuzzParseHead(f *testing.F) {
	f.Add(tinyHead(f))
	f.Fuzz(func(t *testing.T, data []byte) {
		h, err := parseHead(data, 2)
		if err != nil {
			return
		}
		shares, err := h.shares([]int32{0, int32(h.FirstToken)})
		if err != nil {
			t.Fatal(err)
		}
		pooled := make([]float32, len(h.mean))
		h.gather(pooled, h.depth(), shares, []float32{1, 2, 3, 4})
		if vector, err := h.project(pooled); err == nil && (len(vector) != h.size() || math.IsNaN(float64(vector[0]))) {
			t.Errorf("got %v from a head of size %d", vector, h.size())
		}
	})
}
