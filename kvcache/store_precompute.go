package kvcache

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
)

// Catalogue lists what to compute ahead of time.
type Catalogue struct {
	ModelID string
	Texts   []string // to embed
	Embed   EmbedFunc
	Sinks   []string // to pin
	Pin     PinFunc
}

// Precompute stores a whole catalogue, and computes only what is stored nowhere yet. If the store has an index file,
// it replaces that with one of exactly this catalogue, whatever its order; it will not replace a file of another kind.
// Otherwise it fills the cache. Unlike a look-up, it fails if it cannot write.
func (s *Store) Precompute(ctx context.Context, c Catalogue) error {
	c.Texts = slices.Compact(slices.Sorted(slices.Values(c.Texts)))
	c.Sinks = slices.Compact(slices.Sorted(slices.Values(c.Sinks)))
	quiet := *s
	quiet.warn = nil // what is damaged is about to be replaced
	if s.file != "" {
		return quiet.fillFile(ctx, c)
	}
	return quiet.fillCache(ctx, c)
}

const pinTask = "pinning tools"

func (s *Store) fillFile(ctx context.Context, c Catalogue) error {
	old, err := openIndex(s.file)
	switch {
	case err == nil:
		old.close()
	case errors.Is(err, errNotIndex), errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%w; remove it or choose another name", err)
	}
	return replaceIndex(s.file, func(w *indexWriter) error {
		vectors, err := s.Vectors(ctx, c.ModelID, c.Texts, c.Embed)
		if err != nil {
			return err
		}
		if err := w.addVectors(keysOf(vectorKind, c.ModelID, c.Texts), vectors); err != nil {
			return err
		}
		return s.each(ctx, pinTask, len(c.Sinks), func(i int) error {
			block, err := s.Sink(ctx, c.ModelID, c.Sinks[i], c.Pin)
			if err != nil {
				return err
			}
			return w.addSink(keyOf(sinkKind, c.ModelID, c.Sinks[i]), block)
		})
	})
}

func (s *Store) fillCache(ctx context.Context, c Catalogue) error {
	if s.disk.dir == "" {
		return errors.New("there is neither a cache nor an index file to write to")
	}
	var total int64
	count := func(path string) error { // beyond the bound, the catalogue would evict itself
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		total += info.Size()
		if err := s.disk.fits(total); err != nil {
			return fmt.Errorf("%w; raise the bound or name an index file", err)
		}
		return nil
	}
	if len(c.Texts) > 0 {
		vectors, err := s.Vectors(ctx, c.ModelID, c.Texts, c.Embed)
		if err != nil {
			return err
		}
		if err := s.cacheVectors(c.ModelID, keysOf(vectorKind, c.ModelID, c.Texts), vectors); err != nil {
			return err
		}
		if err := count(s.vectorPath(c.ModelID)); err != nil {
			return err
		}
	}
	return s.each(ctx, pinTask, len(c.Sinks), func(i int) error {
		k := keyOf(sinkKind, c.ModelID, c.Sinks[i])
		if s.restoreSink(k) == nil {
			block, err := once(ctx, s.memory, k, func() (*Block, int, error) { return sized(c.Pin(ctx, c.Sinks[i])) })
			if err != nil {
				return err
			}
			if err := s.cacheSink(k, block); err != nil {
				return err
			}
		}
		return count(s.disk.path(k))
	})
}

func sized(block *Block, err error) (*Block, int, error) {
	if err != nil {
		return nil, 0, err
	}
	return block, block.Size(), nil
}
