package grammar

import (
	"slices"

	"github.com/thimble/thimble/internal/schema"
)

// frame is an open array or object. A frame is never changed: setTop adds its next version.
type frame struct {
	value
	parent   int32
	depth    int32
	count    int32 // items or keys begun
	lastKey  int32
	faults   int32 // how many there were when it opened
	object   bool
	hopeless bool // no alternative has its type; alive holds schema.Any instead
}

// key is a key that an object has had.
type key struct {
	chars    span
	previous int32
}

func (m *Matcher) setTop(f frame) {
	m.top = size(m.frames)
	m.frames = append(m.frames, f)
}

func (m *Matcher) keyText(i int32) string {
	return view(m.chars[m.keys[i].chars.start:m.keys[i].chars.end])
}

func (m *Matcher) hasKey(f *frame, name string) bool {
	for i := f.lastKey; i != none; i = m.keys[i].previous {
		if m.keyText(i) == name {
			return true
		}
	}
	return false
}

// child returns what one alternative of a frame asks of the frame's present value.
func (m *Matcher) child(f *frame, s *schema.Schema) *schema.Schema {
	if f.object {
		return s.Member(m.keyText(f.lastKey))
	}
	return s.Item(int(max(f.count-1, 0)))
}

func (m *Matcher) open(v value, object bool) Verdict {
	f := frame{value: v, parent: m.top, depth: 1, lastKey: none, faults: size(m.faults), object: object, hopeless: v.alive.empty()}
	if f.hopeless {
		m.schemas = append(m.schemas, schema.Any())
		f.alive = span{size(m.schemas) - 1, size(m.schemas)}
	}
	verdict := Fits
	if m.top != none {
		if f.depth += m.frames[m.top].depth; f.depth > MaxDepth {
			verdict = m.overrun()
		}
	}
	m.setTop(f)
	if m.mode = atFirstItem; object {
		m.mode = atFirstKey
	}
	return verdict
}

func (m *Matcher) afterValueByte(b byte) Verdict {
	switch object := m.frames[m.top].object; {
	case b == '}' && object:
		return m.closeObject()
	case b == ']' && !object:
		return m.closeArray()
	case b != ',' || m.ending:
		return Refused
	case object:
		return m.nextKey()
	}
	return m.nextItem()
}

func (m *Matcher) firstItemByte(b byte) Verdict {
	if b == ']' {
		return m.closeArray()
	}
	if types, _ := startedBy(b); types == 0 || m.ending {
		return Refused
	}
	verdict := m.nextItem()
	return min(verdict, m.startValue(b))
}

// nextItem keeps the alternatives that have room for another item.
func (m *Matcher) nextItem() Verdict {
	f := m.frames[m.top]
	index, limit, verdict := int(f.count), MaxItems, Fits
	roomy := m.filter(f.alive, func(s *schema.Schema) bool {
		limit = max(limit, asked(s.MinItems, s.MaxItems), len(s.PrefixItems))
		return index < s.MaxItems && s.Item(index).Types != 0
	})
	if roomy.empty() {
		verdict = f.doubt()
	} else {
		f.alive = roomy
	}
	f.count++
	m.setTop(f)
	m.mode = atValue
	if index >= limit {
		return min(verdict, m.overrun())
	}
	return verdict
}

// asked returns the largest size that a pair of keywords names.
func asked(least, most int) int {
	if most == schema.Unlimited {
		return least
	}
	return most
}

func (m *Matcher) closeArray() Verdict {
	f := m.frames[m.top]
	return m.closeFrame(f, m.filter(f.alive, func(s *schema.Schema) bool {
		return s.MinItems <= int(f.count) && int(f.count) <= s.MaxItems
	}))
}

func (m *Matcher) closeObject() Verdict {
	f := m.frames[m.top]
	complete := m.filter(f.alive, func(s *schema.Schema) bool {
		return !slices.ContainsFunc(s.Properties, func(p schema.Property) bool { return p.Required && !m.hasKey(&f, p.Name) })
	})
	if complete.empty() && !m.ending {
		return Refused
	}
	return m.closeFrame(f, complete)
}

// closeFrame checks what the automaton does not, unless something inside is already at fault.
func (m *Matcher) closeFrame(f frame, met span) Verdict {
	inexact := slices.ContainsFunc(m.list(met), func(s *schema.Schema) bool { return s.Inexact })
	if f.hopeless {
		met = span{}
	} else if inexact && f.faults == size(m.faults) && !m.ending {
		v, err := schema.ParseJSON(m.text[f.start:])
		met = m.filter(met, func(s *schema.Schema) bool { return err == nil && s.Allows(v) })
	}
	m.top = f.parent
	return m.closeValue(f.value, met, size(m.text))
}

// takesAnyKey reports whether an alternative of a frame takes undeclared keys. A tool's arguments take them only if
// the schema says so, or a tool without parameters would take anything.
func (f *frame) takesAnyKey(s *schema.Schema) bool {
	return f.hopeless || s.Additional != nil && (f.parent != none || s.Additional != schema.Any())
}

// unused reports whether a declared key is still to be had.
func (m *Matcher) unused(f *frame, p *schema.Property) bool {
	return (p.Required || p.Schema.Types != 0) && !m.hasKey(f, p.Name)
}

// nextKey keeps the alternatives that have room for another key.
func (m *Matcher) nextKey() Verdict {
	f := m.frames[m.top]
	limit := 0
	f.alive = m.filter(f.alive, func(s *schema.Schema) bool {
		limit = max(limit, len(s.Properties)+MaxItems)
		return f.takesAnyKey(s) || slices.ContainsFunc(s.Properties, func(p schema.Property) bool { return m.unused(&f, &p) })
	})
	if f.alive.empty() {
		return Refused
	}
	f.count++
	m.setTop(f)
	m.mode = atKey
	if int(f.count) > limit {
		return m.overrun()
	}
	return Fits
}

func (m *Matcher) startKey(b byte) Verdict {
	if b != '"' || m.mode == atFirstKey && (m.ending || m.nextKey() == Refused) {
		return Refused
	}
	m.mode, m.scalar = inKey, m.newScalar()
	m.scalar.free = slices.ContainsFunc(m.list(m.frames[m.top].alive), m.frames[m.top].takesAnyKey)
	return Fits
}

func (m *Matcher) keyByte(b byte) Verdict {
	f := &m.frames[m.top]
	if m.ending && b != '"' && m.scalar.reader.idle() && !m.hasKey(f, m.decoded()) {
		return Refused
	}
	switch _, status := m.readChar(b); {
	case status == invalid:
		return Refused
	case status == closed:
		return m.closeKey(*f)
	case m.scalar.free && m.scalar.length > MaxStringLength:
		return m.overrun()
	case m.scalar.free || m.ending:
		return Fits
	}
	for _, s := range m.list(f.alive) {
		for i := range s.Properties {
			if p := &s.Properties[i]; m.spelling(p.Name) && m.unused(f, p) {
				return Fits
			}
		}
	}
	return Refused
}

func (m *Matcher) closeKey(f frame) Verdict {
	name := m.decoded()
	if m.hasKey(&f, name) {
		return Refused
	}
	if !m.ending {
		f.alive = m.filter(f.alive, func(s *schema.Schema) bool {
			p := s.Property(name)
			return f.takesAnyKey(s) || p != nil && m.unused(&f, p)
		})
	}
	if f.alive.empty() {
		return Refused
	}
	m.keys = append(m.keys, key{span{m.scalar.chars, size(m.chars)}, f.lastKey})
	f.lastKey = size(m.keys) - 1
	m.setTop(f)
	return m.expect(":", atValue)
}
