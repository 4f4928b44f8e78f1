package gate

import (
	"slices"
	"strings"

	"github.com/thimble/thimble/internal/schema"
)

// review is the check of one call.
type review struct {
	*evidence
	call     Call
	name     *passage
	about    *passage // the tool's name and description
	unsaid   []string // paths of values that nobody said
	repaired []string // paths of values that were dropped or respelled
}

func newReview(e *evidence, call Call) *review {
	return &review{evidence: e, call: call, name: readName(call.Name), about: read(spaced(call.Name) + ". " + call.Description)}
}

// finding is what the request says about a value.
type finding struct {
	// heard is true if the request speaks of the value, or of another in its place. Such a value is never dropped.
	heard bool
	// faults are why the value cannot be delivered.
	faults []Reason
}

var (
	said       = finding{heard: true}
	unremarked = finding{} // not said, but harmless if it has to stay
)

func (r *review) neverSaid(f field) finding {
	r.unsaid = append(r.unsaid, f.path)
	return finding{faults: []Reason{ungrounded(f)}}
}

// saidOtherwise is the finding on a value in whose place the request has another.
func (r *review) saidOtherwise(f field, asked schema.Value) finding {
	result := r.neverSaid(f)
	result.heard = true
	if asked.Exists() {
		if violations := f.schema.ValidateAt(f.path, asked); violations != nil {
			result.faults = []Reason{notAllowed(violations[0])}
		}
	}
	return result
}

// arguments returns the repaired arguments, and one reason for each field that is at fault.
func (r *review) arguments() (schema.Value, []Reason) {
	root := field{schema: r.call.Parameters}.holding(r.call.Arguments)
	arguments, found := r.value(root, r.call.Arguments)
	violations := slices.DeleteFunc(slices.Clone(r.call.Violations), func(v schema.Violation) bool {
		return slices.ContainsFunc(r.repaired, func(path string) bool { return isWithin(v.Path, path) })
	})
	var reasons []Reason
	for _, v := range slices.Concat(r.call.Parameters.Validate(arguments), violations) {
		reasons = append(reasons, notAllowed(v))
	}
	var distinct []Reason
	for _, reason := range append(reasons, found.faults...) {
		i := slices.IndexFunc(distinct, func(other Reason) bool { return other.Field == reason.Field })
		if i < 0 {
			distinct = append(distinct, reason)
		} else if distinct[i].Code == NotAllowed && slices.Contains(found.faults, reason) {
			distinct[i].Message = reason.Message // so as not to repeat a value that nobody said
		}
	}
	return arguments, distinct
}

func isWithin(path, outer string) bool {
	rest, ok := strings.CutPrefix(path, outer)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

func (r *review) value(f field, v schema.Value) (schema.Value, finding) {
	switch {
	case v.Kind == schema.Object:
		return r.object(f, v)
	case v.Kind == schema.Array:
		return r.array(f, v)
	case v.Kind == schema.Null:
		if !f.optional && f.schema.Default.Exists() && !f.schema.Allows(v) {
			r.repaired = append(r.repaired, f.path)
			return f.schema.Default, unremarked
		}
		return v, unremarked
	case len(f.schema.Enum) == 1 && !f.optional && v.Equal(f.schema.Enum[0]) && !f.isNamed(things):
		return v, unremarked
	case v.Kind == schema.Bool:
		return v, r.boolean(f, v)
	case v.Kind == schema.Number:
		return v, r.number(f, v)
	case f.schema.Enum != nil:
		return r.option(f, v)
	}
	return r.freeText(f, v)
}

func (r *review) object(f field, v schema.Value) (schema.Value, finding) {
	var all finding
	kept := schema.Value{Kind: schema.Object}
	for _, m := range v.Members {
		member := f.member(m.Key, m.Value)
		value, found := r.value(member, m.Value)
		if member.optional && !found.heard {
			r.repaired = append(r.repaired, member.path)
			continue
		}
		kept.Members = append(kept.Members, schema.Member{Key: m.Key, Value: value})
		all = finding{all.heard || found.heard, append(all.faults, found.faults...)}
	}
	for _, p := range f.schema.Properties {
		if !p.Required && !kept.Get(p.Name).Exists() {
			all.faults = append(all.faults, r.leftOut(f.member(p.Name, schema.Value{}))...)
		}
	}
	return kept, all
}

func (r *review) array(f field, v schema.Value) (schema.Value, finding) {
	all := finding{heard: len(v.Items) == 0 && r.mentions(readName(f.name))}
	kept := schema.Value{Kind: schema.Array}
	for i, item := range v.Items {
		value, found := r.value(f.item(i, item), item)
		kept.Items = append(kept.Items, value)
		all = finding{all.heard || found.heard, append(all.faults, found.faults...)}
	}
	return kept, all
}

// leftOut finds an optional value that the request asks for and the schema forbids. Without it, "turn off the
// garage lights" would turn off all the others.
func (r *review) leftOut(f field) []Reason {
	asked := r.unlistedOption(f)
	if f.schema.Types.Has(schema.TypeNumber) && f.schema.Types != schema.TypeAny {
		asked = r.spareQuantity(f, true)
	}
	if asked.Exists() {
		if violations := f.schema.ValidateAt(f.path, asked); violations != nil && violations[0].Keyword != "type" {
			return []Reason{notAllowed(violations[0])}
		}
	}
	return nil
}

// fallback is the finding on a value that the request does not give.
func (r *review) fallback(f field, v schema.Value) finding {
	if f.isDefault(v) {
		return unremarked
	}
	return r.neverSaid(f)
}

// isDefault reports whether the schema, or the words after "default" in its description, give the value.
func (f field) isDefault(v schema.Value) bool {
	if f.schema.Default.Exists() {
		return f.schema.Default.Equal(v)
	}
	_, after, ok := strings.Cut(strings.ToLower(f.description), "default")
	if !ok {
		return false
	}
	for range read(after).places(f, v) {
		return true
	}
	return v.Kind == schema.Bool && strings.Contains(after, v.Text)
}

// mentions reports whether the request has a word of a name or a description that is not the whole tool's too.
func (r *review) mentions(about *passage) bool {
	return slices.ContainsFunc(about.words, func(w word) bool {
		return !glue.has(w.text) && !r.name.has(w.phrase()) && r.text.echoes(w)
	})
}

// echoes reports whether the passage has a word in some form, or a synonym of it.
func (p *passage) echoes(w word) bool {
	return slices.ContainsFunc(p.words, w.resembles) || p.hasMeaning(w.phrase())
}

// hasSpareWords reports whether the request has a word that neither a value nor the tool accounts for.
// Without one, it cannot have given the field's value in words that the lexicon lacks.
func (r *review) hasSpareWords(f field) bool {
	name := readName(f.name)
	for i, w := range r.text.words {
		if !r.used[i] && !glue.has(w.text) && !r.name.has(w.phrase()) && !name.has(w.phrase()) && unitOf(w.text) == nil {
			return true
		}
	}
	return false
}

// rival returns what the request names, and no call uses, of the same kind as a value: another room, say.
func (r *review) rival(kind string) (name string, m *meaning) {
	if kind == "" {
		return "", nil
	}
	for _, m := range theLexicon().byKind[kind] {
		for _, name := range m.names {
			if len(name.letters) <= 3 && name.letters != m.names[0].letters || r.name.has(name) {
				continue // too short to be sure of, or the tool's own subject
			}
			for s := range r.text.find(name) {
				if !slices.Contains(r.named[s.from:s.to], true) {
					return r.text.slice(s), m
				}
			}
		}
	}
	return "", nil
}
