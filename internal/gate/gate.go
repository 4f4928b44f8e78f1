// Package gate decides whether a decoded call is delivered. It is the same for every model.
//
// [Check] repairs what is safe to repair, and withholds a call that lacks a value, breaks its schema, holds a value
// that nobody said, does what the request says not to, waits on a condition, or is too unsure. It never changes a value
// into another one. The words that it knows are English.
package gate

import (
	"slices"
	"time"

	"github.com/thimble/thimble/internal/schema"
)

// Code names the gate that withheld a call.
type Code string

// The gates.
const (
	Missing       Code = "missing"
	NotAllowed    Code = "not_allowed"
	Ungrounded    Code = "ungrounded"
	Negation      Code = "negated"
	Conditional   Code = "conditional"
	LowConfidence Code = "low_confidence"
)

// Reason says why a call is withheld.
type Reason struct {
	Code    Code
	Field   string // the path of the argument at fault, if one is
	Keyword string // the constraint that was broken, if one was
	Message string // a sentence that a device can speak
}

// Request is everything that a value may come from.
type Request struct {
	// Text is the user's latest request, also in the steps that follow tool results.
	Text string
	// Context is earlier requests, the arguments of earlier calls, tool results, system text and facts.
	Context []string
	// Now is what relative dates count from. If it is zero, a date needs only some word about time.
	Now time.Time
	// Extract says that Text is a document, not an order, so nothing in it forbids a call.
	Extract bool
}

// Call is a call as the model wrote it, under the names that its tool declares.
type Call struct {
	Name        string
	Description string
	Parameters  *schema.Schema
	ReadOnly    bool
	Arguments   schema.Value // an object; a required value may be null
	// Violations are those that decoding found. Check validates the arguments too, and reports each fault once.
	Violations []schema.Violation
	Confidence float64
	Threshold  float64
}

// Verdict is the decision on one call.
type Verdict struct {
	Index     int          // of the call
	Arguments schema.Value // after repairs
	Reasons   []Reason     // none if the call is delivered
}

// Result is the decision on an answer.
type Result struct {
	// Verdicts are in the order of the calls. A call that merely repeats an earlier one has none.
	Verdicts []Verdict
	// Ungrounded names, as tool.field, the values that nobody said, whether they were dropped or withheld.
	Ungrounded []string
	// Negated is true when the request forbids something, be it one of the calls or not.
	Negated bool
}

// Check decides on the calls of one answer. For a given answer, its time is linear in the request.
func Check(request Request, calls []Call) Result {
	e := newEvidence(request, calls)
	var bans []ban
	if !request.Extract {
		bans = e.text.readBans(e.copied)
	}
	result := Result{Negated: len(bans) > 0}
	for i, call := range calls {
		r := newReview(e, call)
		arguments, reasons := r.arguments()
		if r.isForbidden(arguments, bans) {
			reasons = []Reason{negated()}
		} else if !request.Extract && r.awaitsCondition() {
			reasons = []Reason{conditional()}
		}
		if !(call.Confidence >= call.Threshold) {
			reasons = append(reasons, unsure())
		}
		for _, path := range r.unsaid {
			if name := call.Name + "." + path; !slices.Contains(result.Ungrounded, name) {
				result.Ungrounded = append(result.Ungrounded, name)
			}
		}
		repeats := slices.ContainsFunc(result.Verdicts, func(v Verdict) bool {
			return calls[v.Index].Name == call.Name && v.Arguments.Equal(arguments)
		})
		if !repeats || e.text.hasAny(" twice thrice times again another ") {
			result.Verdicts = append(result.Verdicts, Verdict{i, arguments, reasons})
		}
	}
	return result
}

// Negated reports whether a request forbids something outside quotation marks.
func Negated(request string) bool {
	text := read(request)
	return len(text.readBans(text.quoted())) > 0
}
