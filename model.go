package thimble

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/thimble/thimble/internal/dialect"
	"github.com/thimble/thimble/internal/grammar"
	"github.com/thimble/thimble/internal/store"
	"github.com/thimble/thimble/kvcache"
	"github.com/thimble/thimble/model"
	"github.com/thimble/thimble/retrieval"
)

// Model is a loaded model, with the sinks and embeddings that all its agents share. It is safe for concurrent use.
type Model struct {
	weights    model.Model
	info       model.Info
	settings   modelSettings
	dialect    dialect.Dialect
	vocabulary *grammar.Vocabulary
	store      *kvcache.Store
	seats      *pool
	// spare is for indexing. A request may wait, in its seat, for a sink that indexing has begun.
	spare     *pool
	lastIndex atomic.Pointer[retrieval.Index] // the next catalogue most likely resembles it

	mu      sync.Mutex // orders enter and Close
	closing context.Context
	stop    context.CancelFunc
	users   sync.WaitGroup
	free    func() error
}

func newModel(weights model.Model, s modelSettings) (*Model, error) {
	m := &Model{weights: weights, info: weights.Info(), settings: s, vocabulary: grammar.NewVocabulary(weights.Tokenizer())}
	if n := len(m.info.Calibration); n > signalCount {
		return nil, errors.Join(fmt.Errorf("the adapter's confidence has %d weights, and there are only %d signals", n, signalCount), weights.Close())
	}
	var err error
	if m.dialect, err = dialect.New(m.info, weights.Tokenizer()); err != nil {
		return nil, errors.Join(err, weights.Close())
	}
	dir, err := store.CacheDir(s.cacheDir)
	if err != nil && s.sinkDisk > 0 {
		s.logger.Warn("sinks and embeddings stay in memory", "error", err)
	}
	m.store = kvcache.NewStore(kvcache.StoreOptions{
		Dir: dir, File: s.indexFile, MaxMemory: cmp.Or(s.sinkMemory, -1), MaxDisk: cmp.Or(s.sinkDisk, -1), Progress: s.progress,
		Warn: func(err error) { s.logger.Warn("stored sinks or embeddings cannot be used", "error", err) },
	})
	m.seats = newPool(max(cmp.Or(s.sessions, m.info.Threads), 1), weights.NewSession)
	m.spare = newPool(1, weights.NewSession)
	m.closing, m.stop = context.WithCancel(context.Background())
	m.free = sync.OnceValue(func() error {
		m.users.Wait()
		m.seats.empty()
		return weights.Close()
	})
	s.logger.Debug("model opened", "family", m.info.Family, "kernel", m.info.Kernel, "threads", m.info.Threads)
	return m, nil
}

// Info describes the model.
func (m *Model) Info() model.Info {
	info := m.info
	info.Bits, info.Calibration = slices.Clone(info.Bits), slices.Clone(info.Calibration)
	return info
}

// Close frees the model. Requests in progress end with [ErrClosed], and Close waits for them to let go of it.
func (m *Model) Close() error {
	m.mu.Lock()
	m.stop()
	m.mu.Unlock()
	return m.free()
}

// use runs work, which may touch the weights and the tokenizer, under a context that Close cancels.
func use[T any](ctx context.Context, m *Model, work func(context.Context) (T, error)) (result T, err error) {
	m.mu.Lock()
	if m.closing.Err() != nil {
		m.mu.Unlock()
		return result, ErrClosed
	}
	m.users.Add(1)
	m.mu.Unlock()
	defer m.users.Done()
	if err := ctx.Err(); err != nil {
		return result, err
	}

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(m.closing, func() { cancel(ErrClosed) })()
	result, err = work(ctx)
	if _, overflow := errors.AsType[*dialect.OverflowError](err); overflow || errors.Is(err, model.ErrContextFull) {
		err = badInput(CodeContextOverflow, "%v", err)
	} else if err != nil && errors.Is(context.Cause(ctx), ErrClosed) {
		err = ErrClosed
	}
	return result, err
}

// CountTokens returns the number of tokens in text.
func (m *Model) CountTokens(text string) (int, error) {
	return use(context.Background(), m, func(context.Context) (int, error) {
		return len(m.weights.Tokenizer().Encode(nil, text)), nil
	})
}
