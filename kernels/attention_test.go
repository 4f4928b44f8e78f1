package kernels

import (
	"math"
	"math/rand/v2"
	"testing"
)

// causal lets query i see the first n-i keys.
type causal int

func (n causal) Hide(query int, scores []float32) {
	for i := int(n) - query; i < len(scores); i++ {
		scores[i] = float32(math.Inf(-1))
	}
}

func TestAttention(t *testing.T) {
	onEveryTier(t, 30, func(t *testing.T, rng *rand.Rand) []float32 {
		const offset = 64
		h, n := Head{2 + 2*rng.IntN(64), 1 + rng.IntN(128)}, MaxQueries+rng.IntN(1<<rng.IntN(11))
		var a Attention
		var pages Pages
		var page []byte
		pages.Reset(offset + h.Bytes())
		keys, values := randomFloats(rng, n*h.Key), randomFloats(rng, n*h.Value)
		flat := rng.IntN(3) == 0 // equal weights on equal values make the largest sums
		for i := range n {
			if i%PageTokens == 0 {
				page = make([]byte, offset+h.Bytes())
				pages.Add(page)
			}
			if flat {
				clear(keys[i*h.Key:][:h.Key])
				copy(values[i*h.Value:][:h.Value], values)
			}
			a.Store(h, page[offset:], i%PageTokens, keys[i*h.Key:][:h.Key], values[i*h.Value:][:h.Value])
		}
		queries := make([]Query, 1+rng.IntN(MaxQueries))
		results := make([]float32, len(queries)*h.Value)
		for i := range queries {
			queries[i] = Query{randomFloats(rng, h.Key), results[i*h.Value:]}
		}
		a.Attend(h, queries, &pages, 0, len(pages.starts), offset, causal(n))

		for i, q := range queries {
			weights, want := make([]float32, n-i), make([]float32, h.Value)
			for j := range weights {
				weights[j] = Dot(q.Vector, keys[j*h.Key:]) / float32(math.Sqrt(float64(h.Key)))
			}
			Softmax(weights)
			Combine(want, weights, values, n-i, h.Value)
			for j := range want {
				wantNear(t, "attention", q.Result[j], float64(want[j]), 0.03)
			}
		}
		return results
	})
}
