package grammar

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/thimble/thimble/internal/schema"
)

// readChar takes a byte of a name, a key or a string.
func (m *Matcher) readChar(b byte) (rune, status) {
	r, status := m.scalar.reader.read(b)
	if status == whole {
		m.chars = utf8.AppendRune(m.chars, r)
		m.scalar.length++
	}
	return r, status
}

// decoded returns the whole characters of the name, key or string so far.
func (m *Matcher) decoded() string { return view(m.chars[m.scalar.chars:]) }

// spelling reports whether the name or key so far starts the usual spelling of a text.
func (m *Matcher) spelling(text string) bool {
	written := view(m.text[m.scalar.start+1:])
	if strings.IndexByte(written, '\\') < 0 {
		return strings.HasPrefix(text, written)
	}
	m.scratch = schema.AppendString(m.scratch[:0], text)
	return strings.HasPrefix(view(m.scratch[1:]), written)
}

func (m *Matcher) startString() Verdict {
	v := &m.scalar
	m.mode, v.limit, v.live, v.threads = inString, MaxStringLength, v.alive, size(m.threads)
	for _, s := range m.list(v.alive) {
		v.limit = max(v.limit, int32(asked(s.MinLength, s.MaxLength)))
		v.free = v.free || s.Enum == nil && s.Patterns == nil && s.MaxLength == schema.Unlimited
		for _, p := range s.Patterns {
			m.threads = m.walker.start(m.threads, p.Program())
		}
	}
	return Fits
}

func (m *Matcher) stringByte(b byte) Verdict {
	v := &m.scalar
	if m.ending && b != '"' && v.reader.idle() {
		return Refused
	}
	before := m.decoded()
	r, status := m.readChar(b)
	switch {
	case status == invalid:
		return Refused
	case status == closed:
		return m.closeScalar(schema.Text(before), size(m.text))
	case v.free || v.suspect || m.ending:
	case status == whole && !m.advance(before, r), status == partial && !m.canFinishChar():
		v.limit = v.length + maxStray
		return v.doubt()
	}
	if v.length > v.limit {
		return m.overrun()
	}
	return Fits
}

// advance keeps the alternatives that can go on with a character, and reports whether there are any.
func (m *Matcher) advance(before string, r rune) bool {
	v := &m.scalar
	states, next := m.threads[v.threads:], size(m.threads)
	live := m.filter(v.live, func(s *schema.Schema) bool {
		start := len(m.threads)
		ok := int(v.length) <= s.MaxLength && enumGoesOn(s, before, r, r)
		for _, p := range s.Patterns {
			var state patternState
			if state, states = nextState(states); ok {
				m.threads, ok = m.walker.step(m.threads, p.Program(), state, r)
			}
		}
		if !ok {
			m.threads = m.threads[:start]
		}
		return ok
	})
	v.threads, v.live = next, live
	return !live.empty()
}

// canFinishChar reports whether some alternative can go on with the character that has been begun.
// An escape is expected only for a character that JSON writers escape.
func (m *Matcher) canFinishChar() bool {
	switch c := &m.scalar.reader; {
	case c.stage == inUTF8:
		lo, hi := c.bounds()
		return m.canRead(max(lo, c.least), hi)
	case c.stage == afterBackslash && c.high == 0:
		return m.canRead(0, ' '-1) || m.canRead('"', '"') || m.canRead('\\', '\\') || m.canRead('/', '/') ||
			m.canRead(utf8.RuneSelf, unicode.MaxRune)
	}
	return true
}

// canRead reports whether some alternative can go on with a character from lo to hi.
func (m *Matcher) canRead(lo, hi rune) bool {
	states := m.threads[m.scalar.threads:]
	return slices.ContainsFunc(m.list(m.scalar.live), func(s *schema.Schema) bool {
		ok := int(m.scalar.length) < s.MaxLength && enumGoesOn(s, m.decoded(), lo, hi)
		for _, p := range s.Patterns {
			var state patternState
			state, states = nextState(states)
			ok = ok && state.canRead(p.Program(), lo, hi)
		}
		return ok
	})
}

// enumGoesOn reports whether a schema's enum, if any, has a string in which a character from lo to hi follows a prefix.
func enumGoesOn(s *schema.Schema, prefix string, lo, hi rune) bool {
	for i := range s.Enum {
		if option := &s.Enum[i]; len(option.Text) > len(prefix) && option.Kind == schema.String {
			if r, _ := utf8.DecodeRuneInString(option.Text[len(prefix):]); lo <= r && r <= hi && strings.HasPrefix(option.Text, prefix) {
				return true
			}
		}
	}
	return s.Enum == nil
}
