package thimble

import (
	"context"
	"slices"
	"sync"

	"github.com/thimble/thimble/model"
)

// pool lends a bounded number of sessions, made on demand.
type pool struct {
	create  func() model.Session
	permits lock

	mu   sync.Mutex
	idle []*seat // the most recently used is last
}

// seat is a session, and the sequence that it holds if a later turn could go on from it.
type seat struct {
	model.Session
	sinks  []string
	tokens []int32
}

func newPool(size int, create func() model.Session) *pool {
	return &pool{create: create, permits: make(lock, size)}
}

// take waits for a seat, and prefers one that holds the start of tokens behind sinks.
func (p *pool) take(ctx context.Context, sinks []string, tokens []int32) (*seat, error) {
	if err := p.permits.take(ctx); err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return &seat{Session: p.create()}, nil
	}
	i := slices.IndexFunc(p.idle, func(s *seat) bool { return s.holds(sinks, tokens) > 0 })
	if i < 0 {
		i = len(p.idle) - 1
	}
	s := p.idle[i]
	p.idle = slices.Delete(p.idle, i, i+1)
	return s, nil
}

func (p *pool) give(s *seat) {
	p.mu.Lock()
	p.idle = append(p.idle, s)
	p.mu.Unlock()
	p.permits.release()
}

// empty drops the idle sessions.
func (p *pool) empty() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = nil
}

// holds returns how many of tokens the seat has already read behind sinks. It is never all of them.
func (s *seat) holds(sinks []string, tokens []int32) int {
	n := len(s.tokens)
	if n < len(tokens) && slices.Equal(s.tokens, tokens[:n]) && slices.Equal(s.sinks, sinks) {
		return n
	}
	return 0
}

// forget must come before any use that changes what the session holds.
func (s *seat) forget() { s.sinks, s.tokens = nil, nil }
