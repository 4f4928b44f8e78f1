package thimble

import (
	"context"

	"github.com/thimble/thimble/internal/load"
)

// Open loads "smol", "needle2", "needle3" or the model file at a path. A named model is downloaded and packed on first use.
func Open(ctx context.Context, nameOrPath string, options ...ModelOption) (*Model, error) {
	s, err := newModelSettings(options)
	if err != nil {
		return nil, err
	}
	weights, err := load.Open(ctx, nameOrPath, s.loading())
	if err != nil {
		return nil, err
	}
	return newModel(weights, s)
}

// OpenBytes loads a model file from memory, such as one that go:embed holds. The bytes must not change afterwards.
func OpenBytes(data []byte, options ...ModelOption) (*Model, error) {
	s, err := newModelSettings(options)
	if err != nil {
		return nil, err
	}
	weights, err := load.Bytes(data, s.loading())
	if err != nil {
		return nil, err
	}
	return newModel(weights, s)
}

// Fetch downloads and packs a named model into the cache, so that it opens offline.
func Fetch(ctx context.Context, name string, options ...ModelOption) error {
	m, err := Open(ctx, name, options...)
	if err != nil {
		return err
	}
	return m.Close()
}

// Export fetches a named model and writes it to path as one self-contained file, for [Open] or [OpenBytes].
func Export(ctx context.Context, name, path string, options ...ModelOption) error {
	s, err := newModelSettings(options)
	if err != nil {
		return err
	}
	return load.Export(ctx, name, path, s.loading())
}

func (s *modelSettings) loading() load.Options {
	return load.Options{
		CacheDir: s.cacheDir, Offline: s.offline, Threads: s.threads, Depth: s.depth, Bits: s.bits, Adapter: s.adapter, Progress: s.progress,
	}
}
