package load

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/thimble/thimble/assets"
	"github.com/thimble/thimble/internal/packfile"
	"github.com/thimble/thimble/internal/safetensors"
	"github.com/thimble/thimble/model"
	"github.com/thimble/thimble/model/llama"
)

func (o Options) source() assets.Source {
	return assets.Source{CacheDir: o.CacheDir, Offline: o.Offline, Progress: o.Progress}
}

func smolRecipe(o Options) recipe {
	const name = string(model.Smol)
	if o.Depth != 0 {
		return recipe{err: errors.New("smol has no depth to choose: only Needle 3 has a ladder")}
	}
	if o.Bits != 0 && o.Bits != 5 && o.Bits != 6 && o.Bits != 8 {
		return recipe{err: fmt.Errorf("smol packs at 5, 6 or 8 bits, not %d", o.Bits)}
	}
	var adapterKey uint64
	if o.Adapter != "" {
		var err error
		if adapterKey, err = fileKey(o.Adapter); err != nil {
			return recipe{err: fmt.Errorf("adapter: %w", err)}
		}
	}
	key := newKey(assets.Fingerprint(name), adapterKey, o.Bits)
	return recipe{kind: name, key: key, pack: func(ctx context.Context, w *packfile.Writer) error { return packSmol(ctx, w, o) }}
}

func packSmol(ctx context.Context, w *packfile.Writer, o Options) (err error) {
	c := llama.Checkpoint{Head: assets.Head()}
	embedded := func(data []byte) (*safetensors.File, error) {
		return safetensors.Open(bytes.NewReader(data), int64(len(data)))
	}
	var files []*os.File
	defer func() {
		for _, f := range files {
			f.Close()
		}
	}()
	onDisk := func(path string) (*safetensors.File, error) {
		f, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		files = append(files, f)
		info, err := f.Stat()
		if err != nil {
			return nil, err
		}
		return safetensors.Open(f, info.Size())
	}

	if o.Adapter == "" {
		c.Adapter, err = embedded(assets.Adapter())
	} else {
		c.Adapter, err = onDisk(o.Adapter)
	}
	if err != nil {
		return fmt.Errorf("adapter %s: %w", o.Adapter, err)
	}
	paths, err := o.source().Fetch(ctx, string(model.Smol))
	if err != nil {
		return err
	}
	var errs [4]error
	c.Calibration, errs[0] = embedded(assets.Calibration())
	c.Weights, errs[1] = onDisk(paths["model.safetensors"])
	c.Config, errs[2] = os.ReadFile(paths["config.json"])
	c.Tokenizer, errs[3] = os.ReadFile(paths["tokenizer.json"])
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	options := llama.PackOptions{Bits: o.Bits, Threads: o.Threads}
	if o.Progress != nil {
		options.Progress = func(done, total int64) { o.Progress("packing smol", done, total) }
	}
	return llama.Pack(ctx, w, c, options)
}
