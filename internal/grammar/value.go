package grammar

import (
	"slices"
	"unsafe"

	"github.com/thimble/thimble/internal/schema"
)

// scalar is a string, number or word being read.
type scalar struct {
	value
	chars   int32 // where its decoded characters start
	length  int32 // in characters, or a number's bytes
	limit   int32 // of a string's length
	live    span  // those of alive that a string's characters so far suit
	threads int32 // where the states of their patterns start
	reader  charReader
	part    numberPart
	free    bool // some alternative takes any string
}

// view returns bytes as a string, which must not outlive the next Restore.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// newScalar starts at the byte just taken.
func (m *Matcher) newScalar() scalar {
	return scalar{value: value{start: size(m.text) - 1}, chars: size(m.chars)}
}

func (m *Matcher) list(s span) []*schema.Schema { return m.schemas[s.start:s.end] }

// filter returns the alternatives that pass a test.
func (m *Matcher) filter(alternatives span, keep func(*schema.Schema) bool) span {
	start := size(m.schemas)
	for _, s := range m.list(alternatives) {
		if keep(s) {
			m.schemas = append(m.schemas, s)
		}
	}
	return span{start, size(m.schemas)}
}

func (s span) empty() bool { return s.start == s.end }

// expected yields the schema that each live alternative of the innermost array or object has for its next value.
func (m *Matcher) expected(yield func(*schema.Schema) bool) {
	switch {
	case m.ending:
		yield(schema.Any())
	case m.top == none:
		yield(m.offered[m.tool].arguments)
	default:
		f := &m.frames[m.top]
		for _, parent := range m.list(f.alive) {
			if !yield(m.child(f, parent)) {
				return
			}
		}
	}
}

// mayBeUnsaid reports whether the next value is that of a required key, for which null is admitted.
func (m *Matcher) mayBeUnsaid() bool {
	if !m.options.Unsaid || m.top == none || !m.frames[m.top].object {
		return false
	}
	f := &m.frames[m.top]
	return slices.ContainsFunc(m.list(f.alive), func(s *schema.Schema) bool {
		p := s.Property(m.keyText(f.lastKey))
		return p != nil && p.Required
	})
}

func startedBy(b byte) (types schema.Types, word string) {
	switch b {
	case '"':
		return schema.TypeString, ""
	case '[':
		return schema.TypeArray, ""
	case '{':
		return schema.TypeObject, ""
	case 't':
		return schema.TypeBoolean, "true"
	case 'f':
		return schema.TypeBoolean, "false"
	case 'n':
		return schema.TypeNull, "null"
	}
	if b == '-' || isDigit(b) {
		return schema.TypeNumber, ""
	}
	return 0, ""
}

// gather lists the expected alternatives that have one of some types, and returns all the types that are expected.
func (m *Matcher) gather(types schema.Types) (v value, all schema.Types) {
	v.alive = span{size(m.schemas), size(m.schemas)}
	for declared := range m.expected {
		all |= declared.Types
		if v.alive.empty() {
			v.declared = declared
		}
		earlier := m.list(v.alive)
		for _, s := range declared.Alternatives() {
			if s.Types.Has(types) && !slices.Contains(earlier, s) {
				m.schemas = append(m.schemas, s)
			}
		}
		v.alive.end = size(m.schemas)
	}
	return v, all
}

func (m *Matcher) startValue(b byte) Verdict {
	types, word := startedBy(b)
	if types == 0 || m.top == none && types != schema.TypeObject {
		return Refused
	}
	v, all := m.gather(types)
	v.start = size(m.text) - 1
	unsaid := word == "null" && m.mayBeUnsaid()
	verdict := Fits
	if v.alive.empty() && !unsaid {
		if all != 0 && m.top != none {
			return Refused
		}
		verdict = v.doubt() // nothing is valid here, so anything may be said
	}
	if types == schema.TypeArray || types == schema.TypeObject {
		return min(verdict, m.open(v, types == schema.TypeObject))
	}
	m.scalar = m.newScalar()
	m.scalar.value = v
	switch types {
	case schema.TypeString:
		return min(verdict, m.startString())
	case schema.TypeNumber:
		m.mode = inNumber
		return min(verdict, m.numberByte(b))
	}
	m.mode, m.fixed = inWord, word[1:]
	if !unsaid && m.allowing(v.alive, schema.Word(word)).empty() {
		return min(verdict, m.scalar.doubt())
	}
	return verdict
}

// doubt marks a value as suspect. Only the first time Breaks.
func (v *value) doubt() Verdict {
	if v.suspect {
		return Fits
	}
	v.suspect = true
	return Breaks
}

func (m *Matcher) allowing(alternatives span, v schema.Value) span {
	return m.filter(alternatives, func(s *schema.Schema) bool { return s.Allows(v) })
}

// closeScalar gives the validator the last word on a scalar that ends at an offset in text.
func (m *Matcher) closeScalar(v schema.Value, end int32) Verdict {
	met := m.allowing(m.scalar.alive, v)
	if met.empty() && v.Kind == schema.Null && m.mayBeUnsaid() {
		m.record(unsaid, m.scalar.value, end)
		m.mode = afterValue
		return Fits
	}
	return m.closeValue(m.scalar.value, met, end)
}

// closeValue ends a value that met some alternatives, and drops those of its parent that asked for others.
func (m *Matcher) closeValue(v value, met span, end int32) Verdict {
	if m.mode = afterValue; m.top == none {
		m.expect("}", afterCall)
	}
	switch {
	case m.ending && !v.suspect:
	case m.ending || met.empty():
		m.record(invalidValue, v, end)
		return v.doubt()
	case m.top != none && len(m.list(m.frames[m.top].alive)) > 1:
		f := m.frames[m.top]
		f.alive = m.filter(f.alive, func(parent *schema.Schema) bool {
			return slices.ContainsFunc(m.child(&f, parent).Alternatives(), func(s *schema.Schema) bool {
				return slices.Contains(m.list(met), s)
			})
		})
		m.setTop(f)
	}
	return Fits
}
