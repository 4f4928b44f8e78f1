// Package model is the interface that every model family meets.
package model

import (
	"context"
	"errors"
	"fmt"

	"github.com/thimble/thimble/kvcache"
	"github.com/thimble/thimble/tokenizer"
)

// Family names an architecture and its prompt dialect.
type Family string

// The families that Thimble runs.
const (
	Smol    Family = "smol"
	Needle2 Family = "needle2"
	Needle3 Family = "needle3"
)

// MaxDraft is the most tokens that [Drafter.Draft] takes at once.
const MaxDraft = 32

// Errors that sessions return.
var (
	ErrContextFull = errors.New("the model's context is full")
	ErrNoHead      = errors.New("the model has no such head")
)

// Info describes a loaded model.
type Info struct {
	Family  Family `json:"family"`
	ID      string `json:"id"` // changes with the weights, the adapter and the depth, but not the CPU; keys caches
	Layers  int    `json:"layers"`
	Width   int    `json:"width"`
	Heads   int    `json:"heads"`
	KVHeads int    `json:"kv_heads"`
	Vocab   int    `json:"vocab"`   // logits in a row
	Inputs  int    `json:"-"`       // tokens that can be read; at least Vocab
	Context int    `json:"context"` // positions
	Window  int    `json:"window"`  // recent tokens visible after the sinks; 0 means all
	Bits    []int  `json:"bits"`    // weight widths in use
	Bytes   int64  `json:"bytes"`   // size of the packed weights
	Kernel  string `json:"kernel"`
	Threads int    `json:"threads"`

	EmbeddingSize  int  `json:"embedding_size"` // 0 without a retrieval head
	ConfidenceHead bool `json:"confidence_head"`
	// ReadsContext is true of a smol adapter that has learned system text, facts, dates, history and results.
	ReadsContext bool `json:"-"`
	// Calibration is the weights by which a smol adapter's confidence is made from an answer's signals, if it has any.
	Calibration []float64 `json:"-"`
}

// Model holds read-only weights. It is safe for concurrent use, except for Close.
type Model interface {
	Info() Info
	Tokenizer() tokenizer.Tokenizer
	// NewSession returns working memory for one sequence at a time. Sessions are large: reuse them.
	NewSession() Session
	// Close frees the weights and threads. No session, nor the tokenizer, may be in use or be used afterwards.
	Close() error
}

// Session runs one sequence. A token's result does not depend on how tokens are batched, or on the threads.
// A session is not safe for concurrent use. After an error, call Reset.
type Session interface {
	// Reset starts a sequence at position, behind sinks, which it reads in place in the order given.
	// Needle takes at most one sink, its whole prefix, and position must be that sink's End.
	Reset(sinks []*kvcache.Block, position int) error
	// Pin reads tokens right after a Reset, with no window, and returns them as a sink. Call Reset next.
	Pin(ctx context.Context, tokens []int32) (*kvcache.Block, error)
	// Feed reads tokens.
	Feed(ctx context.Context, tokens []int32) error
	// Logits returns the scores of the token after the last one read. The caller may change them;
	// they last until the next call on the session.
	Logits() []float32
	// Position returns the position of the next token.
	Position() int
	// Confidence returns the confidence head's logit over the sink and every token read, or [ErrNoHead].
	Confidence() (float32, error)
	// Embed returns the retrieval head's unit vector for tokens, or [ErrNoHead]. Call Reset next.
	Embed(ctx context.Context, tokens []int32) ([]float32, error)
}

// Drafter is a session that can check guessed tokens in one batch.
type Drafter interface {
	Session
	// Draft reads known tokens and then at most [MaxDraft] guesses.
	Draft(ctx context.Context, known, guesses []int32) error
	// DraftLogits returns the scores after the known tokens and the first n guesses. Ask in rising order of n:
	// rows are computed a few at a time, and last until the next call on the session.
	DraftLogits(n int) []float32
	// Keep forgets all but the first n guesses. At -1, it forgets the last known token too.
	Keep(n int)
}

// CheckTokens reports whether a session at position can read tokens.
func (i *Info) CheckTokens(tokens []int32, position int) error {
	if position < 0 || len(tokens) > i.Context-position {
		return fmt.Errorf("%w: %d tokens at position %d of %d", ErrContextFull, len(tokens), position, i.Context)
	}
	for _, id := range tokens {
		if id < 0 || int(id) >= i.Inputs {
			return fmt.Errorf("token %d is outside the model's %d", id, i.Inputs)
		}
	}
	return nil
}
