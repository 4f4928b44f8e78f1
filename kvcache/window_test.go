package kvcache

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/thimble/thimble/kernels"
)

// Token p's value is 1 in column p and all keys are equal, so that a result's columns spell what the token saw.
const probePositions = kernels.MaxHead

func newProbe() *Window {
	return NewWindow(Geometry{Layers: 2, QueryHeads: 2, KVHeads: 1, Head: kernels.Head{Key: 2, Value: probePositions}}, kernels.NewPool(1).NewTeam(), 1)
}

// readProbe adds a batch, and returns the positions that each of its tokens sees.
func readProbe(w *Window, tokens, local int) (seen [][]int) {
	start, results := w.Position(), NewRows(tokens, 2*probePositions)
	w.Extend(tokens)
	for token := range tokens {
		value := make([]float32, probePositions)
		value[start+token] = 1
		w.Store(0, 1, token, []float32{1, 1}, value)
	}
	w.Attend(1, local, 0, NewRows(tokens, 4), results)
	seen = make([][]int, tokens)
	for token := range tokens {
		for position, weight := range results.Row(token)[probePositions:] {
			if weight != 0 {
				seen[token] = append(seen[token], position)
			}
		}
	}
	return seen
}

func TestTokensSeeTheSinksAndTheWindow(t *testing.T) {
	rng, w := rand.New(rand.NewPCG(1, 2)), newProbe()
	for range 60 {
		prefix, reach, local := rng.IntN(40), rng.IntN(2)*rng.IntN(40), rng.IntN(2)*rng.IntN(60)
		if err := w.Reset(nil, 0, 0); err != nil {
			t.Fatal(err)
		}
		if prefix > 0 {
			readProbe(w, prefix, 0)
		}
		if err := w.Reset([]*Block{w.Pin(nil)}, prefix, reach); err != nil {
			t.Fatal(err)
		}
		for w.Position() < probePositions {
			start, n := w.Position(), min(1+rng.IntN(20), probePositions-w.Position())
			for token, got := range readProbe(w, n, local) {
				var want []int
				for j := range start + token + 1 {
					if back := start + token - j; (reach == 0 || back < reach || j < prefix) && (local == 0 || back < local) {
						want = append(want, j)
					}
				}
				if !slices.Equal(got, want) {
					t.Fatalf("prefix %d, reach %d, local %d: token %d sees %v, want %v", prefix, reach, local, start+token, got, want)
				}
			}
			if held := len(w.own) * kernels.PageTokens; reach > 0 && held >= reach+20+2*kernels.PageTokens {
				t.Fatalf("a window of %d holds %d tokens", reach, held)
			}
			w.Rewind(rng.IntN(n))
		}
	}
}

func FuzzParseBlock(f *testing.F) {
	w := newProbe()
	readProbe(w, 3, 0)
	var good bytes.Buffer
	if _, err := w.Pin([]float32{7}).WriteTo(&good); err != nil {
		f.Fatal(err)
	}
	f.Add(good.Bytes())
	f.Add(good.Bytes()[:good.Len()-1])
	f.Fuzz(func(t *testing.T, data []byte) {
		block, err := ParseBlock(data)
		if err != nil {
			return
		}
		if block.Size() != len(data) {
			t.Fatalf("a block of %d bytes has the size %d", len(data), block.Size())
		}
		if w.Reset([]*Block{block}, 9, 0) == nil {
			readProbe(w, 1, 0)
		}
	})
}
