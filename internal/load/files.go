package load

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/thimble/thimble/assets"
	"github.com/thimble/thimble/internal/packfile"
	"github.com/thimble/thimble/internal/store"
	"github.com/thimble/thimble/model/cact"
	"github.com/thimble/thimble/model/needle"
)

// fromPath opens a packed file, or packs a .cact file.
func fromPath(ctx context.Context, path string, o Options) (packed, error) {
	mapping, err := store.Map(path)
	if errors.Is(err, fs.ErrNotExist) {
		return packed{}, fmt.Errorf("%w, and not one of %s", fs.ErrNotExist, strings.Join(assets.Names(), ", "))
	}
	if err != nil {
		return packed{}, err
	}
	data := mapping.Bytes()
	if packfile.Is(data) {
		file, err := asPacked(data, o)
		if err != nil {
			return packed{}, errors.Join(err, mapping.Close())
		}
		return packed{file, mapping}, nil
	}
	if cact.Generation(data) == 0 {
		_, err = cact.Parse(data) // says what the file is not, without reading it all
	}
	if err = errors.Join(err, mapping.Close()); err != nil {
		return packed{}, err
	}
	key, err := fileKey(path)
	if err != nil {
		return packed{}, err
	}
	return needleRecipe(key, o, func(use func([]byte) error) error {
		return withMapped(path, func(data []byte) error {
			if contentKey(data) != key {
				return errors.New("the file changed while it was being read")
			}
			return use(data)
		})
	}).cached(ctx, o)
}

func asPacked(data []byte, o Options) (*packfile.File, error) {
	if o.Depth != 0 || o.Adapter != "" || o.Bits != 0 {
		return nil, errors.New("a packed file's depth, adapter and bits are fixed: choose them when it is made")
	}
	return packfile.Parse(data)
}

// fileKey is contentKey for a file, which it keeps out of resident memory.
func fileKey(path string) (uint64, error) {
	f, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && !info.Mode().IsRegular() {
		return 0, fmt.Errorf("%s is not a regular file", path)
	}
	sum := xxhash.New()
	_, err = io.Copy(sum, f)
	return sum.Sum64(), err
}

func withMapped(path string, use func([]byte) error) error {
	mapping, err := store.Map(path)
	if err != nil {
		return err
	}
	return errors.Join(use(mapping.Bytes()), mapping.Close())
}

func officialRecipe(ctx context.Context, name string, o Options) recipe {
	return needleRecipe(assets.Fingerprint(name), o, func(use func([]byte) error) error {
		paths, err := o.source().Fetch(ctx, name)
		if err != nil {
			return err
		}
		return withMapped(paths[name+".cact"], use)
	})
}

// needleRecipe packs the .cact file that lend shows, and that source identifies.
func needleRecipe(source any, o Options, lend func(use func([]byte) error) error) recipe {
	if o.Adapter != "" || o.Bits != 0 {
		return recipe{err: errors.New("an adapter and bits are for smol: for Needle, give them to thimble-convert")}
	}
	return recipe{kind: "needle", key: newKey(source, o.Depth), pack: func(_ context.Context, w *packfile.Writer) error {
		return lend(func(data []byte) error {
			file, err := cact.Parse(data)
			if err == nil {
				file, err = file.Rung(o.Depth)
			}
			if err != nil {
				return err
			}
			return needle.Pack(w, file)
		})
	}}
}
