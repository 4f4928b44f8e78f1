package load

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"sort"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/thimble/thimble/internal/packfile"
	"github.com/thimble/thimble/internal/store"
)

// packing changes whenever the same source would be packed differently.
const packing = 1

// keptPacks is how many packed models of one kind stay in the cache.
const keptPacks = 4

// recipe makes a packed model. Its key changes with anything that goes in.
type recipe struct {
	kind, key string
	pack      func(ctx context.Context, w *packfile.Writer) error
	err       error // why there is no recipe
}

func newKey(parts ...any) string {
	return fmt.Sprintf("%016x", xxhash.Sum64(fmt.Appendln(nil, packfile.Version, packing, parts)))
}

func contentKey(data []byte) uint64 { return xxhash.Sum64(data) }

func (r recipe) inMemory(ctx context.Context) (packed, error) {
	if r.err != nil {
		return packed{}, r.err
	}
	var buffer bytes.Buffer
	if err := r.pack(ctx, packfile.NewWriter(&buffer, r.key)); err != nil {
		return packed{}, err
	}
	file, err := packfile.Parse(buffer.Bytes())
	return packed{File: file}, err
}

// cached returns the recipe's result from the cache, packing it first if that is missing, stale or damaged.
// Without a cache that can be written, it packs in memory.
func (r recipe) cached(ctx context.Context, o Options) (packed, error) {
	root, err := store.CacheDir(o.CacheDir)
	if r.err != nil || err != nil {
		return r.inMemory(ctx)
	}
	path := filepath.Join(root, "packed", r.kind+"-"+r.key+".thimble")
	if file, err := r.open(path); err == nil {
		return file, nil
	}
	defer debug.FreeOSMemory()
	unlock, err := store.Lock(ctx, filepath.Join(root, "packed", r.kind))
	if err != nil {
		return r.inMemory(ctx)
	}
	defer unlock()
	if file, err := r.open(path); err == nil { // another process was quicker
		return file, nil
	}
	var packErr error
	err = store.WriteAtomic(path, func(w io.Writer) error {
		out := packfile.NewWriter(w, r.key)
		if err := r.pack(ctx, out); out.Err() == nil {
			packErr = err
		}
		return errors.Join(packErr, out.Err())
	})
	switch {
	case packErr != nil:
		return packed{}, packErr
	case err != nil:
		return r.inMemory(ctx)
	}
	r.prune(path)
	return r.open(path)
}

func (r recipe) open(path string) (packed, error) {
	mapping, err := store.Map(path)
	if err != nil {
		return packed{}, err
	}
	file, err := packfile.Parse(mapping.Bytes())
	if err == nil && file.Source() != r.key {
		err = fmt.Errorf("%s was packed from something else", path)
	}
	if err != nil {
		return packed{}, errors.Join(err, mapping.Close())
	}
	return packed{file, mapping}, nil
}

// prune removes the oldest packed models of the recipe's kind, but never the one at path.
func (r recipe) prune(path string) {
	folder := filepath.Dir(path)
	entries, _ := os.ReadDir(folder)
	var others []fs.FileInfo
	for _, entry := range entries {
		name := entry.Name()
		if info, err := entry.Info(); err == nil && name != filepath.Base(path) &&
			strings.HasPrefix(name, r.kind+"-") && strings.HasSuffix(name, ".thimble") {
			others = append(others, info)
		}
	}
	sort.Slice(others, func(i, j int) bool { return others[i].ModTime().After(others[j].ModTime()) })
	for _, old := range others[min(len(others), keptPacks-1):] {
		_ = os.Remove(filepath.Join(folder, old.Name())) // a file that stays costs only space
	}
}
