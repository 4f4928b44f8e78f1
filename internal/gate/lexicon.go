package gate

import (
	_ "embed"
	"iter"
	"strings"
	"sync"
)

//go:embed lexicon.txt
var lexiconText string

// meaning is one thing, with the ways to say it.
type meaning struct {
	kind  string // such as "room"; empty if it has no known rivals
	names []phrase
}

type lexicon struct {
	byStems map[string][]*meaning
	byKind  map[string][]*meaning
}

var theLexicon = sync.OnceValue(func() *lexicon {
	l := &lexicon{map[string][]*meaning{}, map[string][]*meaning{}}
	kind := ""
	for line := range strings.Lines(lexiconText) {
		line = strings.TrimSpace(line)
		if name, ok := strings.CutPrefix(line, "["); ok {
			kind = strings.TrimSuffix(name, "]")
		} else if line != "" && line[0] != '#' {
			for entry := range strings.SplitSeq(line, ";") {
				l.add(kind, strings.Split(entry, "/"))
			}
		}
	}
	for _, u := range allUnits() {
		if u.dimension != money { // one unit stands for every currency
			l.add("", strings.Fields(u.names))
		}
	}
	return l
})

func (l *lexicon) add(kind string, names []string) {
	m := &meaning{kind: kind}
	for _, name := range names {
		p := read(name).phrase
		m.names = append(m.names, p)
		l.byStems[p.stems] = append(l.byStems[p.stems], m)
	}
	l.byKind[kind] = append(l.byKind[kind], m)
}

func meaningsOf(p phrase) []*meaning { return theLexicon().byStems[p.stems] }

// kindOf returns the kind of thing that a phrase names, or "".
func kindOf(p phrase) string {
	for _, m := range meaningsOf(p) {
		if m.kind != "" {
			return m.kind
		}
	}
	return ""
}

// findMeaning yields the places of a phrase and of its synonyms.
func (p *passage) findMeaning(wanted phrase) iter.Seq[span] {
	return func(yield func(span) bool) {
		names := []phrase{wanted}
		for _, m := range meaningsOf(wanted) {
			names = append(names, m.names...)
		}
		for i, name := range names {
			if i > 0 && (name == wanted || wordList(" it hi us am ").has(name.letters)) {
				continue // a code that is more often a word
			}
			for s := range p.find(name) {
				if !p.isPreposition(s) && !yield(s) {
					return
				}
			}
		}
	}
}

func (p *passage) hasMeaning(wanted phrase) bool {
	for range p.findMeaning(wanted) {
		return true
	}
	return false
}

// isPreposition tells "the light on the porch" from "turn on the light" and "the light on, please".
func (p *passage) isPreposition(s span) bool {
	if s.to > s.from+1 || p.words[s.from].text != "on" || s.from == 0 || s.to == len(p.words) || p.words[s.to].gap != " " {
		return false
	}
	const verbs wordList = " turn turning turned switch switching switched put power flip flick toggle get back it them to and then "
	const followers wordList = " and or in at for to with please pls now again then but so until till if when as anymore any " +
		"right too by from upstairs downstairs here "
	return !p.is(s.from-1, verbs) && !p.is(s.to, followers)
}
