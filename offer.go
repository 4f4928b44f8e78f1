package thimble

import (
	"context"
	"slices"
	"time"

	"github.com/thimble/thimble/internal/dialect"
	"github.com/thimble/thimble/internal/gate"
)

// offer is the tools that the model sees for a request and the results that follow it.
type offer struct {
	Ranking
	set   *toolset
	shown []*dialect.Tool // in the order of declaration
}

// demanded returns the tools of which one must be called, by tool choice or by their triggers.
func (q *query) demanded() (demanded []*dialect.Tool, triggered bool, err error) {
	if name := q.choice.name; q.choice.named {
		tool := q.set.find(name)
		if tool == nil {
			return nil, false, badInput(CodeInvalidOption, "the tool choice names %q, and there is no such tool", name)
		}
		return []*dialect.Tool{tool}, false, nil
	}
	if q.choice.required && len(q.set.list) == 0 {
		return nil, false, badInput(CodeInvalidOption, "the tool choice requires a call, and there are no tools")
	}
	if q.last().Results != "" {
		return nil, false, nil
	}
	for _, tool := range q.set.spelled {
		if tool.Source.Triggered(q.request) {
			demanded = append(demanded, tool)
		}
	}
	if len(demanded) == 0 || gate.Negated(q.request) {
		return nil, false, nil
	}
	if len(demanded) > MaxOffered {
		return nil, false, badInput(CodeInvalidTool, "the request triggers %d tools; the limit is %d", len(demanded), MaxOffered)
	}
	return demanded, true, nil
}

// makeOffer picks the tools to show, which include those demanded.
func (q *query) makeOffer(ctx context.Context, demanded []*dialect.Tool, timings *Timings) (*offer, error) {
	o := &offer{set: q.set}
	switch {
	case len(demanded) > 0 && q.model.dialect.Traits().Modular:
		o.shown = demanded
	case len(q.set.list) <= q.shortlist:
		o.shown = q.set.spelled
	case q.last().Results != "" && len(demanded) == 0 && q.offer != nil && q.offer.set == q.set:
		return q.offer, nil
	default:
		return o, q.shortlistInto(ctx, o, demanded, timings)
	}
	for _, tool := range o.shown {
		o.Matches = append(o.Matches, Match{Name: tool.Source.Name()})
	}
	return o, nil
}

func (q *query) shortlistInto(ctx context.Context, o *offer, demanded []*dialect.Tool, timings *Timings) error {
	began := time.Now()
	index, err := q.set.ranker(ctx, q.model)
	if err != nil {
		return err
	}
	timings.Pin += lap(&began)
	ranking, err := rank(ctx, index, q.request, q.shortlist, q.recentTools())
	if err != nil {
		return err
	}
	timings.Rank += lap(&began)
	o.Ranking = *ranking
	for _, tool := range demanded {
		if name := tool.Source.Name(); !slices.ContainsFunc(o.Matches, func(m Match) bool { return m.Name == name }) {
			o.Matches = append(o.Matches, Match{Name: name})
		}
	}
	places := make([]int, len(o.Matches))
	for i, match := range o.Matches {
		places[i] = q.set.place[match.Name]
	}
	slices.Sort(places)
	for _, i := range places {
		o.shown = append(o.shown, q.set.spelled[i])
	}
	return nil
}

// recentTools names the tools of the latest calls, delivered or not, which a follow-up may refer to.
func (q *query) recentTools() []string {
	var names []string
	for _, t := range slices.Backward(q.turns) {
		for _, name := range slices.Backward(t.called) {
			if q.set.find(name) != nil && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		if len(names) > 0 && t.Results == "" {
			break
		}
	}
	return names
}

// lap returns the time since began, and moves began to now.
func lap(began *time.Time) time.Duration {
	before := *began
	*began = time.Now()
	return began.Sub(before)
}
