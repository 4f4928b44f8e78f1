package load_test

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cespare/xxhash/v2"

	"github.com/thimble/thimble/internal/load"
	"github.com/thimble/thimble/internal/testenv"
	"github.com/thimble/thimble/internal/view"
	"github.com/thimble/thimble/kvcache"
	"github.com/thimble/thimble/model"
)

// everyFamily runs a test of the [model.Session] contract on a model of each family.
func everyFamily(t *testing.T, test func(t *testing.T, name string, open func(threads int) model.Model)) {
	for _, name := range []string{"needle2-odd", "needle3-mixed", "smol"} {
		t.Run(name, func(t *testing.T) {
			test(t, name, func(threads int) model.Model {
				if name == "smol" {
					return open(t, testenv.Smol(t), load.Options{Threads: threads})
				}
				return open(t, testenv.Fixture(t, name+".cact"), load.Options{Threads: threads, CacheDir: t.TempDir()})
			})
		})
	}
}

func pin(t *testing.T, s model.Session, tokens []int32) *kvcache.Block {
	check(t, s.Reset(nil, 0))
	block, err := s.Pin(t.Context(), tokens)
	check(t, err)
	return block
}

func stored(t *testing.T, block *kvcache.Block) []byte {
	var b bytes.Buffer
	_, err := block.WriteTo(&b)
	check(t, err)
	return b.Bytes()
}

// result returns all that a session can tell.
func result(s model.Session) []float32 {
	confidence, _ := s.Confidence()
	return append(slices.Clone(s.Logits()), confidence)
}

func TestResultsIgnoreBatchesThreadsAndStorage(t *testing.T) {
	everyFamily(t, func(t *testing.T, _ string, open func(int) model.Model) {
		one, many := open(1).NewSession(), open(0).NewSession()
		tokens, rng := spread(75, 500), rand.New(rand.NewPCG(1, 2))
		fresh := pin(t, one, tokens[:5])
		check(t, one.Reset([]*kvcache.Block{fresh}, fresh.End()))
		check(t, one.Feed(t.Context(), tokens[5:]))
		want := result(one)

		if again := pin(t, one, tokens[:5]); !bytes.Equal(stored(t, again), stored(t, fresh)) {
			t.Error("a sink holds something of the sequence before it")
		}
		restored, err := kvcache.ParseBlock(stored(t, fresh))
		check(t, err)
		check(t, many.Reset([]*kvcache.Block{restored}, restored.End()))
		for rest := tokens[5:]; len(rest) > 0; {
			n := min(len(rest), 1+rng.IntN(1<<rng.IntN(5)))
			if drafter, ok := many.(model.Drafter); ok && n > 1 {
				check(t, drafter.Draft(t.Context(), rest[:1], slices.Concat(rest[1:n], tokens[:7])))
				drafter.Keep(n - 1)
			} else {
				check(t, many.Feed(t.Context(), rest[:n]))
			}
			rest = rest[n:]
		}
		if !slices.Equal(result(many), want) {
			t.Error("other batches on other threads, behind a restored sink, give another result")
		}
	})
}

// The hashes were taken on AVX2. CI checks them on every other tier and CPU. They change with any change to the arithmetic.
func TestResultsIgnoreTheCPU(t *testing.T) {
	want := map[string]uint64{"needle2-odd": 0xe7ae2406c66a9834, "needle3-mixed": 0xedec1a07a2365bc6, "smol": 0x2ae4359f0942e387}
	everyFamily(t, func(t *testing.T, name string, open func(int) model.Model) {
		s := open(0).NewSession()
		check(t, s.Reset(nil, 0))
		check(t, s.Feed(t.Context(), spread(18, 500)))
		if got := xxhash.Sum64(view.Bytes(result(s))); got != want[name] {
			t.Errorf("the result's hash is %#x, want %#x", got, want[name])
		}
	})
}

func TestDecodeStepAllocatesNothing(t *testing.T) {
	everyFamily(t, func(t *testing.T, _ string, open func(int) model.Model) {
		s, ctx, tokens := open(0).NewSession(), t.Context(), spread(20, 500)
		steps := func() {
			err := s.Reset(nil, 0)
			for i := 0; i < len(tokens) && err == nil; i++ {
				err = s.Feed(ctx, tokens[i:i+1])
				s.Logits()
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		steps() // the window grows once
		if n := testing.AllocsPerRun(2, steps); n > 0 {
			t.Errorf("%v allocations in %d steps", n, len(tokens))
		}
	})
}

func TestSessionRefusesBadInputAndRecovers(t *testing.T) {
	everyFamily(t, func(t *testing.T, _ string, open func(int) model.Model) {
		m := open(0)
		s, want := m.NewSession(), logits(t, m)
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		foreign, err := kvcache.ParseBlock(slices.Concat([]byte{1, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 64}, make([]byte, 51+64)))
		check(t, err)
		check(t, s.Reset(nil, 0))
		if err := s.Feed(t.Context(), make([]int32, m.Info().Context+1)); !errors.Is(err, model.ErrContextFull) {
			t.Errorf("too many tokens: %v", err)
		}
		if err := s.Feed(cancelled, []int32{1}); !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled: %v", err)
		}
		if s.Feed(t.Context(), []int32{1 << 20}) == nil || s.Reset([]*kvcache.Block{foreign}, 1) == nil {
			t.Error("an unknown token or a foreign sink was accepted")
		}
		check(t, s.Reset(nil, 0))
		check(t, s.Feed(t.Context(), spread(20, m.Info().Vocab)))
		if !slices.Equal(s.Logits(), want) {
			t.Error("the session did not recover")
		}
	})
}
