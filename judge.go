package thimble

import (
	"time"

	"github.com/thimble/thimble/internal/dialect"
	"github.com/thimble/thimble/internal/gate"
	"github.com/thimble/thimble/internal/schema"
)

// judge sorts the model's calls into those delivered and those withheld.
// A triggered tool is held to no threshold but its own.
func (q *query) judge(reply *Reply, calls []dialect.Call, triggered bool) {
	request := gate.Request{Text: q.request, Context: q.context(), Now: q.now, Extract: q.extract}
	written := make([]gate.Call, len(calls))
	for i, call := range calls {
		tool := call.Tool.Source
		threshold, own := tool.Threshold()
		if !own && !triggered {
			threshold = q.threshold
		}
		written[i] = gate.Call{
			Name: tool.Name(), Description: tool.Description(), Parameters: schema.Of(tool),
			Arguments: call.Arguments, Violations: call.Violations, Confidence: reply.Confidence, Threshold: threshold,
		}
	}
	result := gate.Check(request, written)
	reply.Ungrounded, reply.Negated = result.Ungrounded, result.Negated
	this := q.last()
	for _, verdict := range result.Verdicts {
		call := Call{written[verdict.Index].Name, verdict.Arguments.Append(nil)}
		this.called = append(this.called, call.Name)
		if len(verdict.Reasons) == 0 {
			reply.Calls = append(reply.Calls, call)
			this.delivered = append(this.delivered, string(call.Arguments))
			continue
		}
		withheld := Withheld{Call: call}
		for _, reason := range verdict.Reasons {
			withheld.Reasons = append(withheld.Reasons, Reason{ReasonCode(reason.Code), reason.Field, reason.Keyword, reason.Message})
		}
		reply.Withheld = append(reply.Withheld, withheld)
	}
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
		texts = append(texts, t.delivered...)
	}
	return texts
}

// sameCall ignores the order of keys and the spelling of numbers.
func sameCall(a, b Call) bool {
	first, err1 := schema.ParseJSON(a.Arguments)
	second, err2 := schema.ParseJSON(b.Arguments)
	return a.Name == b.Name && err1 == nil && err2 == nil && first.Equal(second)
}
