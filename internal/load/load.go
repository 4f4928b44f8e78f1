// Package load turns a model's name, path or bytes into a running model, packing it into the cache once.
package load

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/thimble/thimble/assets"
	"github.com/thimble/thimble/internal/packfile"
	"github.com/thimble/thimble/internal/store"
	"github.com/thimble/thimble/internal/view"
	"github.com/thimble/thimble/kernels"
	"github.com/thimble/thimble/model"
	"github.com/thimble/thimble/model/llama"
	"github.com/thimble/thimble/model/needle"
)

// Options steer loading. The zero value is the default.
type Options struct {
	CacheDir string
	Offline  bool
	Threads  int
	Depth    int    // of Needle 3's ladder
	Adapter  string // a path to smol's adapter
	Bits     int    // of smol's weights
	Progress assets.Progress
}

// packed is a packed model, and the mapping that holds it, if any.
type packed struct {
	*packfile.File
	mapping *store.Mapping
}

func (p packed) close() error {
	if p.mapping == nil {
		return nil
	}
	return p.mapping.Close()
}

// loaded is a model that owns its file.
type loaded struct {
	model.Model
	file packed
}

func (l loaded) Close() error { return errors.Join(l.Model.Close(), l.file.close()) }

// Open returns a named model, or the one in a .cact or packed file.
func Open(ctx context.Context, nameOrPath string, o Options) (model.Model, error) {
	file, err := find(ctx, nameOrPath, o)
	if err != nil {
		return nil, err
	}
	m, err := start(file, o)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", nameOrPath, err)
	}
	return m, nil
}

// Bytes returns the model in the content of a packed file, which it uses in place, or of a .cact file,
// which it packs in memory. It touches no disk.
func Bytes(data []byte, o Options) (model.Model, error) {
	if err := checkMachine(); err != nil {
		return nil, err
	}
	var file packed
	var err error
	if packfile.Is(data) {
		file.File, err = asPacked(data, o)
	} else {
		file, err = needleRecipe(contentKey(data), o, func(use func([]byte) error) error { return use(data) }).inMemory(context.Background())
	}
	if err != nil {
		return nil, err
	}
	return start(file, o)
}

// Export writes a model as one self-contained packed file.
func Export(ctx context.Context, nameOrPath, outPath string, o Options) error {
	file, err := find(ctx, nameOrPath, o)
	if err != nil {
		return err
	}
	return errors.Join(store.WriteAtomic(outPath, func(w io.Writer) error {
		_, err := w.Write(file.Bytes())
		return err
	}), file.close())
}

func checkMachine() error {
	_, err := kernels.Tier()
	return errors.Join(err, view.Check())
}

func find(ctx context.Context, nameOrPath string, o Options) (packed, error) {
	if err := errors.Join(ctx.Err(), checkMachine()); err != nil {
		return packed{}, err
	}
	switch {
	case nameOrPath == string(model.Smol):
		return smolRecipe(o).cached(ctx, o)
	case assets.Known(nameOrPath):
		return officialRecipe(ctx, nameOrPath, o).cached(ctx, o)
	}
	file, err := fromPath(ctx, nameOrPath, o)
	if err != nil {
		return packed{}, fmt.Errorf("model %s: %w", nameOrPath, err)
	}
	return file, nil
}

func start(file packed, o Options) (m model.Model, err error) {
	switch model.Family(file.Family()) {
	case model.Smol:
		m, err = llama.New(file.File, o.Threads)
	case model.Needle2, model.Needle3:
		m, err = needle.New(file.File, o.Threads)
	default:
		err = fmt.Errorf("the packed model is of an unknown family, %q", file.Family())
	}
	if err != nil {
		return nil, errors.Join(err, file.close())
	}
	return loaded{m, file}, nil
}
