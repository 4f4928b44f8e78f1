package kvcache

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cespare/xxhash/v2"
)

const storedPage = 4096

// counter stands in for a model: its results depend only on the text, and it counts its work.
type counter struct{ pins, embeds atomic.Int32 }

func seededBy(text string) *rand.Rand { return rand.New(rand.NewPCG(xxhash.Sum64String(text), 0)) }

func sinkFor(text string) *Block {
	random, page := seededBy(text), make([]byte, storedPage)
	for i := range page {
		page[i] = byte(random.Uint32())
	}
	return &Block{start: len(text), length: 3, pages: [][]byte{page}, state: []float32{random.Float32()}}
}

func vectorFor(text string) []float32 {
	random, vector := seededBy(text), make([]float32, 384)
	for i := range vector {
		vector[i] = random.Float32()
	}
	return vector
}

func (c *counter) pin(_ context.Context, text string) (*Block, error) {
	c.pins.Add(1)
	return sinkFor(text), nil
}

func (c *counter) embed(_ context.Context, text string) ([]float32, error) {
	c.embeds.Add(1)
	return vectorFor(text), nil
}

func numbered(prefix string, n int) []string {
	texts := make([]string, n)
	for i := range texts {
		texts[i] = fmt.Sprint(prefix, i)
	}
	return texts
}

// pinned checks the sinks that s gives for texts, and returns how many it computed.
func pinned(t testing.TB, s *Store, texts ...string) int {
	t.Helper()
	var c counter
	for _, text := range texts {
		got, err := s.Sink(t.Context(), "model", text, c.pin)
		if err != nil {
			t.Errorf("sink of %q: %v", text, err)
			continue
		}
		want := sinkFor(text)
		if got.End() != want.End() || !slices.EqualFunc(got.pages, want.pages, bytes.Equal) || !slices.Equal(got.state, want.state) {
			t.Errorf("wrong sink for %q", text)
		}
	}
	return int(c.pins.Load())
}

// embedded checks the vectors that s gives for texts, and returns how many it computed.
func embedded(t testing.TB, s *Store, texts ...string) int {
	t.Helper()
	var c counter
	vectors, err := s.Vectors(t.Context(), "model", texts, c.embed)
	if err != nil || len(vectors) != len(texts) {
		t.Errorf("got %d vectors for %d texts: %v", len(vectors), len(texts), err)
	}
	for i, vector := range vectors {
		if !slices.Equal(vector, vectorFor(texts[i])) {
			t.Errorf("wrong vector for %q", texts[i])
		}
	}
	return int(c.embeds.Load())
}

func computes(t *testing.T, when string, got, want int) {
	t.Helper()
	if got != want {
		t.Errorf("%s: computed %d, want %d", when, got, want)
	}
}

func cachedFiles(t *testing.T, dir string) (paths []string, total int64) {
	t.Helper()
	paths, _ = filepath.Glob(filepath.Join(dir, diskFolder, "*"+diskSuffix))
	for _, path := range paths {
		total += int64(len(contents(t, path)))
	}
	return paths, total
}

func contents(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func overwrite(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
}

// precomputed stores texts as both embeddings and sinks, and returns how many values it computed.
func precomputed(ctx context.Context, s *Store, texts ...string) (int, error) {
	var c counter
	err := s.Precompute(ctx, Catalogue{ModelID: "model", Texts: texts, Embed: c.embed, Sinks: texts, Pin: c.pin})
	return int(c.pins.Load() + c.embeds.Load()), err
}

func mustPrecompute(t testing.TB, s *Store, texts ...string) int {
	t.Helper()
	n, err := precomputed(t.Context(), s, texts...)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func TestStoreRecomputesOnlyWhatChanged(t *testing.T) {
	o := StoreOptions{Dir: t.TempDir(), Warn: func(err error) { t.Error(err) }}
	for name, get := range map[string]func(testing.TB, *Store, ...string) int{"sinks": pinned, "vectors": embedded} {
		computes(t, name+", cold", get(t, NewStore(o), "a", "b", "c", "a"), 3)
		computes(t, name+", warm", get(t, NewStore(o), "c", "b", "a"), 0)
		computes(t, name+", one changed", get(t, NewStore(o), "a", "B", "c"), 1)
		computes(t, name+", changed back", get(t, NewStore(o), "a", "b", "c"), 0)
	}
}

func TestStoreKeepsModelsApart(t *testing.T) {
	s := NewStore(StoreOptions{Dir: t.TempDir()})
	var c counter
	for _, pair := range [][2]string{{"m", "xy"}, {"n", "xy"}, {"mx", "y"}} {
		_, sinkErr := s.Sink(t.Context(), pair[0], pair[1], c.pin)
		_, vectorErr := s.Vectors(t.Context(), pair[0], pair[1:], c.embed)
		if err := errors.Join(sinkErr, vectorErr); err != nil {
			t.Fatal(err)
		}
	}
	computes(t, "three different keys", int(c.pins.Load()+c.embeds.Load()), 6)
}

func TestStoreRebuildsDamagedCache(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"empty":         func([]byte) []byte { return nil },
		"cut":           func(b []byte) []byte { return b[:len(b)/2] },
		"zeroed":        func(b []byte) []byte { return make([]byte, len(b)) },
		"flipped":       func(b []byte) []byte { b[len(b)/2] ^= 1; return b },
		"other version": func(b []byte) []byte { b[len(indexMagic)]++; return b },
	} {
		warnings := 0
		o := StoreOptions{Dir: t.TempDir(), Warn: func(error) { warnings++ }}
		mustPrecompute(t, NewStore(o), "a")
		paths, _ := cachedFiles(t, o.Dir)
		for _, path := range paths {
			overwrite(t, path, damage(contents(t, path)))
		}
		s := NewStore(o)
		computes(t, name, pinned(t, s, "a")+embedded(t, s, "a"), 2)
		s = NewStore(o)
		computes(t, name+", rebuilt", pinned(t, s, "a")+embedded(t, s, "a"), 0)
		if warnings != 1 {
			t.Errorf("%s: %d warnings, want 1", name, warnings)
		}
	}
}

func TestStoreAnswersWithoutAWritableDisk(t *testing.T) {
	blocked := filepath.Join(t.TempDir(), "file") // unlike permissions, a file in the way also stops root
	overwrite(t, blocked, nil)
	warnings := 0
	s := NewStore(StoreOptions{Dir: blocked, Warn: func(error) { warnings++ }})
	computes(t, "cold", pinned(t, s, "a", "b")+embedded(t, s, "a", "b"), 4)
	computes(t, "from memory", pinned(t, s, "a", "b")+embedded(t, s, "a", "b"), 0)
	if warnings != 1 {
		t.Errorf("%d warnings, want 1", warnings)
	}
	if _, err := precomputed(t.Context(), s, "a"); err == nil {
		t.Error("Precompute hid a failed write")
	}
}

func TestStoreMemoryDropsLeastRecentlyUsed(t *testing.T) {
	s := NewStore(StoreOptions{MaxMemory: 3*storedPage + 1000})
	computes(t, "filling", pinned(t, s, "a", "b", "c", "a", "d"), 4)
	computes(t, "kept", pinned(t, s, "a", "c", "d"), 0)
	computes(t, "dropped", pinned(t, s, "b"), 1)
	computes(t, "no memory", pinned(t, NewStore(StoreOptions{MaxMemory: -1}), "a", "a"), 2)
}

func TestStoreDiskDropsLeastRecentlyUsed(t *testing.T) {
	o := StoreOptions{Dir: t.TempDir(), MaxMemory: -1, MaxDisk: 3*storedPage + 1000}
	s := NewStore(o)
	pinned(t, s, "a", "b", "c")
	for i, text := range []string{"a", "b", "c"} { // some clocks are too coarse to order three writes
		path := s.disk.path(keyOf(sinkKind, "model", text))
		if err := os.Chtimes(path, time.Time{}, time.Now().Add(time.Duration(i-3)*time.Hour)); err != nil {
			t.Fatal(err)
		}
	}
	computes(t, "one more", pinned(t, s, "a", "d"), 1)
	computes(t, "kept", pinned(t, s, "a", "c", "d"), 0)
	computes(t, "too large to keep", embedded(t, s, numbered("v", 20)...), 20)
	computes(t, "still kept", pinned(t, s, "a", "c", "d"), 0)
	computes(t, "dropped", pinned(t, s, "b"), 1)
	if _, total := cachedFiles(t, o.Dir); total > o.MaxDisk {
		t.Errorf("the cache holds %d bytes, over its bound of %d", total, o.MaxDisk)
	}
	if _, err := precomputed(t.Context(), s, numbered("t", 4)...); err == nil || !strings.Contains(err.Error(), "bound") {
		t.Errorf("a catalogue over the bound gave %v", err)
	}
}

func TestStoreDropsOldestEmbeddings(t *testing.T) {
	s := NewStore(StoreOptions{Dir: t.TempDir(), MaxMemory: -1, MaxDisk: 4 * 16000}) // a quarter holds ten
	for _, catalogue := range []string{"a", "b", "c"} {
		embedded(t, s, numbered(catalogue, 5)...)
	}
	computes(t, "recent", embedded(t, s, append(numbered("b", 5), numbered("c", 5)...)...), 0)
	computes(t, "oldest", embedded(t, s, numbered("a", 5)...), 5)
}

func TestStoreCancellationFailsOnlyItsCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := NewStore(StoreOptions{})
		stall := func(ctx context.Context, _ string) (*Block, error) { <-ctx.Done(); return nil, ctx.Err() }
		var callers sync.WaitGroup
		cancellable := func() context.CancelFunc {
			ctx, cancel := context.WithCancel(t.Context())
			callers.Go(func() {
				if _, err := s.Sink(ctx, "model", "a", stall); !errors.Is(err, context.Canceled) {
					t.Errorf("a cancelled caller got %v", err)
				}
			})
			synctest.Wait()
			return cancel
		}
		cancelLeader, cancelWaiter := cancellable(), cancellable()
		var pins atomic.Int32
		for range 8 {
			callers.Go(func() { pins.Add(int32(pinned(t, s, "a"))) })
		}
		cancelWaiter()
		synctest.Wait()
		computes(t, "while the leader works", int(pins.Load()), 0)
		cancelLeader()
		callers.Wait()
		computes(t, "after it gave up", int(pins.Load()), 1)
	})
}

func TestStoreKeepsEmbeddingsAfterCancellation(t *testing.T) {
	o, texts := StoreOptions{Dir: t.TempDir()}, numbered("t", 10)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := NewStore(o).Vectors(ctx, "model", texts, func(_ context.Context, text string) ([]float32, error) {
		if text == texts[3] {
			cancel()
		}
		return vectorFor(text), nil
	})
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	var steps []int64
	o.Progress = func(_ string, done, total int64) { steps = append(steps, total-done) }
	computes(t, "resumed", embedded(t, NewStore(o), texts...), 6)
	if want := []int64{6, 5, 4, 3, 2, 1, 0}; !slices.Equal(steps, want) {
		t.Errorf("progress left %v to do, want %v", steps, want)
	}
}

func TestIndexFileShips(t *testing.T) {
	first, second := filepath.Join(t.TempDir(), "tools.index"), filepath.Join(t.TempDir(), "new", "tools.index")
	computes(t, "writing", mustPrecompute(t, NewStore(StoreOptions{File: first}), "a", "b", "c"), 6)
	mustPrecompute(t, NewStore(StoreOptions{}).WithFile(second), "c", "a", "b", "a")
	shipped := contents(t, first)
	if !bytes.Equal(shipped, contents(t, second)) {
		t.Error("the file depends on the order of the catalogue")
	}

	o := StoreOptions{File: first, Dir: t.TempDir()}
	computes(t, "reading", pinned(t, NewStore(o), "a", "b", "c")+embedded(t, NewStore(o), "a", "b", "c"), 0)
	computes(t, "stale", pinned(t, NewStore(o), "a", "d")+embedded(t, NewStore(o), "a", "d"), 2)
	computes(t, "stale, again", pinned(t, NewStore(o), "a", "d")+embedded(t, NewStore(o), "a", "d"), 0)
	if !bytes.Equal(shipped, contents(t, first)) {
		t.Error("a look-up changed the file")
	}

	computes(t, "rewriting", mustPrecompute(t, NewStore(StoreOptions{File: first}), "a", "b", "e"), 2)
	computes(t, "a removed tool", pinned(t, NewStore(StoreOptions{File: first}), "c"), 1)
}

func TestPrecomputeFillsTheCacheFromMemory(t *testing.T) {
	o := StoreOptions{Dir: t.TempDir()}
	s := NewStore(o)
	mustPrecompute(t, s, "a", "b")
	if err := os.RemoveAll(filepath.Join(o.Dir, diskFolder)); err != nil {
		t.Fatal(err)
	}
	computes(t, "refilling", mustPrecompute(t, s, "a", "b"), 0)
	computes(t, "a new process", mustPrecompute(t, NewStore(o), "a", "b"), 0)
}

func TestPrecomputeReplacesOnlyAnIndex(t *testing.T) {
	o := StoreOptions{File: filepath.Join(t.TempDir(), "file")}
	mustPrecompute(t, NewStore(o), "a")
	sound := contents(t, o.File)
	for _, damaged := range [][]byte{nil, sound[:3], sound[:len(sound)-1], append([]byte("?"), sound[1:]...)} {
		overwrite(t, o.File, damaged)
		if mustPrecompute(t, NewStore(o), "a"); !bytes.Equal(contents(t, o.File), sound) {
			t.Errorf("a damaged index of %d bytes was not rebuilt", len(damaged))
		}
	}

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := precomputed(cancelled, NewStore(o), "b"); err == nil || !bytes.Equal(contents(t, o.File), sound) {
		t.Errorf("a cancelled write gave %v, or changed the file", err)
	}

	const other = `[{"name":"a_tool_file_named_by_mistake"}]`
	overwrite(t, o.File, []byte(other))
	if _, err := precomputed(t.Context(), NewStore(o), "a"); !errors.Is(err, errNotIndex) || string(contents(t, o.File)) != other {
		t.Errorf("writing over another file gave %v, or changed it", err)
	}
	computes(t, "reading another file", pinned(t, NewStore(o), "a"), 1)
}

// BenchmarkStoreWarmVectors is what a new process pays to load a catalogue's embeddings.
func BenchmarkStoreWarmVectors(b *testing.B) {
	for _, n := range []int{346, 1000, 10000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			o, texts := StoreOptions{Dir: b.TempDir()}, numbered(strings.Repeat("tool ", 60), n)
			embedded(b, NewStore(o), texts...)
			b.ReportAllocs()
			for b.Loop() {
				if _, err := NewStore(o).Vectors(b.Context(), "model", texts, nil); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
