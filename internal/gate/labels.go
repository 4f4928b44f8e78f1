package gate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/thimble/thimble/internal/decode"
	"github.com/thimble/thimble/internal/schema"
)

// pointers returns, for each word of the request, the one property whose name or else description has it, or "".
func (l *Ledger) pointers(parameters *schema.Schema) []string {
	if l.pointed == parameters {
		return l.pointsAt
	}
	words := l.text.words[:min(len(l.text.words), mostWords)]
	l.pointed, l.pointsAt = parameters, make([]string, len(words))
	strength := make([]int, len(words))
	for _, p := range parameters.Properties {
		name, description := readName(p.Name), read(p.Schema.Description)
		for i, w := range words {
			own := 0
			if !w.isNumeral() && slices.ContainsFunc(name.words, w.resembles) {
				own = 2
			} else if !w.isNumeral() && !glue.has(w.text) && description.has(w.phrase()) {
				own = 1
			}
			if own > strength[i] {
				l.pointsAt[i], strength[i] = p.Name, own
			} else if own == strength[i] {
				l.pointsAt[i] = ""
			}
		}
	}
	return l.pointsAt
}

// labelOfPlace returns the property that the words around a value point at: "a radius of 5", "5 guests".
func (l *Ledger) labelOfPlace(s span, pointers []string) string {
	const before, after = 3, 2
	look := func(from, step, count int) string {
		for i := from; count > 0 && i >= 0 && i < len(pointers); i, count = i+step, count-1 {
			if l.text.words[i].isNumeral() || strings.ContainsAny(l.text.at(i+(1-step)/2).gap, ",.;") || l.text.is(i, " and ") {
				break
			}
			if pointers[i] != "" {
				return pointers[i]
			}
		}
		return ""
	}
	if label := look(s.from-1, -1, before); label != "" {
		return label
	}
	if s.to > s.from+1 && s.to <= len(pointers) && pointers[s.to-1] != "" { // its unit
		return pointers[s.to-1]
	}
	return look(s.to, 1, after)
}

// Label implements [decode.Evidence].
func (l *Ledger) Label(parameters *schema.Schema, key string) decode.Support {
	best := decode.Unsaid
	for _, s := range l.judged {
		pointers := l.pointers(parameters)
		switch label := l.labelOfPlace(s, pointers); {
		case l.supportOf(s) == decode.UsedByThis:
		case s.to > s.from && s.to <= len(pointers) && !l.text.words[s.from].isNumeral() && slices.ContainsFunc(readName(key).words, l.text.words[s.to-1].resembles):
			best = max(best, decode.UsedByThis)
		case label == "":
			best = max(best, decode.UsedEarlier)
		case label != key:
			best = max(best, decode.InContext)
		default:
			best = max(best, decode.Far, l.supportOf(s))
		}
	}
	return best
}

// Figure implements [decode.Evidence].
func (l *Ledger) Figure(value string) decode.Support {
	day, clock, both := strings.Cut(strings.Replace(value, " ", "T", 1), "T")
	m := l.text.measured()
	l.judged = l.judged[:0]
	if !both {
		for _, d := range m.dates {
			if d.year > 0 && strings.HasPrefix(fmt.Sprintf("%d-%02d-%02d", d.year, d.month, d.day), day) {
				l.judged = append(l.judged, d.span)
			}
		}
		clock = day
	}
	clock = clock[:min(len(clock), len("15:04"))]
	for _, c := range m.clocks {
		for _, minute := range [...]int{c.minute, (c.minute + minutesPerDay/2) % minutesPerDay} {
			if (c.certain || l.text.is(c.from-1, " at ")) && c.is(minute) && strings.HasPrefix(clockFigures(minute), clock) {
				l.judged = append(l.judged, c.span)
			}
		}
	}
	_, support := l.best(l.judged)
	if support == decode.Unsaid && (strings.Contains(l.context, " "+clock) || strings.Contains(l.context, `"`+decode.Fold(value))) {
		return decode.InContext
	}
	return support
}
