package llama

import (
	"context"
	"fmt"
	"slices"

	"github.com/thimble/thimble/kvcache"
	"github.com/thimble/thimble/model"
)

const (
	batch     = 32 // tokens read at once: their activations stay in the second-level cache
	maxBatch  = batch + model.MaxDraft
	logitRows = 4 // rows scored at once: about as many as one read of the embedding pays for
)

// Session implements [model.Drafter].
type Session struct {
	pass
	info model.Info

	pending      []int32
	guesses      int // in the last batch
	current      int // the row of x that Logits scores
	scores       kvcache.Rows
	first, count int // the rows of x that are in scores
}

// NewSession implements [model.Model].
func (m *Model) NewSession() model.Session {
	s := &Session{info: m.Info(), scores: kvcache.NewRows(logitRows, m.embedding[0].PaddedRows())}
	s.init(m)
	return s
}

// Reset implements [model.Session].
func (s *Session) Reset(sinks []*kvcache.Block, position int) error {
	s.guesses, s.current, s.count = 0, 0, 0
	return s.window.Reset(sinks, position, 0)
}

// Position implements [model.Session].
func (s *Session) Position() int { return s.window.Position() }

// read runs tokens through all layers, and keeps the results of the last few.
func (s *Session) read(ctx context.Context, tokens []int32, results int) error {
	if err := s.info.CheckTokens(tokens, s.Position()); err != nil {
		return err
	}
	for len(tokens) > 0 {
		n, wanted := batch, batch
		if len(tokens)-results < batch {
			n, wanted = len(tokens), len(tokens)-results
		}
		s.guesses, s.current, s.count = 0, 0, 0
		if err := s.forward(ctx, tokens[:n], s.model.Layers, wanted, func(int) {}); err != nil {
			return err
		}
		tokens = tokens[n:]
	}
	return nil
}

// Pin implements [model.Session].
func (s *Session) Pin(ctx context.Context, tokens []int32) (*kvcache.Block, error) {
	if err := s.read(ctx, tokens, 0); err != nil {
		return nil, err
	}
	return s.window.Pin(nil), nil
}

// Feed implements [model.Session].
func (s *Session) Feed(ctx context.Context, tokens []int32) error { return s.read(ctx, tokens, 1) }

// Logits implements [model.Session].
func (s *Session) Logits() []float32 {
	s.count, s.guesses = 0, s.current
	return s.DraftLogits(s.current)
}

// Draft implements [model.Drafter].
func (s *Session) Draft(ctx context.Context, known, guesses []int32) error {
	if len(known) == 0 || len(guesses) > model.MaxDraft {
		return fmt.Errorf("a draft needs a known token and at most %d guesses", model.MaxDraft)
	}
	s.pending = append(append(s.pending[:0], known...), guesses...)
	err := s.read(ctx, s.pending, 1+len(guesses))
	s.guesses, s.current = len(guesses), len(guesses)
	return err
}

// DraftLogits implements [model.Drafter].
func (s *Session) DraftLogits(n int) []float32 {
	if n < s.first || n >= s.first+s.count {
		s.first, s.count = n, min(logitRows, s.guesses+1-n)
		s.logits(s.scores, s.first, s.count)
	}
	return s.scores.Row(n - s.first)[:s.info.Vocab]
}

// Keep implements [model.Drafter].
func (s *Session) Keep(n int) {
	s.window.Rewind(s.guesses - n)
	s.guesses, s.current = n, n
}

// Confidence implements [model.Session].
func (s *Session) Confidence() (float32, error) { return 0, model.ErrNoHead }

// hidden reads tokens alone through the first layers, and shows the residual stream of each batch:
// the embeddings as layer 0, and the output of block k as layer k.
func (s *Session) hidden(ctx context.Context, tokens []int32, layers int, visit func(layer, firstToken int, rows []float32)) error {
	if err := s.Reset(nil, 0); err != nil {
		return err
	}
	if err := s.info.CheckTokens(tokens, 0); err != nil {
		return err
	}
	if layers > s.model.Layers {
		return fmt.Errorf("the retrieval head reads %d layers of a model with %d", layers, s.model.Layers)
	}
	for part := range slices.Chunk(tokens, batch) {
		first := s.Position()
		if err := s.forward(ctx, part, layers, 0, func(layer int) { visit(layer, first, s.x.Data[:len(part)*s.x.Stride]) }); err != nil {
			return err
		}
	}
	return nil
}
