package grammar

import "github.com/thimble/thimble/internal/schema"

// Matcher follows one answer. It is not safe for concurrent use.
//
// JSON's syntax is deterministic, so there is one stack however many alternatives anyOf leaves open: each level lists
// the alternatives that are still alive. All state but the small current part lies in slices that only grow, so going
// back is a copy and a few truncations.
type Matcher struct {
	state
	offered []*Tool
	options Options

	text    []byte
	chars   []byte           // the decoded characters of strings
	frames  []frame          // every version of every open array and object
	keys    []key            // linked, for each object
	schemas []*schema.Schema // lists of alternatives
	threads []int32          // states of patterns
	faults  []fault

	scratch []byte
	walker  walker
}

type mode uint8

const (
	atCalls    mode = iota // before the first call
	afterCall              // before a comma or the last bracket
	inFixed                // in text that has one spelling
	inName                 // of a tool
	atFirstKey             // before a key or a closing brace
	atKey
	inKey
	atFirstItem // before a value or a closing bracket
	atValue
	inString
	inNumber
	inWord // true, false or null
	afterValue
	done
)

const none = -1

type state struct {
	fixed  string // what remains of inFixed or inWord
	scalar scalar // the name, key or scalar value being read
	top    int32  // the innermost frame, or none
	call   int32
	tool   int32
	mode   mode
	then   mode // follows inFixed
	ending bool // a limit was passed: values are unchecked, and must close as soon as they can
}

// span is a range of one of the Matcher's slices.
type span struct{ start, end int32 }

// value is what scalars, arrays and objects have in common while they are open.
type value struct {
	declared *schema.Schema
	alive    span  // the alternatives that it may yet meet
	start    int32 // in text
	suspect  bool  // it seems unable to meet any; the last word is spoken when it closes
}

// Mark is a point to which a Matcher can return.
type Mark struct {
	state
	text, chars, frames, keys, schemas, threads, faults int32
}

// NewMatcher starts an answer over the offered tools, whose names differ.
func NewMatcher(offered []*Tool, options Options) *Matcher {
	m := &Matcher{offered: offered, options: options}
	m.top, m.tool = none, none
	m.expect("[", atCalls)
	return m
}

func size[T any](s []T) int32 { return int32(len(s)) }

// Mark returns the present point. It allocates nothing.
func (m *Matcher) Mark() Mark {
	return Mark{m.state, size(m.text), size(m.chars), size(m.frames), size(m.keys), size(m.schemas), size(m.threads), size(m.faults)}
}

// Restore goes back to an earlier point. Marks taken after that point become invalid.
func (m *Matcher) Restore(mark Mark) { m.restore(&mark) }

func (m *Matcher) restore(mark *Mark) {
	m.state = mark.state
	m.text, m.chars, m.frames, m.keys = m.text[:mark.text], m.chars[:mark.chars], m.frames[:mark.frames], m.keys[:mark.keys]
	m.schemas, m.threads, m.faults = m.schemas[:mark.schemas], m.threads[:mark.threads], m.faults[:mark.faults]
}

// Try judges a token's bytes and changes nothing. An empty piece is Refused.
func (m *Matcher) Try(piece []byte) Verdict {
	mark := m.Mark()
	verdict := m.feed(piece)
	m.restore(&mark)
	return verdict
}

// Accept judges a token's bytes and, unless they are Refused, takes them.
func (m *Matcher) Accept(piece []byte) Verdict {
	mark := m.Mark()
	verdict := m.feed(piece)
	if verdict == Refused {
		m.restore(&mark)
	}
	return verdict
}

// Done reports whether the answer's last bracket has been accepted.
func (m *Matcher) Done() bool { return m.mode == done }

// Text returns the answer so far, valid until the next Restore. It is the bytes accepted, but for any digits after a
// number's leading zero, which are a Violation.
func (m *Matcher) Text() []byte { return m.text[:len(m.text):len(m.text)] }

func (m *Matcher) feed(piece []byte) Verdict {
	if len(piece) == 0 {
		return Refused
	}
	verdict := Fits
	for i := 0; i < len(piece) && verdict != Refused; i++ {
		verdict = min(verdict, m.step(piece[i]))
	}
	return verdict
}

// step takes one byte, which its handlers find at the end of text. After Refused, the caller must restore a Mark.
func (m *Matcher) step(b byte) Verdict {
	m.text = append(m.text, b)
	verdict := m.dispatch(b)
	if len(m.text) > MaxAnswerLength && m.top != none {
		return min(verdict, m.overrun())
	}
	return verdict
}

func (m *Matcher) dispatch(b byte) Verdict {
	switch m.mode {
	case inFixed, inWord:
		return m.fixedByte(b)
	case atCalls, afterCall:
		return m.callsByte(b)
	case inName:
		return m.nameByte(b)
	case atFirstKey, atKey:
		if b == '}' && m.mode == atFirstKey {
			return m.closeObject()
		}
		return m.startKey(b)
	case inKey:
		return m.keyByte(b)
	case atFirstItem:
		return m.firstItemByte(b)
	case atValue:
		return m.startValue(b)
	case inString:
		return m.stringByte(b)
	case inNumber:
		return m.numberByte(b)
	case afterValue:
		return m.afterValueByte(b)
	}
	return Refused
}

func (m *Matcher) expect(text string, then mode) Verdict {
	m.mode, m.fixed, m.then = inFixed, text, then
	return Fits
}

func (m *Matcher) fixedByte(b byte) Verdict {
	if b != m.fixed[0] {
		return Refused
	}
	if m.fixed = m.fixed[1:]; m.fixed != "" {
		return Fits
	}
	if m.mode == inWord {
		return m.closeScalar(schema.Word(view(m.text[m.scalar.start:])), size(m.text))
	}
	if m.mode = m.then; m.mode == inName {
		m.scalar = m.newScalar()
	}
	return Fits
}

func (m *Matcher) callsByte(b byte) Verdict {
	first := m.mode == atCalls
	switch {
	case b == ']' && (!first || !m.options.Required || len(m.offered) == 0):
		m.mode = done
		return Fits
	case b == '{' && first && len(m.offered) > 0:
		return m.expect(`"name":"`, inName)
	case b == ',' && !first && !m.ending && int(m.call)+1 != m.options.MaxCalls:
		verdict := Fits
		if m.call+1 == MaxItems {
			verdict = m.overrun()
		}
		m.call, m.tool = m.call+1, none
		return min(verdict, m.expect(`{"name":"`, inName))
	}
	return Refused
}

func (m *Matcher) nameByte(b byte) Verdict {
	_, status := m.readChar(b)
	for i := 0; i < len(m.offered) && status != invalid; i++ {
		if name := m.offered[i].name; status == closed && name == m.decoded() {
			m.tool = int32(i)
			return m.expect(`,"arguments":`, atValue)
		} else if status != closed && m.spelling(name) {
			return Fits
		}
	}
	return Refused
}
