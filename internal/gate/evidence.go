package gate

import (
	"iter"
	"slices"
	"strings"

	"github.com/thimble/thimble/internal/schema"
)

// evidence is a request, read once for all the calls of an answer.
type evidence struct {
	request    Request
	isOnlyCall bool // the answer has one call, so all of the request is about it
	text       *passage
	context    *passage // read when a value is not in the text
	used       []bool   // for each word of the text, whether a value of some call accounts for it
	named      []bool   // whether that value is a string
	copied     []bool   // and whether it is an option or a text of several words
}

func newEvidence(request Request, calls []Call) *evidence {
	text := read(request.Text)
	n := len(text.words)
	e := &evidence{request: request, isOnlyCall: len(calls) == 1, text: text, used: make([]bool, n), named: make([]bool, n), copied: make([]bool, n)}
	for _, call := range calls {
		for f, v := range leaves(field{schema: call.Parameters}, call.Arguments) {
			for s := range text.places(f, v) {
				mark(e.used, s)
				if v.Kind != schema.String {
					continue
				}
				mark(e.named, s)
				if s.to-s.from > 1 && !text.isAllOf(s) || f.schema.Enum != nil && text.lettersOf(s) == readName(v.Text).letters {
					mark(e.copied, s)
				}
			}
		}
	}
	return e
}

// isAllOf reports whether a span is the whole request, courtesies aside. A value that long is the model's echo.
func (p *passage) isAllOf(s span) bool {
	const courtesies wordList = " please pls ok okay hey thanks thank you "
	isPlain := func(w word) bool { return !courtesies.has(w.text) }
	return !slices.ContainsFunc(p.words[:s.from], isPlain) && !slices.ContainsFunc(p.words[s.to:], isPlain)
}

func mark(words []bool, s span) {
	for i := s.from; i < s.to; i++ {
		words[i] = true
	}
}

func (e *evidence) isUsed(s span) bool { return slices.Contains(e.used[s.from:s.to], true) }

func (e *evidence) earlier() *passage {
	if e.context == nil {
		e.context = read(strings.Join(e.request.Context, ";\n"))
	}
	return e.context
}

// anywhere reports whether something holds of the request or else of its context.
func (e *evidence) anywhere(holds func(*passage) bool) bool {
	return holds(e.text) || len(e.request.Context) > 0 && holds(e.earlier())
}

// todays returns the days that relative dates may count from: the clock's, and any that the context states.
func (e *evidence) todays() []date {
	const most = 8
	var days []date
	if !e.request.Now.IsZero() {
		days = append(days, dateOf(e.request.Now))
	}
	for _, p := range []*passage{e.text, e.earlier()} {
		for _, d := range p.measured().dates {
			if d.year > 0 && d.day > 0 && len(days) < most && (p != e.text || p.is(d.from-2, " today todays date ")) {
				days = append(days, d)
			}
		}
	}
	return days
}

// places yields where a passage gives a string or a number.
func (p *passage) places(f field, v schema.Value) iter.Seq[span] {
	return func(yield func(span) bool) {
		switch {
		case v.Kind == schema.Number:
			wanted := f.numberWanted(v)
			for _, q := range p.measured().quantities {
				if wanted.fits(q) && !yield(q.span) {
					return
				}
			}
		case v.Kind != schema.String:
		case f.schema.Enum != nil:
			p.findMeaning(readName(v.Text).phrase)(yield)
		default:
			p.find(read(v.Text).phrase)(yield)
		}
	}
}

// field is a place in a call's arguments.
type field struct {
	path, name  string
	description string
	schema      *schema.Schema
	optional    bool
}

func (f field) member(key string, v schema.Value) field {
	member := field{path: schema.JoinKey(f.path, key), name: key, schema: f.schema.Member(key), optional: true}
	if p := f.schema.Property(key); p != nil {
		member.optional = !p.Required
	}
	return member.holding(v)
}

func (f field) item(i int, v schema.Value) field {
	return field{path: schema.JoinIndex(f.path, i), name: f.name, description: f.description, schema: f.schema.Item(i)}.holding(v)
}

// holding narrows the field to the alternative of its schema that a value takes.
func (f field) holding(v schema.Value) field {
	if f.schema == nil {
		f.schema = schema.Any()
	}
	if f.schema.Description != "" {
		f.description = f.schema.Description
	}
	f.schema = f.schema.Select(v)
	return f
}

// isNamed reports whether a word of the field's name is in a list.
func (f field) isNamed(list wordList) bool {
	return slices.ContainsFunc(readName(f.name).words, func(w word) bool { return list.has(w.text) || list.has(w.stem) })
}

// leaves yields every value that is neither an array nor an object.
func leaves(f field, v schema.Value) iter.Seq2[field, schema.Value] {
	var walk func(field, schema.Value, func(field, schema.Value) bool) bool
	walk = func(f field, v schema.Value, yield func(field, schema.Value) bool) bool {
		for i, item := range v.Items {
			if !walk(f.item(i, item), item, yield) {
				return false
			}
		}
		for _, m := range v.Members {
			if !walk(f.member(m.Key, m.Value), m.Value, yield) {
				return false
			}
		}
		return v.Kind == schema.Array || v.Kind == schema.Object || yield(f, v)
	}
	return func(yield func(field, schema.Value) bool) { walk(f.holding(v), v, yield) }
}
