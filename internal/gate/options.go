package gate

import (
	"slices"

	"github.com/thimble/thimble/internal/schema"
)

// things are the names of fields that choose what a call acts on. Their values must be named, whereas a mode or a
// category may follow from words that no lexicon has.
const things wordList = " room area location place device door account contact recipient city "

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
	if r.text.names(name) {
		return v, said
	}
	if r.namesAnotherOption(f) {
		return v, r.saidOtherwise(f, schema.Value{})
	}
	if r.hintsAt(f, name) && kindOf(name.phrase) == "" {
		return v, said
	}
	if asked := r.unlistedOption(f); asked.Exists() {
		return v, r.saidOtherwise(f, asked)
	}
	switch {
	case r.hintsAt(f, name), r.anywhere(func(p *passage) bool { return p.names(name) }),
		f.isNamed(things) && !f.optional && r.text.hasAny(" all every everywhere both each "):
		return v, said
	case f.isDefault(v) || len(f.schema.Enum) == 1 && !r.hasSpareWords(f) || r.name.has(name.phrase):
		return v, unremarked
	case !r.hasSpareWords(f) || kindOf(name.phrase) != "" && !f.isNamed(things):
		return v, r.neverSaid(f)
	case f.isNamed(things):
		found := r.neverSaid(f)
		found.heard = r.namesSomePlace()
		return v, found
	}
	return v, said
}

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

// namesAnotherOption reports whether the request has, in its own words, an option that no call took.
func (r *review) namesAnotherOption(f field) bool {
	for _, option := range f.schema.Enum {
		name := readName(option.Text)
		if len(name.words) == 2 && name.is(0, " turn switch ") {
			name = read(name.words[1].text)
		}
		if len(name.letters) < 2 || name.letters != "on" && glue.has(name.letters) || r.name.has(name.phrase) && name.letters != "on" && name.letters != "off" {
			continue
		}
		for s := range r.text.find(name.phrase) {
			if !r.isUsed(s) && !r.text.isPreposition(s) && !r.text.followsNegation(s.from) {
				return true
			}
		}
	}
	return false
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
		if r.text.is(i-1, determiners) && !r.used[i] && !glue.has(w.text) && !r.about.echoes(w) {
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
			if !r.isUsed(s) && !r.text.is(s.to, determiners) && r.text.hasAny(" turn switch ") || r.text.is(s.from-1, " turn switch ") {
				return r.saidOtherwise(f, schema.Value{})
			}
		}
	}
	switch {
	case !f.optional:
		return finding{heard: r.mentions(readName(f.name))}
	case r.mentions(readName(f.name)) || r.mentions(read(f.description)):
		return said
	case !r.hasSpareWords(f) || f.isDefault(v):
		return unremarked
	}
	return said
}
