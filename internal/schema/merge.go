package schema

import (
	"cmp"
	"fmt"
	"slices"
)

// Problem is a contradiction in a schema. Compile accepts it, as JSON Schema does.
type Problem struct {
	Err *Error
	// Stray marks a default or an enum value that does not validate, which the resolved view leaves out.
	// Any other problem is a pair of bounds with nothing between them.
	Stray bool
}

// Problems lists the first contradictions in a schema that Compile returned.
func (s *Schema) Problems() []Problem { return s.problems }

func (z *resolver) problem(r *rule, stray bool, keyword, format string, args ...any) {
	if len(z.problems) == maxViolations {
		return
	}
	p := Problem{&Error{Path: r.path(), Keyword: keyword, Message: fmt.Sprintf(format, args...)}, stray}
	if !slices.ContainsFunc(z.problems, func(q Problem) bool { return *q.Err == *p.Err }) {
		z.problems = append(z.problems, p)
	}
}

// merge sets the fields of s to what all the rules of one way ask.
func (z *resolver) merge(s *Schema, w way) {
	s.Types = w.types
	for _, r := range w.flat {
		z.checkBounds(r)
		for i := range r.minimum {
			s.Minimum = tighter(s.Minimum, &r.minimum[i], 1)
		}
		for i := range r.maximum {
			s.Maximum = tighter(s.Maximum, &r.maximum[i], -1)
		}
		s.MinLength, s.MaxLength = max(s.MinLength, r.minLength), min(s.MaxLength, r.maxLength)
		s.MinItems, s.MaxItems = max(s.MinItems, r.minItems), min(s.MaxItems, r.maxItems)
		s.Format = cmp.Or(s.Format, r.format)
		s.Patterns = append(s.Patterns, r.patterns...)
		s.Inexact = s.Inexact || r.uniqueItems || r.choices != nil || r.oneOf != nil || r.not != nil ||
			r.propertyNames != nil || r.minProperties > 0 || r.maxProperties < Unlimited
	}
	z.mergeEnum(s, w)
	if s.Types.Has(TypeArray) {
		z.mergeItems(s, w.flat)
	}
	if s.Types.Has(TypeObject) {
		z.mergeProperties(s, w.flat)
	}
	z.annotate(s, w.flat)
}

// tighter returns the bound that allows less. inward is 1 for minimums and -1 for maximums.
func tighter(a, b *Bound, inward int) *Bound {
	if a == nil {
		return b
	}
	if order := b.Value.Compare(a.Value) * inward; order > 0 || order == 0 && b.Exclusive {
		return b
	}
	return a
}

func (z *resolver) checkBounds(r *rule) {
	for _, low := range r.minimum {
		for _, high := range r.maximum {
			if order := low.Value.Compare(high.Value); order > 0 || order == 0 && (low.Exclusive || high.Exclusive) {
				z.problem(r, false, low.keyword(true), "%s and %s %s leave no value", low.Text, high.keyword(false), high.Text)
			}
		}
	}
	counts := func(of string, least, most int) {
		if least > most {
			z.problem(r, false, "min"+of, "%d and max%s %d leave no value", least, of, most)
		}
	}
	counts("Length", r.minLength, r.maxLength)
	counts("Items", r.minItems, r.maxItems)
	counts("Properties", r.minProperties, r.maxProperties)
}

// keyword names a lower or an upper bound.
func (b *Bound) keyword(lower bool) string {
	switch {
	case lower && b.Exclusive:
		return "exclusiveMinimum"
	case lower:
		return "minimum"
	case b.Exclusive:
		return "exclusiveMaximum"
	}
	return "maximum"
}

func (z *resolver) mergeEnum(s *Schema, w way) {
	i := slices.IndexFunc(w.flat, func(r *rule) bool { return r.choices != nil })
	if i < 0 {
		return
	}
	r := w.flat[i]
	listed := r.choices[0]
	if len(listed.values) == 0 {
		z.problem(r, true, listed.keyword, "has no values")
	}
	s.Enum = make([]Value, 0, len(listed.values))
	for _, v := range listed.values {
		if z.allows(s, v) {
			s.Enum = append(s.Enum, v)
		} else if len(w.chosen) == 0 && len(s.rules) == 1 { // otherwise narrowing is the point
			z.stray(s, r, listed.keyword, v)
		}
	}
	if types := typesOf(s.Enum); types.Has(TypeFraction) {
		s.Types &= types | TypeNumber
	} else if types != 0 {
		s.Types &= types
	}
}

func (z *resolver) stray(s *Schema, r *rule, keyword string, v Value) {
	if z.err == nil && len(z.problems) < maxViolations && z.spend(r, 8) {
		z.problem(r, true, keyword, "%s is not valid: %s", abridge(v), s.Validate(v)[0].Error())
	}
}

// annotate takes the outermost description and default.
func (z *resolver) annotate(s *Schema, flat []*rule) {
	for _, r := range flat {
		s.Description = cmp.Or(s.Description, r.description)
		if v := r.source.Get("default"); v.Exists() && !s.Default.Exists() {
			if z.allows(s, v) {
				s.Default = v
			} else if len(s.rules) == 1 {
				z.stray(s, r, "default", v)
			}
		}
	}
}

// gather returns the view of the rules that each of flat has for one part of a value.
func (z *resolver) gather(flat []*rule, part func(*rule) *rule) *Schema {
	if !z.spend(flat[0], len(flat)) {
		return Any()
	}
	var rules []*rule
	for _, r := range flat {
		if sub := part(r); sub != nil && !slices.Contains(rules, sub) {
			rules = append(rules, sub)
		}
	}
	return z.view(rules)
}

func (z *resolver) mergeItems(s *Schema, flat []*rule) {
	for _, r := range flat {
		for i := len(s.PrefixItems); i < len(r.prefixItems); i++ {
			s.PrefixItems = append(s.PrefixItems, z.gather(flat, func(r *rule) *rule { return r.item(i) }))
		}
	}
	s.Items = z.gather(flat, func(r *rule) *rule { return r.items })
}

func (z *resolver) mergeProperties(s *Schema, flat []*rule) {
	declare := func(name string) *Property {
		if p := s.Property(name); p != nil {
			return p
		}
		view := z.gather(flat, func(r *rule) *rule { sub, _ := r.member(name); return sub })
		s.Properties = append(s.Properties, Property{Name: name, Schema: view})
		return &s.Properties[len(s.Properties)-1]
	}
	room := func(r *rule) bool {
		if len(s.Properties) > MaxProperties && z.err == nil {
			z.err = &Error{Path: r.path(), Keyword: "properties", Message: fmt.Sprintf("has more than %d keys", MaxProperties)}
		}
		return z.spend(r, 1)
	}
	closed, invited := false, false
	for _, r := range flat {
		for i := 0; i < len(r.properties) && room(r); i++ {
			declare(r.properties[i].name)
		}
		if r.additional != nil {
			closed = closed || r.additional.possible == 0
			invited = invited || len(r.additional.source.Members) > 0
		}
	}
	for _, r := range flat {
		for i := 0; i < len(r.required) && room(r); i++ {
			declare(r.required[i]).Required = true
		}
	}
	if !closed && (invited || len(s.Properties) == 0) {
		s.Additional = z.gather(flat, func(r *rule) *rule { return r.additional })
	}
}
