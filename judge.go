package thimble

import (
	"slices"
	"time"

	"github.com/thimble/thimble/internal/dialect"
	"github.com/thimble/thimble/internal/gate"
	"github.com/thimble/thimble/internal/schema"
)

// judge sorts the model's calls into those delivered and those withheld.
// A triggered tool is held to no threshold but its own.
func (q *query) judge(reply *Reply, said *dialect.Said, triggered bool) {
	calls := said.Calls
	request := q.evidence()
	written := make([]gate.Call, len(calls))
	for i, call := range calls {
		tool := call.Tool.Source
		threshold, own := tool.Threshold()
		if !own && !triggered {
			threshold = q.threshold
		}
		written[i] = gate.Call{
			Name: tool.Name(), Description: tool.Description(), Parameters: schema.Of(tool), ReadOnly: tool.IsReadOnly(),
			Arguments: call.Arguments, Violations: call.Violations, Threshold: threshold,
		}
	}
	if len(calls) > 0 && said.Odds.Tokens > 0 {
		var left gate.Leftovers
		if !q.extract { // a document is bound to say more than its record
			left = gate.Leftover(request, written)
		}
		reply.Signals = signalsOf(said.Odds, left)
		if weights := q.model.info.Calibration; weights != nil {
			reply.Confidence = calibrated(weights, reply.Signals)
		}
	}
	for i := range written {
		written[i].Confidence = reply.Confidence
	}
	result := gate.Check(request, written)
	reply.Ungrounded, reply.Negated = result.Ungrounded, result.Negated
	this := q.last()
	for _, verdict := range result.Verdicts {
		call := Call{written[verdict.Index].Name, verdict.Arguments.Append(nil)}
		this.called = append(this.called, call.Name)
		withheld := Withheld{Call: call}
		for _, reason := range verdict.Reasons {
			withheld.Reasons = append(withheld.Reasons, Reason{ReasonCode(reason.Code), reason.Field, reason.Keyword, reason.Message})
		}
		if withheld.Reasons == nil && q.repeats(call, calls[verdict.Index].Tool.Source) {
			withheld.Reasons = []Reason{{Code: ReasonRepeated, Message: "I have already done that."}}
		}
		if withheld.Reasons != nil {
			reply.Withheld = append(reply.Withheld, withheld)
			continue
		}
		reply.Calls, this.delivered = append(reply.Calls, call), append(this.delivered, Call{call.Name, slices.Clone(call.Arguments)})
	}
}

// evidence returns what a value may come from.
func (q *query) evidence() gate.Request {
	return gate.Request{Text: q.request, Context: q.context(), Now: q.now, Extract: q.extract}
}

// context returns what the model saw besides the request, and so may have taken a value from.
// The automatic date is left out, so that its digits vouch for no number.
func (q *query) context() []string {
	if !q.model.dialect.Traits().Context {
		return nil
	}
	texts := []string{q.Line(time.Time{})}
	for _, t := range q.turns {
		if t.Request != q.request {
			texts = append(texts, t.Request+t.Results)
		}
		texts = append(texts, t.arguments())
	}
	return texts
}
