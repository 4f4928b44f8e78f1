package thimble

import (
	"context"
	"errors"
)

var errUnfinished = errors.New("not implemented yet")

// Open loads "smol", "needle2", "needle3" or the model file at a path. A named model is downloaded and packed on first use.
func Open(ctx context.Context, nameOrPath string, options ...ModelOption) (*Model, error) {
	return nil, errUnfinished
}

// OpenBytes loads a model file from memory, such as one that go:embed holds. The bytes must not change afterwards.
func OpenBytes(data []byte, options ...ModelOption) (*Model, error) { return nil, errUnfinished }

// Fetch downloads and packs a named model into the cache, so that it opens offline.
func Fetch(ctx context.Context, name string, options ...ModelOption) error { return errUnfinished }

// Export fetches a named model and writes it to path as one self-contained file, for [Open] or [OpenBytes].
func Export(ctx context.Context, name, path string, options ...ModelOption) error {
	return errUnfinished
}
