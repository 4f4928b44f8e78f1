package gate

import "slices"

// Leftovers counts what a request has and its answer does not use. None of it proves the answer wrong, but each makes that likelier.
type Leftovers struct {
	Numbers int
	Options int // of the called tools' enums
	Words   int // that the called tools' text lacks too
}

// mostWords bounds the words of a request that are compared with each word of a tool.
const mostWords = 128

// Leftover compares an answer with its request.
func Leftover(request Request, calls []Call) (left Leftovers) {
	e := newEvidence(request, calls)
	var about []byte
	for i, call := range calls {
		if slices.ContainsFunc(calls[:i], func(other Call) bool { return other.Name == call.Name }) {
			continue
		}
		about = append(about, " "+spaced(call.Name)+" "+call.Description...)
		for _, p := range call.Parameters.Properties {
			about = append(about, " "+spaced(p.Name)+" "+p.Schema.Description...)
			for _, option := range p.Schema.Enum {
				for _, s := range firstPlaces(e.text.find(readName(option.Text).phrase)) {
					if !e.isUsed(s) && !glue.has(e.text.words[s.from].text) {
						left.Options++
						mark(e.used, s)
					}
				}
			}
		}
	}
	m := e.text.measured()
	for _, c := range m.clocks {
		if c.certain {
			mark(e.used, c.span)
		}
	}
	for _, d := range m.dates {
		mark(e.used, d.span)
	}
	for _, c := range m.counts {
		if !e.isUsed(c.span) {
			left.Numbers++
		}
	}
	tools := read(string(about))
	for i, w := range e.text.words[:min(len(e.text.words), mostWords)] {
		if !e.used[i] && !w.isNumeral() && !glue.has(w.text) && unitOf(w.text) == nil && !tools.echoes(w) {
			left.Words++
		}
	}
	return left
}
