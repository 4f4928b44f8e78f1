package gate

import (
	"slices"
	"strings"
	"unicode"

	"github.com/thimble/thimble/internal/schema"
)

// freeText checks a string that is not one of a list, and restores its spelling.
func (r *review) freeText(f field, v schema.Value) (schema.Value, finding) {
	value := read(v.Text)
	if len(value.words) == 0 {
		switch mark := strings.TrimSpace(v.Text); {
		case v.Text != "" && strings.Contains(r.request.Text, mark):
			return v, said
		case mark != "":
			return v, finding{heard: r.hasSpareWords(f)} // a sign that was said as a word
		case f.isDefault(v):
			return v, unremarked
		}
		return v, finding{faults: []Reason{notAllowed(schema.Missing(f.path))}}
	}
	if r.isPlaceholder(f, value) {
		return v, finding{faults: []Reason{notAllowed(schema.Missing(f.path))}}
	}
	if r.text.cuts(value) {
		return v, r.saidOtherwise(f, schema.Value{})
	}
	if restored := schema.Text(r.asSaid(f, value)); restored.Text != v.Text && f.schema.Allows(restored) {
		r.repaired = append(r.repaired, f.path)
		return restored, said
	}
	if r.anywhere(func(p *passage) bool { return p.has(value.phrase) }) {
		return v, said
	}
	rest, ok := r.withoutTimes(value)
	if !ok {
		if m := r.text.measured(); len(value.measured().dates) > 0 && (len(m.dates) > 0 || r.text.speaksOfDays()) ||
			len(value.measured().dates) == 0 && slices.ContainsFunc(m.clocks, func(c clock) bool { return !r.isUsed(c.span) }) {
			return v, r.saidOtherwise(f, schema.Value{})
		}
		return v, r.fallback(f, v)
	}
	if r.anywhere(func(p *passage) bool { return p.hasMeaning(value.phrase) }) || r.isCode(value) {
		return v, said
	}
	heard, enough := r.hearWords(value, rest)
	if enough {
		return v, said
	}
	if _, m := r.rival(kindOf(readName(v.Text).phrase)); m != nil || heard && !f.isDefault(v) || f.optional && f.isNamed(" room ") && r.namesSomePlace() {
		return v, r.saidOtherwise(f, schema.Value{})
	}
	if !f.optional && !f.isNamed(things) && f.isSuggested(value) && r.hasSpareWords(f) && r.mayInfer() {
		return v, said
	}
	return v, r.fallback(f, v)
}

// isPlaceholder reports whether a value only stands for one, as "someone" does, or "my policy" for a policy_number.
func (r *review) isPlaceholder(f field, value *passage) bool {
	if value.source != strings.ToLower(value.source) || f.isSuggested(value) {
		return false
	}
	if len(value.words) == 1 {
		return value.is(0, " someone somebody something somewhere ")
	}
	return len(value.words) == 2 && value.is(0, " a an my our the some ") && readName(f.name).has(value.words[1].phrase()) &&
		f.isNamed(" number id code name path address ")
}

// isIdentifier reports whether a value is an address, a path or a code, in which every character counts.
func (p *passage) isIdentifier() bool {
	return !strings.Contains(p.source, " ") && strings.ContainsAny(p.source, "@/.0123456789")
}

// cuts reports whether an identifier occurs only as a piece of a longer one, as ann@site.org does in jo.ann@site.org.
func (p *passage) cuts(value *passage) bool {
	hasLetters := slices.ContainsFunc(value.words, func(w word) bool { return !w.isNumeral() })
	if !value.isIdentifier() || len(value.words) < 2 || !hasLetters || len(value.words) == 2 && value.words[0].isNumeral() {
		return false
	}
	attaches := func(i int) bool {
		return i > 0 && i < len(p.words) && len(p.words[i].gap) <= 1 && strings.Contains(".-_@", p.words[i].gap) && p.source[p.words[i].start] < unicode.MaxASCII &&
			p.source[p.words[i-1].start] < unicode.MaxASCII
	}
	found := false
	for s := range p.find(value.phrase) {
		if found = true; !attaches(s.from) && !attaches(s.to) {
			return false
		}
	}
	return found
}

// isSuggested reports whether the description lists the value as one of its choices, rather than as an example.
func (f field) isSuggested(value *passage) bool {
	description := read(f.description)
	return description.has(value.phrase) && description.hasAny(" or ") && !description.hasAny(" g eg example like such ")
}

// asSaid returns a copied string as the request spells it, where they differ in case, accents or one slip.
func (r *review) asSaid(f field, value *passage) string {
	text, n := r.text, len(value.words)
	whole := value.slice(span{0, n})
	isCode := len(whole) <= 5 && whole == strings.ToUpper(whole)
	if isCode || strings.Contains(text.source, whole) || strings.Contains(f.description, whole) {
		return value.source
	}
	best := ""
	for from := 0; from+n <= len(text.words); from++ {
		slips := 0
		for i := 0; i < n && slips < 2; i++ {
			switch got, want := value.words[i], text.words[from+i]; {
			case i > 0 && got.gap != want.gap:
				slips = 2
			case got.text == want.text:
			case mistyped(got.text, want.text) && got.stem != want.stem && !strings.HasPrefix(want.text, got.text) && !strings.HasPrefix(got.text, want.text):
				slips++
			default:
				slips = 2
			}
		}
		if slips == 0 || slips == 1 && best == "" && !r.isUsed(span{from, from + n}) {
			best = text.slice(span{from, from + n})
			// A capital that only starts a sentence is not part of the value.
			if starts := from == 0 || strings.ContainsAny(text.words[from].gap, ".!?"); starts && best[1:] == whole[1:] {
				best = whole
			}
		}
		if slips == 0 {
			break
		}
	}
	if best == "" {
		return value.source
	}
	return value.source[:value.words[0].start] + best + value.source[value.words[n-1].end:]
}

// withoutTimes checks the dates and times of day in a value, and returns its other words.
func (r *review) withoutTimes(value *passage) (rest []word, ok bool) {
	m := value.measured()
	checked := make([]bool, len(value.words))
	clocks := slices.DeleteFunc(slices.Clone(m.clocks), func(c clock) bool { return !c.certain })
	for _, d := range m.dates {
		if d.day == 0 || checked[d.from] {
			continue
		}
		todays := r.todays()
		// One reading of 3/4 is enough. A time without a day is the next such time.
		if !slices.ContainsFunc(m.dates, func(reading date) bool {
			return reading.span == d.span && (r.anywhere(func(p *passage) bool { return p.saysDate(reading, todays) }) ||
				len(clocks) > 0 && r.isNextDay(reading, todays) || r.isWorkedOut(reading))
		}) {
			return nil, false
		}
		mark(checked, d.span)
	}
	for i, c := range clocks {
		isOffset := i > 0 && c.from <= clocks[i-1].to+1 && strings.ContainsAny(value.words[c.from].gap, "+-") && len(m.dates) > 0 ||
			i > 0 && value.words[c.from].gap == "+"
		isDayEdge := len(m.dates) > 0 && (c.minute == 0 || c.minute == minutesPerDay-1)
		if !isOffset && !isDayEdge && !r.anywhere(func(p *passage) bool { return p.saysClock(c, r.request.Now) }) {
			return nil, false
		}
		mark(checked, c.span)
	}
	for i, w := range value.words {
		if !checked[i] && (len(clocks) == 0 || !value.is(i, " t z utc 000 ")) {
			rest = append(rest, w)
		}
	}
	return rest, true
}

func (r *review) isNextDay(d date, todays []date) bool {
	if len(r.text.measured().dates) > 0 || r.text.speaksOfDays() {
		return false
	}
	return len(todays) == 0 || slices.ContainsFunc(todays, func(today date) bool {
		days := d.daysAfter(today)
		return days == 0 || days == 1
	})
}

// isCode reports whether a value may be the code of a name in the request, as LAX is of Los Angeles.
func (r *review) isCode(value *passage) bool {
	code := value.source
	if len(value.words) != 1 || len(code) < 2 || len(code) > 5 || code != strings.ToUpper(code) || value.words[0].isNumeral() {
		return false
	}
	if kindOf(value.phrase) == "currency" {
		return strings.ContainsAny(r.request.Text, map[string]string{"usd": "$", "eur": "€", "gbp": "£", "jpy": "¥", "inr": "₹"}[value.letters]) ||
			r.text.abbreviates(value.letters[:2])
	}
	for i, w := range r.text.words {
		if i > 0 && r.text.source[w.start] == code[0] && !r.used[i] && !glue.has(w.text) && unicode.IsUpper(rune(code[0])) {
			return true
		}
	}
	return r.text.abbreviates(value.letters)
}

// hearWords reports whether any of a value's words was said, and whether enough were: all of its numbers,
// all of an address or an identifier, and most of any other text up to its first comma, after which a country may be added.
func (r *review) hearWords(value *passage, words []word) (some, enough bool) {
	isAddress := value.isIdentifier()
	isDuration := strings.HasPrefix(value.source, "P") && !strings.Contains(value.source, " ") && value.source == strings.ToUpper(value.source)
	heard, unheard, added := 0, 0, false
	for _, w := range words {
		added = added || w.start > 0 && strings.HasPrefix(w.gap, ", ") && len(words) <= 5
		if !w.isNumeral() && ((glue.has(w.text) && len(words) > 1 || len(w.text) == 1 && len(words) > 1) && !isAddress ||
			isDuration && len(w.text) <= 2 || isAddress && wordList(" http https www ").has(w.text)) {
			continue
		}
		switch {
		case w.isNumeral() && !r.anywhere(func(p *passage) bool { return p.saysNumeral(w) || parseFloat(w.text) == 0 }):
			return heard > 0, false
		case w.isNumeral() || r.anywhere(func(p *passage) bool {
			return p.hasMeaning(w.phrase()) || !isAddress && (p.echoes(w) || p.abbreviates(w.text))
		}):
			heard++
		case isAddress:
			return heard > 0, false
		case !added:
			unheard++
		}
	}
	if len(value.words) > 1 && slices.ContainsFunc(r.text.words, func(w word) bool {
		return len(w.text) >= len(value.words)-1 && r.text.source[w.start:w.end] == strings.ToUpper(w.text) && value.abbreviates(w.text)
	}) {
		return true, true
	}
	return heard > 0, heard > unheard || len(words) < len(value.words) && unheard == 0 || heard >= 2 && heard == unheard
}
