package load_test

import (
	"testing"

	"github.com/thimble/thimble/internal/load"
	"github.com/thimble/thimble/internal/testenv"
	"github.com/thimble/thimble/model"
)

func spread(n, vocab int) []int32 {
	tokens := make([]int32, n)
	for i := range tokens {
		tokens[i] = int32((300 + i*37) % vocab)
	}
	return tokens
}

// BenchmarkModel is `thimble bench` in a form that takes -cpuprofile. Set the threads with -cpu.
func BenchmarkModel(b *testing.B) {
	for _, name := range []string{"smol", "needle2", "needle3"} {
		b.Run(name, func(b *testing.B) {
			var path string
			if name == "smol" {
				path = testenv.Smol(b)
			} else {
				path = testenv.Fixture(b, name+"-fullsize.cact")
			}
			timed := func(name string, tokens int, prepare, work func(model.Session, []int32)) {
				b.Run(name, func(b *testing.B) {
					m := open(b, path, load.Options{})
					s, ids := m.NewSession(), spread(256, m.Info().Vocab)
					for b.Loop() {
						b.StopTimer()
						check(b, s.Reset(nil, 0))
						prepare(s, ids)
						b.StartTimer()
						work(s, ids)
					}
					b.ReportMetric(float64(tokens*b.N)/b.Elapsed().Seconds(), "tokens/s")
				})
			}
			prefill := func(s model.Session, ids []int32) { check(b, s.Feed(b.Context(), ids)) }
			timed("prefill", 256, func(model.Session, []int32) {}, prefill)
			timed("decode", 64, prefill, func(s model.Session, ids []int32) {
				for i := range 64 {
					check(b, s.Feed(b.Context(), ids[i:i+1]))
					s.Logits()
				}
			})
			b.Run("open", func(b *testing.B) {
				for b.Loop() {
					m, err := load.Open(b.Context(), path, load.Options{})
					check(b, err)
					check(b, m.Close())
				}
			})
		})
	}
}
