package grammar

import (
	"slices"
	"strings"

	"github.com/thimble/thimble/internal/schema"
)

type cause uint8

const (
	invalidValue cause = iota
	unsaid
	leadingZero
	pastLimit
)

// fault is a Violation not yet put into words, which is too slow to do while tokens are being tried.
type fault struct {
	declared   *schema.Schema
	text       span
	parent     int32 // the frame that the value lies in
	call, tool int32
	cause      cause
}

func (m *Matcher) record(why cause, v value, end int32) {
	m.faults = append(m.faults, fault{v.declared, span{v.start, end}, m.top, m.call, m.tool, why})
}

// overrun notes that a limit was passed. A value that is already suspect will be reported for that instead.
func (m *Matcher) overrun() Verdict {
	if m.ending {
		return Fits
	}
	if m.ending = true; !m.inScalar() || !m.scalar.suspect {
		m.record(pastLimit, value{}, 0)
	}
	return Breaks
}

func (m *Matcher) inScalar() bool {
	return m.mode == inString || m.mode == inNumber || m.mode == inWord
}

// Path returns the path of the value being read, such as "guests[0].name".
func (m *Matcher) Path() string { return m.path(m.top) }

// path returns the path of a frame's present value, or of the frame itself while it waits for a key.
func (m *Matcher) path(top int32) string {
	if top == none {
		return ""
	}
	f := &m.frames[top]
	parent := m.path(f.parent)
	if !f.object {
		return schema.JoinIndex(parent, int(max(f.count-1, 0)))
	}
	keys := int32(0)
	for i := f.lastKey; i != none; i = m.keys[i].previous {
		keys++
	}
	if keys == 0 || keys < f.count {
		return parent
	}
	return schema.JoinKey(parent, strings.Clone(m.keyText(f.lastKey)))
}

// Violations lists the values so far that their schemas do not allow. One that has not ended is judged as it stands:
// 4 is below a range of 10 to 30 until it has become 40. Rarely, as 5 becomes 5e-1, it proves to be allowed after all.
func (m *Matcher) Violations() []Violation {
	var all []Violation
	add := func(call, tool int32, v schema.Violation) {
		same := func(w Violation) bool { return w.Call == int(call) && w.Path == v.Path && w.Keyword == v.Keyword }
		if !slices.ContainsFunc(all, same) {
			all = append(all, Violation{int(call), int(tool), v})
		}
	}
	for _, f := range m.faults {
		add(f.call, f.tool, m.explain(f))
	}
	if m.inScalar() && m.scalar.suspect {
		v := blame(m.scalar.declared, m.Path(), m.unfinished())
		v.Value = schema.Value{}
		add(m.call, m.tool, v)
	}
	for top := m.top; top != none; top = m.frames[top].parent {
		if f := &m.frames[top]; f.hopeless {
			add(m.call, m.tool, schema.Forbidden(m.path(f.parent)))
		} else if f.suspect {
			add(m.call, m.tool, schema.Violation{Path: m.path(f.parent), Keyword: "maxItems", Message: "has too many items"})
		}
	}
	return all
}

// unfinished returns the scalar being read, as it stands.
func (m *Matcher) unfinished() schema.Value {
	if m.mode == inString {
		return schema.Text(m.decoded())
	}
	text := string(m.text[m.scalar.start:])
	if m.mode == inWord {
		text += m.fixed
	}
	return schema.Word(text)
}

func (m *Matcher) explain(f fault) schema.Violation {
	path := m.path(f.parent)
	switch f.cause {
	case unsaid:
		return schema.Missing(path)
	case leadingZero:
		return schema.Violation{Path: path, Keyword: "type", Message: "must be a number without a leading zero"}
	case pastLimit:
		return schema.Violation{Path: path, Keyword: Limit, Message: "is longer or deeper than an answer may be"}
	}
	v, _ := schema.ParseJSON(m.text[f.text.start:f.text.end]) // the matcher let only JSON through
	return blame(f.declared, path, v)
}

// blame picks the violation that best says why a value was refused.
func blame(declared *schema.Schema, path string, v schema.Value) schema.Violation {
	found := declared.ValidateAt(path, v)
	if i := slices.IndexFunc(found, func(w schema.Violation) bool { return w.Path == path }); len(found) > 0 {
		return found[max(i, 0)]
	}
	// The value is unfinished, or valid only by keys that the grammar does not offer.
	unnamed := schema.Forbidden(path)
	unnamed.Value = v
	return unnamed
}
