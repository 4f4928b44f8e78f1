package needle

import (
	"context"
	"errors"
	"slices"

	"github.com/thimble/thimble/kernels"
	"github.com/thimble/thimble/kvcache"
	"github.com/thimble/thimble/model"
)

type session struct {
	pass
	info   model.Info
	sinks  []*kvcache.Block
	last   int // the last token's place in its batch
	scores []float32
}

// NewSession implements [model.Model].
func (m *Model) NewSession() model.Session {
	return m.newSession(func(like kernels.Shape) multiplier { return kernels.NewInput(m.batch(), like) })
}

func (m *Model) newSession(newMultiplier func(kernels.Shape) multiplier) *session {
	s := &session{info: m.Info(), scores: make([]float32, m.embedding[0].PaddedRows())}
	s.init(m, newMultiplier)
	return s
}

func (s *session) Reset(sinks []*kvcache.Block, position int) error {
	switch {
	case len(sinks) == 0 && position == 0:
		clear(s.state)
	case len(sinks) == 1 && sinks[0] != nil && sinks[0].End() == position && len(sinks[0].State()) == len(s.state):
		copy(s.state, sinks[0].State())
	default:
		return errors.New("a Needle sequence starts at 0, or right after one prefix that this model pinned")
	}
	if s.observer = nil; s.confidence != nil {
		s.observer = s.confidence
	}
	s.sinks = append(s.sinks[:0], sinks...)
	return s.window.Reset(sinks, position, s.config.KVWindow)
}

func (s *session) Position() int { return s.window.Position() }

func (s *session) Feed(ctx context.Context, tokens []int32) error {
	if err := s.info.CheckTokens(tokens, s.Position()); err != nil {
		return err
	}
	for part := range slices.Chunk(tokens, s.model.batch()) {
		if err := s.forward(ctx, part); err != nil {
			return err
		}
		s.last = len(part) - 1
	}
	return nil
}

// feedWhole reads tokens right after a Reset, with no window.
func (s *session) feedWhole(ctx context.Context, tokens []int32) error {
	if err := s.window.Reset(s.sinks, s.Position(), 0); err != nil {
		return err
	}
	return s.Feed(ctx, tokens)
}

func (s *session) Pin(ctx context.Context, tokens []int32) (*kvcache.Block, error) {
	if err := s.feedWhole(ctx, tokens); err != nil {
		return nil, err
	}
	return s.window.Pin(slices.Clone(s.state)), nil
}

func (s *session) Logits() []float32 {
	s.logits(s.scores, s.last)
	return s.scores[:s.info.Vocab]
}

func (s *session) Confidence() (float32, error) {
	if s.confidence == nil {
		return 0, model.ErrNoHead
	}
	return s.confidence.output()[0], nil
}

func (s *session) Embed(ctx context.Context, tokens []int32) ([]float32, error) {
	vector, err := s.readWith(ctx, s.model.retrievalHead(), tokens)
	if err == nil {
		kernels.Scale(vector, vector, kernels.InverseRMS(vector, 1e-14)/sqrt(len(vector)))
	}
	return vector, err
}

// readWith returns a head's output for tokens alone.
func (s *session) readWith(ctx context.Context, h *head, tokens []int32) ([]float32, error) {
	if h == nil {
		return nil, model.ErrNoHead
	}
	if err := s.Reset(nil, 0); err != nil {
		return nil, err
	}
	pooling := newPooling(h, make([]float32, h.stateSize()))
	s.observer = pooling
	if err := s.feedWhole(ctx, tokens); err != nil {
		return nil, err
	}
	return pooling.output(), nil
}
