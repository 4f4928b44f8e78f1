package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/thimble/thimble"
	"github.com/thimble/thimble/internal/cases"
	"github.com/thimble/thimble/internal/jsonout"
)

// scorecard is what eval prints.
type scorecard struct {
	tally
	Accuracy         float64                            `json:"accuracy"` // percent
	Categories       map[string]*tally                  `json:"categories"`
	CriticalFailures int                                `json:"critical_failures"`
	Delivered        int                                `json:"delivered"`
	WrongDelivered   int                                `json:"wrong_among_delivered"`
	Errors           int                                `json:"errors"`
	Gates            map[thimble.ReasonCode]*gateCounts `json:"gates"`
	MedianMS         float64                            `json:"median_ms"`
	Wrong            []wrongAnswer                      `json:"wrong,omitempty"`

	show       bool
	order      []string // of the categories
	times      []float64
	firstError string
	badLabels  []string
}

type tally struct {
	Right int `json:"right"`
	Cases int `json:"cases"`
}

func (t *tally) mark(right bool) {
	t.Cases++
	if right {
		t.Right++
	}
}

func (t *tally) percent() float64 { return jsonout.Round(100*float64(t.Right)/float64(t.Cases), 1) }

// gateCounts counts cases. A withhold is false when delivering every call would have been right.
type gateCounts struct {
	Withheld int `json:"withheld"`
	False    int `json:"false_withholds"`
}

type wrongAnswer struct {
	Query string       `json:"query"`
	Want  []cases.Call `json:"want"`
	answer
}

func newScorecard(show bool) *scorecard {
	return &scorecard{Categories: map[string]*tally{}, Gates: map[thimble.ReasonCode]*gateCounts{}, show: show}
}

func (s *scorecard) add(c cases.Case, got answer) {
	var calls []cases.Call
	for _, call := range got.Calls {
		calls = append(calls, cases.Call(call))
	}
	right := got.Calls != nil && cases.Right(calls, c.Calls, c.Accept)
	category := cmp.Or(c.Category, "uncategorised")
	if s.Categories[category] == nil {
		s.Categories[category], s.order = &tally{}, append(s.order, category)
	}
	s.Categories[category].mark(right)
	s.mark(right)
	if got.Calls == nil {
		s.Errors++
		s.firstError = cmp.Or(s.firstError, fmt.Sprintf("case %v: %s", c.ID, got.Error))
	} else {
		s.times = append(s.times, got.MS)
	}
	if len(calls) > 0 {
		s.Delivered++
	}
	if !right && len(calls) > 0 {
		s.WrongDelivered++
	}
	if !right && c.Critical {
		s.CriticalFailures++
	}
	if !right && got.badLabel != nil {
		s.badLabels = append(s.badLabels, fmt.Sprintf("case %v: %v", c.ID, got.badLabel))
	}
	if !right && s.show {
		s.Wrong = append(s.Wrong, wrongAnswer{c.Query, c.Calls, got})
	}
	s.addWithholds(c, calls, got.Withheld)
}

func (s *scorecard) addWithholds(c cases.Case, calls []cases.Call, withheld []thimble.Withheld) {
	fired := map[thimble.ReasonCode]bool{}
	for _, call := range withheld {
		calls = append(calls, cases.Call(call.Call))
		for _, reason := range call.Reasons {
			fired[reason.Code] = true
		}
	}
	for code := range fired {
		if s.Gates[code] == nil {
			s.Gates[code] = &gateCounts{}
		}
		s.Gates[code].Withheld++
		if cases.Right(calls, c.Calls, c.Accept) {
			s.Gates[code].False++
		}
	}
}

func (a *app) printScorecard(s *scorecard) error {
	s.Accuracy = s.percent()
	if slices.Sort(s.times); len(s.times) > 0 {
		s.MedianMS = s.times[len(s.times)/2]
	}
	if s.Errors > 0 {
		a.warn(count(s.Errors, "case"), " ended in an error and counted as wrong; the first is ", s.firstError)
	}
	if len(s.badLabels) > 0 {
		a.warn(count(len(s.badLabels), "case"), " answered wrongly may be mislabelled, with calls that the tools do not allow; the first is ", s.badLabels[0])
	}
	if a.json {
		return jsonout.Write(a.stdout, s)
	}
	for _, wrong := range s.Wrong {
		a.printWrong(wrong)
	}
	width := len(slices.MaxFunc(append(s.order, "low_confidence"), func(a, b string) int { return len(a) - len(b) }))
	row := func(name string, t *tally) {
		a.printf("%-*s %9s %6.1f%%", width, name, fmt.Sprintf("%d/%d", t.Right, t.Cases), t.percent())
	}
	for _, category := range s.order {
		row(category, s.Categories[category])
	}
	row("all", &s.tally)
	if len(s.Gates) > 0 {
		a.printf("\n%-*s %9s %7s", width, "gate", "withheld", "falsely")
	}
	for _, code := range slices.Sorted(maps.Keys(s.Gates)) {
		a.printf("%-*s %9d %7d", width, code, s.Gates[code].Withheld, s.Gates[code].False)
	}
	a.printf("\ncritical failures %d; wrong among delivered %d/%d; errors %d; median %.0f ms",
		s.CriticalFailures, s.WrongDelivered, s.Delivered, s.Errors, s.MedianMS)
	return nil
}

func (a *app) printWrong(wrong wrongAnswer) {
	var want, got []string
	for _, call := range wrong.Want {
		want = append(want, formatCall(thimble.Call(call)))
	}
	for _, call := range wrong.Calls {
		got = append(got, formatCall(call))
	}
	for _, call := range wrong.Withheld {
		got = append(got, "withheld "+formatCall(call.Call)+": "+(&thimble.Reply{Withheld: []thimble.Withheld{call}}).Explain())
	}
	const indent = "\n        "
	a.printf("%v: %s\n  want  %s\n  got   %s\n", wrong.ID, wrong.Query,
		cmp.Or(strings.Join(want, indent), "no call"), cmp.Or(wrong.Error, strings.Join(got, indent), "no call"))
}
