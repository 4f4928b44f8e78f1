package thimble

import (
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// Reply is the answer to a request, and why it is so. It marshals as the reply of Needle's own engine,
// followed by the fields that Needle lacks.
type Reply struct {
	// Calls are the calls that passed every gate, over all steps.
	Calls []Call
	// Withheld are the calls that did not. If there is one, Run executes none of that step's calls.
	Withheld []Withheld
	// Results are what Run executed, in order, over all steps.
	Results []Result
	// Confidence runs from 0 to 1. After several steps, it is the lowest of those that made calls.
	Confidence float64
	// Signals are what smol's confidence in its first calls was made from, for calibrating an adapter.
	Signals []float64

	// Responded is true when the model's last answer had no list of calls, not even an empty one.
	Responded bool
	// Text is the prose of such an answer. Only Needle writes any.
	Text string
	// Reasoning is what Needle wrote before its last answer.
	Reasoning string
	// Raw is the last list of calls as the model wrote it, unchecked.
	Raw string

	// Offered are the tools that the model saw, best first if they were ranked.
	Offered []Match
	// NoToolNear is true when the tools were ranked and none is near the request.
	NoToolNear bool
	// Unused names the input that the model was not shown, being too long for it or of a kind that its adapter has not
	// learned: "system", "facts", "history" or "results".
	Unused []string
	// Ungrounded names, as tool.field, the values that are not in the request.
	Ungrounded []string
	// Negated is true when the request holds a negation.
	Negated bool
	// StepLimit is true when Run stopped at its step limit, without showing the model the last results.
	StepLimit bool

	Usage   Usage
	Timings Timings

	failure error
}

// Call is a call to a tool.
type Call struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"` // a JSON object
}

// Withheld is a call that must not be executed. Its arguments may be incomplete or invalid.
type Withheld struct {
	Call
	Reasons []Reason `json:"reasons"`
}

// ReasonCode names the gate that withheld a call.
type ReasonCode string

// The gates.
const (
	ReasonMissing       ReasonCode = "missing"        // a required value was not said
	ReasonNotAllowed    ReasonCode = "not_allowed"    // a value breaks the schema
	ReasonUngrounded    ReasonCode = "ungrounded"     // a value is not in the request
	ReasonNegated       ReasonCode = "negated"        // the request says not to
	ReasonConditional   ReasonCode = "conditional"    // the order waits on a condition
	ReasonLowConfidence ReasonCode = "low_confidence" // confidence is below the threshold
	ReasonRepeated      ReasonCode = "repeated"       // this Run has already executed the same call
)

// Reason says why a call was withheld.
type Reason struct {
	Code    ReasonCode `json:"code"`
	Field   string     `json:"field,omitempty"`   // the argument at fault, if one is
	Keyword string     `json:"keyword,omitempty"` // the schema's constraint, if one was broken
	Message string     `json:"message"`           // a sentence that a device can speak
}

// Result is the outcome of executing a call.
type Result struct {
	// Call is the call as it was executed, after any change by the [Approver].
	Call Call
	// Value is what the tool returned, as JSON, or a note if JSON cannot hold it. It is nil if Err is not.
	Value json.RawMessage
	// Err is the tool's error or panic, or wraps [ErrDenied].
	Err error
}

// Match is a tool's place in a ranking. The score is 0 if the tools were not ranked.
type Match struct {
	Name  string  `json:"name"`
	Score float64 `json:"score"`
}

// Usage counts the work of a request.
type Usage struct {
	PromptTokens int `json:"prompt_tokens"` // read for this request, apart from sinks
	AnswerTokens int `json:"answer_tokens"`
	ReusedTokens int `json:"reused_tokens"` // in sinks that had been read before
	PinnedTokens int `json:"pinned_tokens"` // in sinks that this request had to read
	Passes       int `json:"passes"`        // forward passes over the prompt and the answer
	Guesses      int `json:"guesses"`       // tokens drafted
	WrongGuesses int `json:"wrong_guesses"` // drafted tokens that were thrown away
}

// Timings says where the time of a request went.
type Timings struct {
	Wait    time.Duration // for a free session
	Pin     time.Duration // reading or loading sinks, and embedding tools
	Rank    time.Duration
	Prefill time.Duration // the first pass, with any guesses in it
	Decode  time.Duration // the rest of the answer, and the gates
	Tools   time.Duration // executing calls
}

// Answer is the time of the request apart from waiting, pinning and executing calls.
func (t Timings) Answer() time.Duration { return t.Rank + t.Prefill + t.Decode }

// Explain returns the sentences that say why calls were withheld, or "" if none was.
func (r *Reply) Explain() string {
	var sentences []string
	for _, call := range r.Withheld {
		for _, reason := range call.Reasons {
			if !slices.Contains(sentences, reason.Message) {
				sentences = append(sentences, reason.Message)
			}
		}
	}
	return strings.Join(sentences, " ")
}

// FailedReply returns a reply that marshals as Needle's report of the failure err.
func FailedReply(err error) *Reply { return &Reply{failure: err} }
