package gate

import (
	"slices"
	"strings"

	"github.com/thimble/thimble/internal/schema"
)

// ban is a stretch of a request that says what not to do.
type ban struct {
	span
	kind banKind
}

type banKind uint8

const (
	order     banKind = iota // "don't lock the door"
	dislike                  // "I don't want the radio on", which a call that stops it obeys
	contrast                 // "instead of the hall", which forbids only if the request offers something else
	exception                // "except the kitchen"
)

// quoted marks the words between quotation marks.
func (p *passage) quoted() []bool {
	marks, inside := make([]bool, len(p.words)), false
	for i, w := range p.words {
		if strings.Count(w.gap, `"`)%2 == 1 || strings.ContainsAny(w.gap, "“”") {
			inside = i > 0 && !inside && !strings.Contains(w.gap, "”")
		}
		marks[i] = inside
	}
	return marks
}

// readBans finds what a request forbids. A negation among the copied words forbids nothing.
func (p *passage) readBans(copied []bool) []ban {
	var bans []ban
	for i := 0; i < len(p.words); i++ {
		if copied[i] {
			continue
		}
		if p.retractsAt(i) {
			return []ban{{span{0, len(p.words)}, order}}
		}
		if kind, from, ok := p.cueAt(i); ok {
			to := p.clauseEnd(from, copied)
			bans = append(bans, ban{span{from, to}, kind})
			i = max(i, to-1)
		}
	}
	return bans
}

// retractsAt reports whether the request ends by taking itself back.
func (p *passage) retractsAt(i int) bool {
	if i == 0 || len(p.words)-i > 3 || !strings.ContainsAny(p.words[i].gap, ",.;-—") && !p.is(i-1, " but actually wait no ") {
		return false
	}
	switch p.letters[p.letterAt[i]:] {
	case "nevermind", "scratchthat", "forgetit", "forgetthat", "dont", "dontbother":
		return true
	}
	return false
}

const auxiliaries wordList = " do does did should must need shall can could would will am are is "

// cueAt reads a negation, and returns where its scope begins.
func (p *passage) cueAt(i int) (kind banKind, from int, ok bool) {
	text, next := p.words[i].text, i+1
	switch {
	case p.is(i, " except excluding "), text == "apart" && p.is(next, " from "), text == "other" && p.is(next, " than "),
		text == "but" && (p.is(next, " not ") || p.is(i-1, " all everything everywhere everyone anything ")):
		return exception, next, true
	case text == "instead" && p.is(next, " of "), text == "rather" && p.is(next, " than "):
		return contrast, i + 2, true
	case text == "no" && p.is(next, " need reason ") && p.is(i+2, " to "), text == "refrain", text == "stop" && p.is(next, " trying "),
		text == "no" && p.is(next, " circumstances "):
		return order, i + 2, true
	case text == "not" && p.is(i-1, auxiliaries):
		i--
		text = p.words[i].text + "nt"
	case text == "not" && p.is(next, " to ") && !p.is(i-1, " thats its "):
		next++
	case text == "not" && (p.is(i-1, " lets better rather you please ") || p.is(next, " asking telling ")):
	case text == "not" && p.is(i-1, " and ") || text == "not" && strings.Contains(p.words[i].gap, ","):
		return dislike, next, true
	case !p.is(i, " dont never shouldnt mustnt neednt didnt "):
		return 0, 0, false
	}
	if p.is(next, " ever even really actually ") {
		next++
	}
	if p.is(next, " forget forgetting disturb mind worry hesitate care know ") || p.is(next, " be ") && (i == 0 || p.is(i-1, " please ")) ||
		p.is(next, " let ") && p.is(next+2, " forget ") || p.is(i-1, " why ") || next >= len(p.words) {
		return 0, 0, false
	}
	spoken := p.is(i-1, " i we they he she it ") && p.words[i].gap == " " // a statement, not an order
	switch {
	case text == "not":
		return order, next, true
	case p.is(next, " ask asked say said tell told mean meant ") && spoken, text == "didnt" && p.is(i-2, " rather prefer "):
		return order, next + 1, true
	case !wordList(" dont never shouldnt mustnt neednt ").has(text):
		return 0, 0, false
	case p.is(next, " want need wish ") && p.is(next+1, " you "), p.is(next, " have ") && p.is(next+1, " to ") && p.is(i-1, " you "):
		return order, next + 2, true
	case p.is(next, " want need wish ") && p.is(next+1, " to "):
		return dislike, next + 2, true
	case p.is(next, " want need wish "):
		return dislike, next + 1, true
	case text != "dont" && text != "never" && !p.is(i-1, " you we "):
		return dislike, next, true
	}
	return order, next, !spoken || text != "dont" && text != "never"
}

// clauseEnd returns where the scope of a negation ends.
func (p *passage) clauseEnd(from int, copied []bool) int {
	for i := from + 1; i < len(p.words); i++ {
		if copied[i] && copied[i-1] && !strings.Contains(p.words[i].gap, ",") {
			continue
		}
		gap := p.words[i].gap
		if strings.ContainsAny(gap, ";!?\n—–") || strings.Contains(gap, ". ") || strings.Contains(gap, " - ") ||
			strings.Contains(gap, ", ") && !p.is(i, " or nor ") && !p.words[i].isNumeral() ||
			p.is(i, " but just only instead so because then though unless until ") ||
			p.is(i, " and ") && p.startsClause(i+1) {
			return i
		}
	}
	return max(from, len(p.words))
}

// startsClause tells "and lock the door" from "and the hall".
func (p *passage) startsClause(i int) bool {
	return !p.is(i, determiners) && (p.is(i, glue+"dont never ") || p.is(i+1, determiners+"on off up down it me "))
}

// followsNegation reports whether one of the few words before another denies it, as in "no longer on".
func (p *passage) followsNegation(i int) bool {
	for j := max(i-8, 0); j < i; j++ {
		if p.is(j, " no not dont never without instead than from ") {
			return true
		}
	}
	return false
}

// tally counts the things that a request says only inside its bans, and only outside them.
type tally struct{ inside, outside int }

// stopping is the words of calls that end or prevent something.
const stopping wordList = " off stop cancel delete remove disable mute silence pause skip next block revoke close decline unsubscribe clear end "

// isForbidden reports whether a call does what the request says not to.
func (r *review) isForbidden(arguments schema.Value, bans []ban) bool {
	for _, kind := range []banKind{order, dislike, contrast, exception} {
		banned := make([]bool, len(r.text.words))
		for _, b := range bans {
			if b.kind == kind && b.from < b.to && !r.isLimit(b) {
				mark(banned, b.span)
			}
		}
		if slices.Contains(banned, true) && r.breaks(kind, banned, arguments) {
			return true
		}
	}
	return false
}

// isLimit reports whether a ban only sets a bound, as "don't spend more than 50" does.
func (r *review) isLimit(b ban) bool {
	r.text.measured()
	for i := b.from; i < b.to; i++ {
		if _, counted := r.text.countAt(i + 1); r.text.is(i, " exceed ") || r.text.is(i, " than over above below under ") && counted {
			return true
		}
	}
	return false
}

func (r *review) breaks(kind banKind, banned []bool, arguments schema.Value) bool {
	var values, words tally
	stops, stopIsBanned, corrected, specific := false, false, false, false
	note := func(w word) {
		if stopping.has(w.text) {
			stops = true
			for s := range r.text.find(w.phrase()) {
				stopIsBanned = stopIsBanned || banned[s.from]
			}
		}
	}
	for f, v := range leaves(field{schema: r.call.Parameters}, arguments) {
		if f.isNamed(" except exclude excluded exclusion avoid without skip ignore ") {
			if kind == exception {
				return false
			}
			continue
		}
		if v.Kind == schema.Bool && (!v.IsTrue() || f.isNamed(" muted blocked silent paused ")) {
			stops = true
		}
		if f.schema.Enum != nil {
			for _, w := range readName(v.Text).words {
				note(w)
			}
		}
		before := values
		values.add(banned, r.text.places(f, v))
		if values.outside > before.outside {
			corrected = corrected || r.bansAnother(f, banned)
		}
		if v.Kind == schema.String && (values.outside > before.outside || f.isNamed(things)) {
			specific = specific || !readName(v.Text).hasAny(everything+"on off ")
		}
		if values.inside > before.inside && (kind == contrast || f.isNamed(things)) && r.asksAnother(f, banned) {
			return true
		}
	}
	for _, w := range r.name.words {
		note(w)
	}
	switch {
	case kind == exception:
		return values.inside > 0 || !specific && !r.namesOutside(banned) || !specific && r.text.hasAny(everything)
	case kind == dislike && stops && !stopIsBanned:
		return false
	case corrected, kind == contrast:
		return false
	case values.inside > 0:
		return true
	}
	for _, w := range r.about.words {
		if !glue.has(w.text) {
			words.add(banned, r.text.findMeaning(w.phrase()))
		}
	}
	if kind == dislike {
		return words.inside > 0 && words.outside+values.outside == 0
	}
	return words.inside > words.outside+2*values.outside || words.outside+values.outside == 0 && !r.namesOutside(banned)
}

func (t *tally) add(banned []bool, places func(yield func(span) bool)) {
	inside, outside := false, false
	for s := range places {
		inside, outside = inside || banned[s.to-1], outside || !banned[s.to-1]
	}
	if inside && !outside {
		t.inside++
	} else if outside && !inside {
		t.outside++
	}
}

// namesOutside reports whether the request has a clause beside its bans that could ask for a call.
func (r *review) namesOutside(banned []bool) bool {
	const asides wordList = " dont not never no shouldnt mustnt neednt didnt reason under circumstances whatever rather prefer better sure asking "
	for i, w := range r.text.words {
		if !banned[i] && !glue.has(w.text) && !asides.has(w.text) {
			return true
		}
	}
	return false
}

// bansAnother reports whether a ban holds another value for the field, which the call's value then corrects.
func (r *review) bansAnother(f field, banned []bool) bool {
	return r.hasAnother(f, func(s span) bool { return banned[s.from] })
}

// asksAnother reports whether another value for the field stands outside the bans.
func (r *review) asksAnother(f field, banned []bool) bool {
	return r.hasAnother(f, func(s span) bool { return !banned[s.from] })
}

// hasAnother reports whether a value for the field that no call uses stands in some part of the request.
func (r *review) hasAnother(f field, within func(span) bool) bool {
	for _, option := range f.schema.Enum {
		for s := range r.text.places(f, option) {
			if within(s) && !r.isUsed(s) {
				return true
			}
		}
	}
	return f.schema.Types.Has(schema.TypeNumber) && slices.ContainsFunc(r.text.measured().quantities, func(q quantity) bool {
		return !q.implied && within(q.span) && !r.isUsed(q.span)
	})
}
