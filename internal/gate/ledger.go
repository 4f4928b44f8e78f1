package gate

import (
	"iter"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/thimble/thimble/internal/decode"
	"github.com/thimble/thimble/internal/schema"
)

// mostPlaces bounds the places of one value that are looked at.
const mostPlaces = 16

// Ledger keeps track of which words of a request an answer has taken, while it is written. It is a [decode.Evidence].
type Ledger struct {
	*evidence
	lower, context string // in lower case, the first at the request's offsets
	taker          []int  // for each word, the latest call that took it, counting from 1
	sentence       []int  // for each word
	call           int
	from, to       int // the sentences that this call has taken words of, or that it is likely to
	last           int // the word after the furthest taken
	options        map[string][]span
	judged         []span // the places of the value that was last judged
	pointed        *schema.Schema
	pointsAt       []string // see pointers
}

// NewLedger reads a request.
func NewLedger(request Request) *Ledger {
	l := &Ledger{evidence: newEvidence(request, nil), lower: decode.Fold(request.Text), call: 1, from: -1, options: map[string][]span{}}
	l.context = decode.Fold(strings.Join(request.Context, "\n"))
	l.taker, l.sentence = make([]int, len(l.used)), make([]int, len(l.used))
	for i := 1; i < len(l.sentence); i++ {
		gap := l.text.words[i].gap
		if l.sentence[i] = l.sentence[i-1]; strings.ContainsAny(gap, ".?!;") && strings.Contains(gap, " ") || l.text.is(i, " then also ") {
			l.sentence[i]++
		}
	}
	return l
}

func (l *Ledger) supportOf(s span) decode.Support {
	switch takers := l.taker[s.from:s.to]; {
	case slices.Contains(takers, l.call):
		return decode.UsedByThis
	case len(takers) > 0 && slices.Max(takers) > 0:
		return decode.UsedEarlier
	case l.from < 0 || len(takers) == 0 || l.from <= l.sentence[s.from] && l.sentence[s.from] <= l.to:
		return decode.Near
	}
	return decode.Far
}

// best returns the first of the best supported places.
func (l *Ledger) best(places []span) (at span, support decode.Support) {
	for _, s := range places {
		if own := l.supportOf(s); own > support {
			at, support = s, own
		}
	}
	return at, support
}

func firstPlaces(places iter.Seq[span]) (found []span) {
	for s := range places {
		if found = append(found, s); len(found) == mostPlaces {
			break
		}
	}
	return found
}

// textPlaces returns where the request has a text from the start of a word, and if it has ended, to the end of one.
func (l *Ledger) textPlaces(value string, ended bool) (places []span) {
	words := l.text.words
	for at := 0; len(places) < mostPlaces && value != ""; {
		i := strings.Index(l.lower[at:], value)
		if i < 0 {
			break
		}
		start, end := at+i, at+i+len(value)
		from := sort.Search(len(words), func(w int) bool { return words[w].end > start })
		to := max(from, sort.Search(len(words), func(w int) bool { return words[w].start >= end }))
		if from == to || words[from].start >= start && (!ended || words[to-1].end <= end) {
			places = append(places, span{from, to})
		}
		at = end
	}
	return places
}

// Text implements [decode.Evidence].
func (l *Ledger) Text(value string, ended bool) decode.Support {
	value = decode.Fold(value)
	l.judged = l.textPlaces(value, ended)
	_, support := l.best(l.judged)
	if support == decode.Unsaid && strings.Contains(l.context, value) {
		return decode.InContext
	}
	return support
}

// readings yields the numbers that each quantity of the request may be, as a field's value.
func (l *Ledger) readings(key string, s *schema.Schema) iter.Seq2[quantity, string] {
	units := field{name: key, description: s.Description}.units()
	about := decode.Fold(s.Description)
	asFraction := strings.Contains(about, "decimal") || strings.Contains(about, "fraction") || s.Maximum != nil && parseFloat(s.Maximum.Text) == 1
	inThousands := strings.Contains(about, "thousand") || strings.Contains(about, "illion")
	return func(yield func(quantity, string) bool) {
		scaled := -1
		for _, q := range l.text.measured().quantities {
			if l.isScaled(q) {
				scaled = q.from
			} else if q.from == scaled && (q.unit == nil || q.unit == unitOf("dollar")) && !inThousands {
				continue // the 60 of "60k", but not the 10 of "10m"
			}
			values, free := q.conversions(units)
			if free {
				values = []float64{q.value}
			}
			switch isShare := q.unit != nil && q.unit.dimension == share; {
			case isShare && asFraction:
				values = []float64{q.value / 100}
			case isShare && !hasDimension(units, q.unit):
				values = append(values, q.value/100)
			}
			for _, value := range values {
				if !yield(q, strconv.FormatFloat(math.Round(value*1e9)/1e9, 'f', -1, 64)) {
					return
				}
			}
		}
	}
}

// isScaled reports whether a quantity is the large reading of "60k".
func (l *Ledger) isScaled(q quantity) bool {
	return q.implied && q.to > q.from+1 && l.text.is(q.to-1, " k m b bn ")
}

// numberPlaces returns the quantities that a number of a field may stand for, or start to.
func (l *Ledger) numberPlaces(key string, s *schema.Schema, value string, ended bool) (places []span) {
	for q, digits := range l.readings(key, s) {
		if (digits == value || !ended && strings.HasPrefix(digits, value)) && (!q.implied || value != "") && len(places) < 4*mostPlaces {
			places = append(places, q.span)
		}
	}
	return places
}

// Numbers implements [decode.Evidence].
func (l *Ledger) Numbers(parameters *schema.Schema, key string, s *schema.Schema) (found []decode.Reading) {
	for q, digits := range l.readings(key, s) {
		if q.implied && !l.isScaled(q) || q.whole.to > 0 {
			continue
		}
		l.judged = append(l.judged[:0], q.span)
		if found = append(found, decode.Reading{Digits: digits, Support: l.supportOf(q.span), Label: l.Label(parameters, key)}); len(found) == 4*mostPlaces {
			break
		}
	}
	return found
}

// Number implements [decode.Evidence].
func (l *Ledger) Number(key string, s *schema.Schema, value string, ended bool) decode.Support {
	l.judged = l.numberPlaces(key, s, value, ended)
	_, support := l.best(l.judged)
	if support == decode.Unsaid && value != "" && strings.Contains(l.context, ":"+value) {
		return decode.InContext
	}
	return support
}

func (l *Ledger) optionPlaces(option string) []span {
	places, known := l.options[option]
	if !known {
		places = firstPlaces(l.text.findMeaning(readName(option).phrase))
		l.options[option] = places
	}
	return places
}

// Option implements [decode.Evidence].
func (l *Ledger) Option(option string) decode.Support {
	_, support := l.best(l.optionPlaces(option))
	if support == decode.Unsaid && len(option) > 2 && strings.Contains(l.context, decode.Fold(option)) {
		return decode.InContext
	}
	return support
}

// Named implements [decode.Evidence].
func (l *Ledger) Named(key string) (support decode.Support) {
	for _, w := range readName(key).words {
		for i, said := range l.text.words[:min(len(l.text.words), mostWords)] {
			if !glue.has(w.text) && w.resembles(said) {
				support = max(support, l.supportOf(span{i, i + 1}))
			}
		}
	}
	return support
}

// Take implements [decode.Evidence].
func (l *Ledger) Take(key string, s *schema.Schema, value string) decode.Support {
	var places []span
	switch text, quoted := strings.CutPrefix(value, `"`); {
	case !quoted:
		places = l.numberPlaces(key, s, value, true)
	case s.Enum != nil:
		places = l.optionPlaces(strings.TrimSuffix(text, `"`))
	default:
		places = l.textPlaces(decode.Fold(strings.TrimSuffix(text, `"`)), true)
		if places == nil {
			places = l.timePlaces(read(text).measured())
		}
	}
	at, support := l.best(places)
	if at.to == at.from {
		return support
	}
	for i := at.from; i < at.to; i++ {
		l.taker[i] = l.call
	}
	if support >= decode.Far {
		if l.from < 0 || l.sentence[at.from] < l.from {
			l.from = l.sentence[at.from]
		}
		l.to, l.last = max(l.to, l.sentence[at.to-1]), max(l.last, at.to)
	}
	return support
}

// timePlaces returns where the request gives a time of day or a date that a value has in figures.
func (l *Ledger) timePlaces(value *measures) (places []span) {
	m := l.text.measured()
	for _, c := range m.clocks {
		if slices.ContainsFunc(value.clocks, func(wanted clock) bool { return wanted.certain && c.is(wanted.minute) }) {
			places = append(places, c.span)
		}
	}
	for _, d := range m.dates {
		if len(value.dates) > 0 && d.month == value.dates[0].month && d.day == value.dates[0].day {
			places = append(places, d.span)
		}
	}
	return places
}

// NextCall implements [decode.Evidence].
func (l *Ledger) NextCall() { l.call, l.from, l.to = l.call+1, -1, 0 }

// Rest implements [decode.Evidence]. A joining word with a few free words after it is Near, and with one, Far.
func (l *Ledger) Rest() (number, request decode.Support) {
	for _, c := range l.text.measured().counts {
		if support := l.supportOf(c.span); support >= decode.Far {
			number = max(number, support)
		}
	}
	joined, free := false, 0
	for i := l.last; i < len(l.text.words); i++ {
		if l.text.is(i, " and then also plus ") || i > 0 && (l.sentence[i] > l.sentence[i-1] || strings.Contains(l.text.words[i].gap, ",")) {
			joined = true
		}
		if joined && !glue.has(l.text.words[i].text) {
			free++
		}
	}
	return number, []decode.Support{decode.Unsaid, decode.UsedEarlier, decode.UsedEarlier, decode.Far, decode.Far, decode.Near}[min(free, 5)]
}

// IsFree implements [decode.Evidence].
func (l *Ledger) IsFree(offset int) bool {
	i := sort.Search(len(l.taker), func(w int) bool { return l.text.words[w].end > offset })
	return l.call == 1 || i >= l.last
}
