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
			continue
		}
		if line == "" || line[0] == '#' {
			continue
		}
		for entry := range strings.SplitSeq(line, ";") {
			m := &meaning{kind: kind}
			for name := range strings.SplitSeq(entry, "/") {
				p := read(name).phrase
				m.names = append(m.names, p)
				l.byStems[p.stems] = append(l.byStems[p.stems], m)
			}
			l.byKind[kind] = append(l.byKind[kind], m)
		}
	}
	return l
})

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
		for s := range p.find(wanted) {
			if !p.isPreposition(s) && !yield(s) {
				return
			}
		}
		for _, m := range meaningsOf(wanted) {
			for _, name := range m.names {
				for s := range p.find(name) {
					if !p.isPreposition(s) && !yield(s) {
						return
					}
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

// isPreposition tells "the light on the porch" from "turn on the light".
func (p *passage) isPreposition(s span) bool {
	return s.to == s.from+1 && p.words[s.from].text == "on" && s.from > 0 && p.is(s.to, determiners) && p.at(s.to).gap == " " &&
		!p.is(s.from-1, " turn turning switch switching put power flip flick toggle back it them ") && p.hasAny(" off ")
}
