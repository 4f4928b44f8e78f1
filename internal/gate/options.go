package gate

import (
	"slices"

	"github.com/thimble/thimble/internal/schema"
)

// things are the names of fields that choose what a call acts on. Their values must be named, whereas a mode or a
// category may follow from words that no lexicon has.
const things wordList = " room area location place device door account contact recipient city "

const everything wordList = " all every everything everywhere both each "

// option checks a value of an enum.
func (r *review) option(f field, v schema.Value) (schema.Value, finding) {
	name := readName(v.Text)
	if !slices.ContainsFunc(f.schema.Enum, v.Equal) {
		i := slices.IndexFunc(f.schema.Enum, func(option schema.Value) bool { return isRespelling(v, option) })
		if i < 0 {
			return r.freeText(f, v) // validation names the constraint, unless the value is dropped
		}
		v = f.schema.Enum[i]
		r.repaired = append(r.repaired, f.path)
	}
	if r.isOnlyTheToolsVerb(name) && !r.mayInfer() {
		return v, r.fallback(f, v)
	}
	if r.text.names(name) && !r.isSynonymOfAnother(f, name) {
		return v, said
	}
	if r.namesAnotherOption(f, v) {
		return v, r.saidOtherwise(f, schema.Value{})
	}
	if r.hintsAt(f, name) && kindOf(name.phrase) == "" {
		return v, said
	}
	if asked := r.unlistedOption(f); asked.Exists() {
		return v, r.saidOtherwise(f, asked)
	}
	switch {
	case r.hintsAt(f, name), r.earlier().names(name) && (!f.isNamed(things) || !r.namesSomePlace()),
		f.isNamed(things) && !f.optional && r.text.hasAny(everything):
		return v, said
	case f.isDefault(v) || len(f.schema.Enum) == 1 && !r.hasSpareWords(f) || r.name.has(name.phrase):
		return v, unremarked
	case !r.hasSpareWords(f) || kindOf(name.phrase) != "" && !f.isNamed(things):
		return v, r.neverSaid(f)
	case f.isNamed(things) || !r.mayInfer():
		found := r.neverSaid(f)
		found.heard = f.isNamed(things+"zone ") && r.namesSomePlace()
		return v, found
	}
	return v, said
}

// inferenceConfidence is what an answer needs for an option or a flag that the request does not name.
// "Vertigo" may mean dizziness, but "fencing" is not swimming, and only the model can tell.
const inferenceConfidence = 0.9

func (r *review) mayInfer() bool { return r.call.Confidence >= inferenceConfidence }

// isRespelling reports whether two strings differ only in case and in what parts their words.
func isRespelling(a, b schema.Value) bool {
	plain := func(text string) []rune {
		return slices.DeleteFunc([]rune(fold(text)), func(r rune) bool { return r == ' ' || r == '_' })
	}
	return a.Kind == b.Kind && slices.Equal(plain(a.Text), plain(b.Text))
}

// names reports whether the passage has an option, a synonym of it, or each of its words.
func (p *passage) names(option *passage) bool {
	if p.hasMeaning(option.phrase) {
		return true
	}
	words := slices.DeleteFunc(slices.Clone(option.words), func(w word) bool { return w.text != "on" && glue.has(w.text) })
	return len(words) > 0 && !slices.ContainsFunc(words, func(w word) bool {
		return !p.hasMeaning(w.phrase()) && (!w.isNumeral() || !p.saysNumeral(w))
	})
}

// isOnlyTheToolsVerb reports whether an option is named only by a synonym that the tool's name has, and so any request for
// the tool: the "start" of "start a session" does not say "running".
func (r *review) isOnlyTheToolsVerb(option *passage) bool {
	places := firstPlaces(r.text.findMeaning(option.phrase))
	return len(places) > 0 && !r.text.has(option.phrase) &&
		!slices.ContainsFunc(places, func(s span) bool {
			return s.to > s.from+1 || !r.name.is(0, wordList(" "+r.text.words[s.from].text+" "))
		})
}

// isSynonymOfAnother reports whether an option is named only by words that are other options: "urgent" is not
// "high" in a list that has both.
func (r *review) isSynonymOfAnother(f field, option *passage) bool {
	if r.text.has(option.phrase) {
		return false
	}
	others := map[string]bool{}
	for _, other := range f.schema.Enum {
		others[readName(other.Text).letters] = true
	}
	found := false
	for s := range r.text.findMeaning(option.phrase) {
		if found = others[r.text.lettersOf(s)]; !found {
			break
		}
	}
	return found
}

// namesAnotherOption reports whether the request names an option that no call took.
func (r *review) namesAnotherOption(f field, chosen schema.Value) bool {
	if r.isSynonymOfAnother(f, readName(chosen.Text)) {
		return true
	}
	isSpare := func(name phrase) bool {
		for s := range r.text.findMeaning(name) {
			w := r.text.words[s.from]
			isSubject := r.name.has(w.phrase()) && w.text != "on" && w.text != "off"
			if !r.isUsed(s) && !isSubject && !r.text.followsNegation(s.from) && (s.to > s.from+1 || w.text == "on" || len(w.text) > 1 && !glue.has(w.text)) {
				return true
			}
		}
		return false
	}
	return slices.ContainsFunc(f.schema.Enum, func(option schema.Value) bool {
		name := readName(option.Text)
		return !option.Equal(chosen) && (isSpare(name.phrase) || len(name.words) > 1 && r.text.names(name) &&
			!slices.ContainsFunc(name.words, func(w word) bool { return (w.text == "on" || !glue.has(w.text)) && !isSpare(w.phrase()) }))
	})
}

// hintsAt reports whether the request has some form of a word that sets an option apart, or its initials.
func (r *review) hintsAt(f field, option *passage) bool {
	if r.text.abbreviates(option.letters) {
		return true
	}
	for _, w := range option.words {
		sharing := 0
		for _, other := range f.schema.Enum {
			if len(option.words) > 1 && readName(other.Text).has(w.phrase()) {
				sharing++
			}
		}
		if sharing > 1 || glue.has(w.text) || w.text == "room" || readName(f.name).has(w.phrase()) {
			continue
		}
		if r.text.echoes(w) {
			return true
		}
	}
	return false
}

// unlistedOption returns what the request names of the same kind as an enum's options, if the enum lacks it.
func (r *review) unlistedOption(f field) schema.Value {
	kinds := map[string]int{}
	var options []*passage
	for _, option := range f.schema.Enum {
		name := readName(option.Text)
		options = append(options, name)
		kinds[kindOf(name.phrase)]++
	}
	for _, option := range options {
		kind := kindOf(option.phrase)
		if 2*kinds[kind] < len(options) {
			continue
		}
		kinds[kind] = 0
		name, m := r.rival(kind)
		if m != nil && !slices.ContainsFunc(options, func(option *passage) bool { return slices.ContainsFunc(m.names, option.has) }) {
			return schema.Text(name)
		}
	}
	return schema.Value{}
}

// namesSomePlace reports whether the request has words such as "in the snug" that no value accounts for.
func (r *review) namesSomePlace() bool {
	for i, w := range r.text.words {
		if r.text.is(i-1, determiners) && !r.used[i] && !glue.has(w.text) && !r.about.echoes(w) && !r.text.is(i, " same other one too ") {
			return true
		}
	}
	return false
}

// switches are the names of booleans that mean on and off.
const switches wordList = " on enable enabled active power powered state running "

func (r *review) boolean(f field, v schema.Value) finding {
	if name := readName(f.name); len(name.words) > 0 && name.is(len(name.words)-1, switches) && (len(name.words) == 1 || name.is(0, " is turn ")) {
		meant, opposite := read("on"), read("off")
		if !v.IsTrue() {
			meant, opposite = opposite, meant
		}
		if r.text.hasMeaning(meant.phrase) {
			return said
		}
		for s := range r.text.find(opposite.phrase) {
			if r.isOnlyCall && !r.isUsed(s) && !r.text.isPreposition(s) && r.text.hasAny(" turn switch ") {
				return r.saidOtherwise(f, schema.Value{})
			}
		}
	}
	switch {
	case !f.optional:
		return finding{heard: r.mentions(readName(f.name))}
	case r.mentions(readName(f.name)) || r.mentions(read(f.description)):
		return said
	case f.isDefault(v):
		return unremarked
	}
	return finding{heard: r.hasSpareWords(f) && r.mayInfer()} // "for good" and "both sides" set flags in words of their own
}
