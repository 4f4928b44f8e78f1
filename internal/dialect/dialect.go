// Package dialect is how each model family spells tools, turns and answers.
package dialect

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/thimble/thimble/internal/decode"
	"github.com/thimble/thimble/internal/schema"
	"github.com/thimble/thimble/model"
	"github.com/thimble/thimble/tokenizer"
	"github.com/thimble/thimble/tools"
)

// Dialect is one family's prompt and answer. It is safe for concurrent use.
type Dialect interface {
	Traits() Traits
	// Reads reports whether the model can be shown a text as its system text, its facts or a list of results.
	Reads(text string) bool
	// Spell returns a set of tools as the model sees them, in the same order, or refuses one by name.
	Spell(set []*tools.Tool) ([]*Tool, error)
	// Prompt returns what the model reads before it answers the last turn.
	Prompt(scene Scene) (Prompt, error)
	// Sink returns how to compute a sink that a [Prompt] names.
	Sink(name string) Sink
	// Recite returns the tokens of an answer that the model is to take as its own.
	Recite(calls []Call, prose string) []int32
	// Answer starts the answer to the last turn.
	Answer(scene Scene, job decode.Job, emit Emit) Answer
}

// Traits are the ways in which families differ that a caller must know.
type Traits struct {
	Context bool // it has learned system text, facts, history and results
	Dates   bool // it is shown [Turn.Dates], and not today's date
	Modular bool // each tool is a sink of its own, so that any subset is free
	Steered bool // the steering weights were fitted to it
	Budget  int  // the default bound on an answer's tokens
}

// New returns the dialect of a model.
func New(info model.Info, vocabulary tokenizer.Tokenizer) (Dialect, error) {
	switch info.Family {
	case model.Smol:
		return newSmol(info, vocabulary)
	case model.Needle2, model.Needle3:
		return newNeedle(info, vocabulary)
	}
	return nil, fmt.Errorf("no dialect for the model family %q", info.Family)
}

// Tool is a tool as a model sees it.
type Tool struct {
	Source *tools.Tool
	Name   string // as the model spells it

	once         sync.Once
	spell        func(*Tool) // sets the rest, when a request first needs it
	text         string
	decoded      decode.Tool
	dated, zoned bool
	toModel      map[string]string // keys that the model spells otherwise
	toSource     map[string]string
}

func (t *Tool) ready() *Tool {
	t.once.Do(func() { t.spell(t) })
	return t
}

// Text returns what the model reads.
func (t *Tool) Text() string { return t.ready().text }

// Decoded returns what the decoder follows.
func (t *Tool) Decoded() *decode.Tool { return &t.ready().decoded }

// TakesDates reports whether the tool's text asks for a date or a time of day in figures.
func (t *Tool) TakesDates() bool { return t.ready().dated }

// TakesZone reports whether it asks for an RFC 3339 time.
func (t *Tool) TakesZone() bool { return t.ready().zoned }

// Call is a call with the keys of its tool's own schema.
type Call struct {
	Tool       *Tool
	Arguments  schema.Value
	Violations []schema.Violation // that decoding found
}

// Scene is all that a request shows the model.
type Scene struct {
	Briefing
	Today  time.Time // zero if it is not to be told
	Tools  []*Tool   // in the order of declaration
	Turns  []Turn    // the first is a request, and the last is to be answered
	Budget int       // tokens to leave for the answer
}

// Turn is a request or a list of results, and the answer that it got.
type Turn struct {
	Request string
	Dates   string // those of the request, worked out
	Results string // a compact JSON list; if set, there is no request
	Answer  []int32
}

// Prompt is a scene as tokens.
type Prompt struct {
	Sinks    []string // names, in the order in which they are attended to
	Position int      // of the first token
	Tokens   []int32
	Dropped  int // old turns left out
}

// Sink is text that is read once.
type Sink struct {
	Behind   string // the name of the sink that it attends to, if any
	Position int
	Tokens   []int32
	Text     string // with its markers, for people to read
}

// OverflowError reports a scene that does not fit the model's context.
type OverflowError struct{ Tokens, Available int }

func (e *OverflowError) Error() string {
	return fmt.Sprintf("input exceeds the context window (%d tokens, %d available)", e.Tokens, max(e.Available, 0))
}

// Part is a part of an answer.
type Part int

// The parts.
const (
	Reasoning Part = iota
	List
	Prose
)

// Emit receives the bytes of each token of an answer. It may be nil.
type Emit func(part Part, piece []byte)

func (emit Emit) of(part Part) func([]byte) {
	if emit == nil {
		return nil
	}
	return func(piece []byte) { emit(part, piece) }
}

// Answer writes an answer, and then says what it was.
type Answer interface {
	decode.Writer
	// Finish is given the answer's tokens, of which the session has read all but the last.
	Finish(ctx context.Context, session model.Session, tokens []int32) (Said, error)
}

// Said is a finished answer.
type Said struct {
	Reasoning, Prose string
	List             string // as written; empty if there was none
	Calls            []Call
	Confidence       float64
	Odds             decode.Odds
	Tokens           []int32 // for [Turn.Answer]
	Read             int     // how many of them the session has read
}

// writeList returns calls as the model would have written them.
func writeList(calls []Call) string {
	list := schema.Value{Kind: schema.Array}
	for _, call := range calls {
		list.Items = append(list.Items, schema.Value{Kind: schema.Object}.
			With("name", schema.Text(call.Tool.Name)).
			With("arguments", rename(call.Arguments, schema.Of(call.Tool.Source), call.Tool.ready().toModel)))
	}
	return list.String()
}

// readList returns the calls of a finished list.
func readList(written *decode.Calls, offered []*Tool) ([]Call, error) {
	list, err := schema.ParseJSON(written.Text())
	if err != nil {
		return nil, fmt.Errorf("%w: %w", decode.ErrMalformed, err)
	}
	calls := make([]Call, len(list.Items))
	for i, call := range list.Items {
		tool := offered[slices.IndexFunc(offered, func(t *Tool) bool { return t.Name == call.Get("name").Text })]
		calls[i] = Call{Tool: tool, Arguments: rename(call.Get("arguments"), tool.Decoded().Parameters, tool.toSource)}
	}
	for _, v := range written.Violations() {
		call := &calls[v.Call]
		v.Path = renamePath(v.Path, call.Tool.toSource)
		call.Violations = append(call.Violations, v.Violation)
	}
	return calls, nil
}

func tooLong(tool *tools.Tool, family model.Family, room int) error {
	return fmt.Errorf("tool %q is too long for %s, which has room for %d tokens; shorten its descriptions or split it", tool.Name(), family, room)
}

func controls(vocabulary tokenizer.Tokenizer, ids map[string]*int32) error {
	for marker, id := range ids {
		var ok bool
		if *id, ok = vocabulary.Control(marker); !ok {
			return fmt.Errorf("the model's vocabulary has no %s marker", marker)
		}
	}
	return nil
}
