package load_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/thimble/thimble/internal/load"
	"github.com/thimble/thimble/internal/testenv"
	"github.com/thimble/thimble/model"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, path string, o load.Options) model.Model {
	t.Helper()
	m, err := load.Open(t.Context(), path, o)
	check(t, err)
	t.Cleanup(func() { check(t, m.Close()) })
	return m
}

func read(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

func logits(t testing.TB, m model.Model) []float32 {
	t.Helper()
	s := m.NewSession()
	check(t, s.Reset(nil, 0))
	check(t, s.Feed(t.Context(), spread(20, m.Info().Vocab)))
	return slices.Clone(s.Logits())
}

func packs(t testing.TB, cache string) []string {
	paths, err := filepath.Glob(filepath.Join(cache, "packed", "*.thimble"))
	check(t, err)
	return paths
}

func TestEveryRouteGivesTheSameModel(t *testing.T) {
	path, o := testenv.Fixture(t, "needle3-trained.cact"), load.Options{CacheDir: t.TempDir()}
	first := open(t, path, o)
	exported, notAFolder := filepath.Join(t.TempDir(), "model.thimble"), filepath.Join(t.TempDir(), "file")
	check(t, load.Export(t.Context(), path, exported, o))
	check(t, os.WriteFile(notAFolder, nil, 0o644))
	fromBytes := func(data []byte) model.Model {
		m, err := load.Bytes(data, o)
		check(t, err)
		t.Cleanup(func() { check(t, m.Close()) })
		return m
	}
	for route, m := range map[string]model.Model{
		"warm cache":      open(t, path, o),
		"no cache":        open(t, path, load.Options{CacheDir: notAFolder}),
		"exported":        open(t, exported, o),
		"cact bytes":      fromBytes(read(t, path)),
		"unaligned bytes": fromBytes(append([]byte{0}, read(t, exported)...)[1:]),
	} {
		if m.Info().ID != first.Info().ID || !slices.Equal(logits(t, m), logits(t, first)) {
			t.Errorf("%s: another model", route)
		}
	}
}

func TestDamagedPackIsRebuilt(t *testing.T) {
	path, o := testenv.Fixture(t, "needle2-trained.cact"), load.Options{CacheDir: t.TempDir()}
	reopen := func() {
		m, err := load.Open(t.Context(), path, o)
		if err != nil {
			t.Error(err)
			return
		}
		m.Close()
	}
	var starts sync.WaitGroup
	for range 4 {
		starts.Go(reopen)
	}
	starts.Wait()
	pack := packs(t, o.CacheDir)[0]
	good := read(t, pack)
	flipped := slices.Clone(good)
	flipped[len(good)/2] ^= 1
	for _, bad := range [][]byte{flipped, good[:len(good)/2], nil} {
		check(t, os.WriteFile(pack, bad, 0o644))
		if reopen(); !bytes.Equal(read(t, pack), good) {
			t.Fatal("the pack was not rebuilt")
		}
	}
}

func TestChangedFileIsPackedAgainAndOldPacksGo(t *testing.T) {
	data, o := read(t, testenv.Fixture(t, "needle2-trained.cact")), load.Options{CacheDir: t.TempDir()}
	path, ids := filepath.Join(t.TempDir(), "model.cact"), map[string]bool{}
	for range 6 {
		data[5000]++ // a code of the embedding
		check(t, os.WriteFile(path, data, 0o644))
		m, err := load.Open(t.Context(), path, o)
		check(t, err)
		ids[m.Info().ID] = true
		check(t, m.Close())
	}
	if kept := len(packs(t, o.CacheDir)); len(ids) != 6 || kept != 4 {
		t.Fatalf("%d models and %d packs, want 6 and 4", len(ids), kept)
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	needle, dir := testenv.Fixture(t, "needle2-trained.cact"), t.TempDir()
	write := func(name string, data []byte) string {
		check(t, os.WriteFile(filepath.Join(dir, name), data, 0o644))
		return filepath.Join(dir, name)
	}
	exported := filepath.Join(dir, "exported")
	check(t, load.Export(t.Context(), needle, exported, load.Options{CacheDir: dir}))
	for _, c := range []struct {
		path    string
		options load.Options
		want    string
	}{
		{"smoll", load.Options{}, "not one of"},
		{"smol", load.Options{Offline: true}, "model.safetensors"},
		{"smol", load.Options{Depth: 3}, "depth"},
		{"smol", load.Options{Bits: 3}, "5, 6 or 8"},
		{"smol", load.Options{Adapter: write("adapter", []byte("text"))}, "adapter"},
		{needle, load.Options{Adapter: "a"}, "thimble-convert"},
		{write("foreign", []byte(strings.Repeat("GGUF", 100))), load.Options{}, ".cact"},
		{write("cut.cact", read(t, needle)[:9000]), load.Options{}, "cut"},
		{write("cut", read(t, exported)[:9000]), load.Options{}, "cut short"},
		{exported, load.Options{Depth: 2}, "fixed"},
	} {
		c.options.CacheDir = dir
		if _, err := load.Open(t.Context(), c.path, c.options); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %+v: got %v, want %q", c.path, c.options, err, c.want)
		}
	}
}
