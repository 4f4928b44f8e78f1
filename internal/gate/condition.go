package gate

import "strings"

// awaitsCondition reports whether the request is an order that opens with a condition, as "if it rains, close the window"
// is, and the call neither takes that condition in nor only reads.
func (r *review) awaitsCondition() bool {
	p := r.text
	if r.call.ReadOnly || !p.is(0, " if unless ") || p.is(1, " i im id we you youre youd youve possible so not ") ||
		strings.Contains(p.source, "?") || r.about.hasAny(" if when whenever rule trigger condition automation ") {
		return false
	}
	for i := 1; i < len(p.words); i++ {
		if strings.Contains(p.words[i].gap, ",") || p.is(i, " then ") {
			return true
		}
		if r.copied[i] || p.words[i].isNumeral() && r.used[i] || p.is(i, " already possible ok okay alright trouble bother ") {
			break
		}
	}
	return false
}
