package load_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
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

func decode(ctx context.Context, s model.Session, ids []int32) error {
	for i := range ids {
		if err := s.Feed(ctx, ids[i:i+1]); err != nil {
			return err
		}
		s.Logits()
	}
	return nil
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
			timed("decode", 64, prefill, func(s model.Session, ids []int32) { check(b, decode(b.Context(), s, ids[:64])) })
			// Requests of 16 tokens and 16 steps, from one client and from many: the total rate must not fall.
			for _, clients := range []int{1, 8} {
				b.Run(fmt.Sprint("clients=", clients), func(b *testing.B) {
					m := open(b, path, load.Options{})
					ids, sessions := spread(16, m.Info().Vocab), make([]model.Session, clients)
					for i := range sessions {
						sessions[i] = m.NewSession()
					}
					for b.Loop() {
						var all sync.WaitGroup
						for _, s := range sessions {
							all.Go(func() {
								err := errors.Join(s.Reset(nil, 0), s.Feed(b.Context(), ids))
								if err = errors.Join(err, decode(b.Context(), s, ids)); err != nil {
									b.Error(err)
								}
							})
						}
						all.Wait()
					}
					b.ReportMetric(float64(clients*b.N)/b.Elapsed().Seconds(), "requests/s")
				})
			}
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
