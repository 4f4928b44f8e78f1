package kvcache

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
)

// The bounds of a [Store] whose options give none, in bytes.
const (
	DefaultMaxMemory = 16 << 20
	DefaultMaxDisk   = 1 << 30
)

// StoreOptions configures a [Store].
type StoreOptions struct {
	// Dir is the cache directory, in which the store keeps one folder. Empty means no cache on disk.
	Dir string
	// File is an index file to read before the cache. Only [Store.Precompute] writes it.
	File string
	// MaxMemory and MaxDisk bound the bytes kept in memory and in Dir; the least recently used go first.
	// Zero means the default, and a negative bound keeps nothing.
	MaxMemory, MaxDisk int64
	// Progress, if set, counts the embeddings and sinks computed for a catalogue. A task ends when done is total.
	Progress func(task string, done, total int64)
	// Warn, if set, is told of the first trouble with each index file and with the cache. Such trouble costs only time.
	Warn func(error)
}

// PinFunc computes the sink of a text.
type PinFunc = func(ctx context.Context, text string) (*Block, error)

// EmbedFunc computes the embedding of a text.
type EmbedFunc = func(ctx context.Context, text string) ([]float32, error)

// Store keeps what a model computes from a text, sinks and embeddings, keyed by the model's ID and that text.
// It looks in memory, then in the index file, then in the cache, and computes what is absent or fails its checksum.
// It is safe for concurrent use, processes may share its directory, and it holds no file open.
type Store struct {
	file     string
	memory   *memory
	disk     *disk
	progress func(task string, done, total int64)
	warn     func(error)
	warned   *sync.Map // by index file; "" is the cache
}

// NewStore returns a store. It touches no file.
func NewStore(o StoreOptions) *Store {
	return &Store{
		file:     o.File,
		memory:   newMemory(cmp.Or(o.MaxMemory, DefaultMaxMemory)),
		disk:     newDisk(o.Dir, cmp.Or(o.MaxDisk, DefaultMaxDisk)),
		progress: o.Progress,
		warn:     o.Warn,
		warned:   new(sync.Map),
	}
}

// WithFile returns a store that shares the memory and cache of s, and has path as its index file.
func (s *Store) WithFile(path string) *Store {
	view := *s
	view.file = path
	return &view
}

// Sink returns the sink of a text, which together with modelID must determine it. Only pin and ctx can fail it.
// Concurrent callers share one call of pin, made on the goroutine of one of them; if that fails, the next one tries.
func (s *Store) Sink(ctx context.Context, modelID, text string, pin PinFunc) (*Block, error) {
	k := keyOf(sinkKind, modelID, text)
	return once(ctx, s.memory, k, func() (*Block, int, error) {
		block := s.restoreSink(k)
		if block == nil {
			var err error
			if block, err = pin(ctx, text); err != nil {
				return nil, 0, err
			}
			s.report("", s.cacheSink(k, block))
		}
		return block, block.Size(), nil
	})
}

func (s *Store) restoreSink(k key) (block *Block) {
	s.restore(s.disk.path(k), []key{k}, func(_ int, data []byte) (err error) {
		block, err = ParseBlock(data)
		return err
	})
	return block
}

func (s *Store) cacheSink(k key, block *Block) error {
	return s.disk.write(s.disk.path(k), func(w *indexWriter) error { return w.addSink(k, block) })
}

func (w *indexWriter) addSink(k key, block *Block) error {
	data := bytes.NewBuffer(make([]byte, 0, block.Size()+bytes.MinRead))
	if _, err := block.WriteTo(data); err != nil {
		return err
	}
	return w.add(k, data.Bytes())
}

// restore passes the value of each key, by its place in keys, to use: from the index file, or else from
// the named file of the cache. An error from use counts as damage.
func (s *Store) restore(cached string, keys []key, use func(i int, data []byte) error) {
	missing := make([]int, len(keys))
	for i := range missing {
		missing[i] = i
	}
	var err error
	if s.file != "" && len(missing) > 0 {
		missing, err = restoreFrom(s.file, keys, missing, use)
		s.report(s.file, err)
	}
	if cached != "" && len(missing) > 0 {
		if _, err = restoreFrom(cached, keys, missing, use); err == nil {
			touch(cached)
		} else if !errors.Is(err, fs.ErrNotExist) {
			s.report("", err)
		}
	}
}

// restoreFrom looks in one file for the wanted keys, and returns those that it could not supply.
func restoreFrom(path string, keys []key, wanted []int, use func(int, []byte) error) (missing []int, damage error) {
	index, err := openIndex(path)
	if err != nil {
		return wanted, err
	}
	defer index.close()
	missing = slices.DeleteFunc(wanted, func(i int) bool {
		e, ok := index.find(keys[i])
		if !ok {
			return false
		}
		data, err := index.read(e)
		if err == nil {
			err = use(i, data)
		}
		if err != nil {
			damage = fmt.Errorf("%s: %w", path, err)
		}
		return err == nil
	})
	return missing, damage
}

func (s *Store) report(file string, err error) {
	if err == nil || s.warn == nil {
		return
	}
	if _, before := s.warned.LoadOrStore(file, true); !before {
		s.warn(err)
	}
}

// each calls step for 0 to n-1 and shows progress, until an error or the end of ctx.
func (s *Store) each(ctx context.Context, task string, n int, step func(i int) error) error {
	show := func(done int) {
		if s.progress != nil && n > 0 {
			s.progress(task, int64(done), int64(n))
		}
	}
	for i := range n {
		if err := ctx.Err(); err != nil {
			return err
		}
		show(i)
		if err := step(i); err != nil {
			return err
		}
	}
	show(n)
	return nil
}

// A key names one stored value. Its first byte is the value's kind.
type key [24]byte

const (
	sinkKind   = 's'
	vectorKind = 'v'
)

func keyOf(kind byte, modelID, text string) key {
	data := binary.LittleEndian.AppendUint64(make([]byte, 0, 1024), uint64(len(modelID)))
	sum := sha256.Sum256(append(append(data, modelID...), text...))
	k := key{kind}
	copy(k[1:], sum[:])
	return k
}
