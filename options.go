package thimble

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/thimble/thimble/internal/decode"
	"github.com/thimble/thimble/internal/dialect"
	"github.com/thimble/thimble/model"
)

// Defaults of the options.
const (
	DefaultThreshold = 0.8 // for smol
	NeedleThreshold  = 0.1 // for Needle, as in its own engine
	DefaultShortlist = 5
	DefaultMaxSteps  = 8
)

// Option sets how requests are answered. Given to [NewAgent] it holds for every request,
// and given to a request it holds for that one.
type Option func(*settings)

type settings struct {
	system    string
	facts     []dialect.Fact
	noDate    bool
	clock     func() time.Time
	location  *time.Location
	threshold float64
	choice    ToolChoice
	shortlist int
	maxSteps  int
	maxTokens int
	maxCalls  int
	approve   Approver
	stream    func(Token)
	noDrafts  bool
	extract   bool
	observe   func([]decode.Candidate, []float32) // for fitting the steering weights
}

func defaultSettings(family model.Family) settings {
	s := settings{clock: time.Now, threshold: DefaultThreshold, shortlist: DefaultShortlist, maxSteps: DefaultMaxSteps}
	if family != model.Smol {
		s.threshold = NeedleThreshold
	}
	return s
}

// with returns a checked copy with options applied.
func (s settings) with(options []Option) (settings, error) {
	for _, option := range options {
		option(&s)
	}
	texts := []string{s.system}
	for _, f := range s.facts {
		texts = append(texts, f.Key, f.Value)
	}
	if err := checkText("the system text, with its facts,", strings.Join(texts, " ")); err != nil {
		return s, err
	}
	switch {
	case !(s.threshold >= 0 && s.threshold <= 1):
		return s, badInput(CodeInvalidOption, "the threshold is %v; it must be from 0 to 1", s.threshold)
	case s.shortlist < 1 || s.shortlist > MaxOffered:
		return s, badInput(CodeInvalidOption, "the shortlist is %d tools; it must be from 1 to %d", s.shortlist, MaxOffered)
	case s.maxSteps < 1:
		return s, badInput(CodeInvalidOption, "the step limit is %d; it must be at least 1", s.maxSteps)
	case s.maxTokens < 0:
		return s, badInput(CodeInvalidOption, "the token budget is %d; it must not be negative", s.maxTokens)
	case s.maxCalls < 0:
		return s, badInput(CodeInvalidOption, "the call limit is %d; it must not be negative", s.maxCalls)
	case s.clock == nil:
		return s, badInput(CodeInvalidOption, "the clock is nil")
	}
	return s, nil
}

// WithSystem sets the system text. It is read once and pinned, so put what changes in facts.
// The smol model reads at most 512 tokens of it: see [Reply.Unused].
func WithSystem(text string) Option { return func(s *settings) { s.system = text } }

// WithFact states a fact, replacing any with the same key. Needle knows date, locale, device, battery,
// network, location, user and assistant. A fact that changes makes Needle read its tools again.
// The smol model takes a fact as the value of a like-named argument that the request leaves unsaid.
func WithFact(key, value string) Option {
	return func(s *settings) {
		others := slices.DeleteFunc(slices.Clone(s.facts), func(f dialect.Fact) bool { return f.Key == key })
		s.facts = append(others, dialect.Fact{Key: key, Value: value})
	}
}

// WithoutDate leaves out the date fact, which is otherwise today's date by the clock.
func WithoutDate() Option { return func(s *settings) { s.noDate = true } }

// WithClock sets the source of the date. The default is [time.Now].
func WithClock(now func() time.Time) Option { return func(s *settings) { s.clock = now } }

// WithLocation sets the time zone of the date. The default is the clock's.
func WithLocation(zone *time.Location) Option { return func(s *settings) { s.location = zone } }

// WithThreshold sets the confidence, from 0 to 1, below which calls are withheld.
// The default is [DefaultThreshold] or [NeedleThreshold]. A tool's own threshold takes its place for that tool.
func WithThreshold(confidence float64) Option { return func(s *settings) { s.threshold = confidence } }

// WithShortlist sets how many tools the model sees. With more tools than that, they are ranked for each request.
func WithShortlist(tools int) Option { return func(s *settings) { s.shortlist = tools } }

// WithMaxSteps bounds the rounds of calls in one Run.
func WithMaxSteps(steps int) Option { return func(s *settings) { s.maxSteps = steps } }

// WithMaxTokens bounds the tokens of one answer; past it, the request fails with [ErrTruncated].
// The default, 0, means 256 for Needle 2 and 512 for the other models, or a third of a smaller context.
func WithMaxTokens(tokens int) Option { return func(s *settings) { s.maxTokens = tokens } }

// WithMaxCalls lets the model write at most that many calls in one answer. The default, 0, sets no limit.
func WithMaxCalls(calls int) Option { return func(s *settings) { s.maxCalls = calls } }

// WithoutDrafting decodes one token at a time. It is slower, and gives the same answers.
func WithoutDrafting() Option { return func(s *settings) { s.noDrafts = true } }

// ToolChoice says whether the model may, must or must not call a tool. The zero value is [ChooseAuto].
type ToolChoice struct {
	none, required, named bool
	name                  string
}

// ChooseAuto lets the model call any tools, or none.
func ChooseAuto() ToolChoice { return ToolChoice{} }

// ChooseNone allows no call.
func ChooseNone() ToolChoice { return ToolChoice{none: true} }

// ChooseRequired makes the model write at least one call. The call may still be withheld.
func ChooseRequired() ToolChoice { return ToolChoice{required: true} }

// ChooseTool makes the model write one call, to the named tool. The call may still be withheld.
func ChooseTool(name string) ToolChoice { return ToolChoice{required: true, named: true, name: name} }

// WithToolChoice sets the tool choice. In Run it holds for the first step.
func WithToolChoice(choice ToolChoice) Option { return func(s *settings) { s.choice = choice } }

// Approver sees each call just before Run executes it. It returns the call to execute, which it may
// change, or an error to deny it. A changed call is validated again.
type Approver func(ctx context.Context, call Call) (Call, error)

// WithApprover sets the hook that approves, changes or denies each call.
func WithApprover(approve Approver) Option { return func(s *settings) { s.approve = approve } }

// TokenKind says which part of an answer a token belongs to.
type TokenKind string

// The parts of an answer.
const (
	TokenReasoning TokenKind = "reasoning"
	TokenCall      TokenKind = "call"
	TokenText      TokenKind = "text"
)

// Token is a piece of the answer as the model writes it. Text is valid UTF-8.
type Token struct {
	Kind TokenKind `json:"kind"`
	Text string    `json:"text"`
}

// WithStream receives the answer as it is written, on the goroutine of the request. The text has not
// been checked yet: act only on [Reply.Calls]. The function must not use the model.
func WithStream(receive func(Token)) Option { return func(s *settings) { s.stream = receive } }
