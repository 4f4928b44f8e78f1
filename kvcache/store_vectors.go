package kvcache

import (
	"context"
	"slices"
	"sort"
	"time"

	"github.com/thimble/thimble/internal/view"
)

const (
	// maxVectorFile is the size at which a model's file of embeddings starts to drop those of other catalogues.
	// The file is rewritten whenever one is added.
	maxVectorFile = 32 << 20
	// saveEvery is the most work that a killed process loses.
	saveEvery = 15 * time.Second
)

// Vectors returns the embedding of each text, and calls embed for those that are stored nowhere.
// Only embed and ctx can fail it, and what was computed until then is kept. The caller must not change the vectors.
func (s *Store) Vectors(ctx context.Context, modelID string, texts []string, embed EmbedFunc) ([][]float32, error) {
	keys := keysOf(vectorKind, modelID, texts)
	vectors := make([][]float32, len(texts))
	missing := s.restoreVectors(modelID, keys, vectors)

	unsaved, saved := false, time.Now()
	save := func() {
		if unsaved {
			s.report("", s.cacheVectors(modelID, keys, vectors))
		}
		unsaved, saved = false, time.Now()
	}
	err := s.each(ctx, "embedding tools", len(missing), func(n int) (err error) {
		if time.Since(saved) > saveEvery {
			save()
		}
		i := missing[n]
		vectors[i], err = once(ctx, s.memory, keys[i], func() ([]float32, int, error) {
			vector, err := embed(ctx, texts[i])
			if err != nil {
				return nil, 0, err
			}
			unsaved = true
			return vector, 4 * len(vector), nil
		})
		return err
	})
	save()
	if err != nil {
		return nil, err
	}
	return vectors, nil
}

func keysOf(kind byte, modelID string, texts []string) []key {
	keys := make([]key, len(texts))
	for i, text := range texts {
		keys[i] = keyOf(kind, modelID, text)
	}
	return keys
}

func (s *Store) vectorPath(modelID string) string {
	return s.disk.path(keyOf(vectorKind, modelID, ""))
}

// restoreVectors fills vectors from memory and disk, and returns the places that stay empty.
func (s *Store) restoreVectors(modelID string, keys []key, vectors [][]float32) []int {
	var places []int
	var wanted []key
	for i, k := range keys {
		if vectors[i], _ = s.memory.get(k).([]float32); vectors[i] == nil {
			places, wanted = append(places, i), append(wanted, k)
		}
	}
	s.restore(s.vectorPath(modelID), wanted, func(n int, data []byte) error {
		if len(data) == 0 || len(data)%4 != 0 {
			return errIndexDamaged
		}
		vector := slices.Clone(view.Floats(data))
		vectors[places[n]] = vector
		s.memory.put(wanted[n], vector, len(data))
		return nil
	})
	return slices.DeleteFunc(places, func(i int) bool { return vectors[i] != nil })
}

// cacheVectors writes the vectors that are not nil at the front of the model's file, so that the file
// runs from the newest catalogue to the oldest, and keeps as much of the old file as fits behind them.
func (s *Store) cacheVectors(modelID string, keys []key, vectors [][]float32) error {
	path := s.vectorPath(modelID)
	if path == "" {
		return nil
	}
	defer s.disk.lock()()
	return s.disk.write(path, func(w *indexWriter) error {
		if err := w.addVectors(keys, vectors); err != nil {
			return err
		}
		return w.addOlder(path, min(maxVectorFile, s.disk.limit/4))
	})
}

func (w *indexWriter) addVectors(keys []key, vectors [][]float32) error {
	for i, vector := range vectors {
		if vector == nil {
			continue
		}
		if err := w.add(keys[i], view.Bytes(vector)); err != nil {
			return err
		}
	}
	return nil
}

// addOlder copies the sound values of the index at path, in their order, while the new one stays within limit.
func (w *indexWriter) addOlder(path string, limit int64) error {
	old, err := openIndex(path)
	if err != nil {
		return nil // nothing to keep
	}
	defer old.close()
	entries := make([]indexEntry, old.len())
	for i := range entries {
		entries[i] = old.entry(i)
	}
	sort.Slice(entries, func(i, j int) bool { return entries[i].offset < entries[j].offset })
	for _, e := range entries {
		if w.added[e.key] || w.size()+int64(e.size)+int64(indexRowSize) > limit {
			continue
		}
		if data, err := old.read(e); err == nil {
			if err := w.add(e.key, data); err != nil {
				return err
			}
		}
	}
	return nil
}
