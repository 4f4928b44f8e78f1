package grammar

import (
	"bytes"
	"slices"

	"github.com/thimble/thimble/internal/schema"
)

// Position says where the next byte falls.
func (m *Matcher) Position() Position {
	p := Position{Call: int(m.call), Tool: int(m.tool), Start: int(m.scalar.start)}
	switch {
	case m.mode == inName:
		p.Place = InName
	case m.mode == inKey:
		p.Place = InKey
	case m.inScalar():
		p.Place, p.Schema = InValue, m.scalar.declared
	case m.mode == atValue || m.mode == atFirstItem:
		p.Place, p.Start = ValueStart, len(m.text)
		for p.Schema = range m.expected {
			break
		}
	default:
		p.Start = len(m.text)
	}
	return p
}

// Choices appends the ways to finish the present name, key or value, in declared order, if they are finite: tool names,
// keys not yet used, enum options, true, false and null. Each is the bytes still to come, with any closing quote.
func (m *Matcher) Choices(dst []string) []string {
	start := len(dst)
	m.eachChoice(func(rest []byte) { dst = append(dst, string(rest)) })
	seen := make(map[string]bool, len(dst)-start)
	unique := slices.DeleteFunc(dst[start:], func(choice string) bool {
		again := seen[choice]
		seen[choice] = true
		return again
	})
	return dst[:start+len(unique)]
}

// eachChoice visits the choices, perhaps with repeats. The bytes are valid only during the visit.
func (m *Matcher) eachChoice(visit func(rest []byte)) {
	written := m.text[m.Position().Start:]
	offer := func(v schema.Value) {
		m.scratch = v.Append(m.scratch[:0])
		if rest, ok := bytes.CutPrefix(m.scratch, written); ok {
			visit(rest)
		}
	}
	switch {
	case m.mode == inName:
		for _, t := range m.offered {
			offer(schema.Text(t.name))
		}
	case m.ending:
	case m.mode == inKey && !m.scalar.free:
		f := &m.frames[m.top]
		for _, s := range m.list(f.alive) {
			for i := range s.Properties {
				if m.unused(f, &s.Properties[i]) {
					offer(schema.Text(s.Properties[i].Name))
				}
			}
		}
	case m.mode == inWord:
		offer(m.unfinished())
	case m.inScalar() && !m.scalar.suspect:
		offerValues(m.list(m.scalar.alive), offer)
	case m.mode == atValue || m.mode == atFirstItem:
		mark := m.Mark()
		v, _ := m.gather(schema.TypeAny)
		if offerValues(m.list(v.alive), offer) && m.mayBeUnsaid() {
			offer(schema.Word("null"))
		}
		m.restore(&mark)
	}
}

// offerValues offers the values of some alternatives, if they are finite and scalar.
func offerValues(alternatives []*schema.Schema, offer func(schema.Value)) (finite bool) {
	const words = schema.TypeBoolean | schema.TypeNull
	if slices.ContainsFunc(alternatives, func(s *schema.Schema) bool {
		return s.Types.Has(schema.TypeArray|schema.TypeObject) || s.Enum == nil && s.Types.Has(^words)
	}) {
		return false
	}
	for _, s := range alternatives {
		for _, option := range s.Enum {
			offer(option)
		}
		for _, word := range [...]string{"true", "false", "null"} {
			if s.Enum == nil && s.Allows(schema.Word(word)) {
				offer(schema.Word(word))
			}
		}
	}
	return len(alternatives) > 0
}

// Forced appends the bytes that every fitting answer has next, in their usual spelling. It stops inside a number or a
// string that is not an enum's.
func (m *Matcher) Forced(dst []byte) []byte {
	mark := m.Mark()
	for fits := true; fits; {
		start := len(dst)
		dst = m.appendForced(dst)
		if fits = m.feed(dst[start:]) == Fits; !fits {
			dst = dst[:start]
		}
	}
	m.restore(&mark)
	return dst
}

// appendForced appends forced bytes, up to the end of the present piece of syntax.
func (m *Matcher) appendForced(dst []byte) []byte {
	start, choices := len(dst), 0
	switch m.mode {
	case inFixed, inWord:
		return append(dst, m.fixed...)
	case inName, inKey, inString, inNumber, atValue:
		m.eachChoice(func(rest []byte) {
			if choices++; choices == 1 {
				dst = append(dst, rest...)
			}
			common := 0
			for common < min(len(rest), len(dst)-start) && rest[common] == dst[start+common] {
				common++
			}
			dst = dst[:start+common]
		})
		if choices > 0 || m.mode != atValue {
			return dst
		}
	}
	for _, b := range []byte(`"{}[],ntf-0123456789`) {
		if m.Try([]byte{b}) == Fits {
			if len(dst) > start {
				return dst[:start]
			}
			dst = append(dst, b)
		}
	}
	return dst
}
