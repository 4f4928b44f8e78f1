package schema

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sync"
)

// Any returns the schema that allows every value.
func Any() *Schema { return anything() }

var anything = sync.OnceValue(func() *Schema {
	s := newSchema(nil)
	s.Source, s.Items, s.Additional = Value{Kind: Object}, s, s
	return s
})

func newSchema(rules []*rule) *Schema {
	s := &Schema{Types: TypeAny, MaxLength: Unlimited, MaxItems: Unlimited, rules: rules}
	s.alternatives = []*Schema{s}
	return s
}

// resolver makes one Schema for each set of rules that some value must meet together. There can be exponentially many
// sets, so its work is held in proportion to the document's size.
type resolver struct {
	views    map[string]*Schema
	pending  []*Schema
	budget   int
	problems []Problem
	err      error
}

func resolve(root *rule, size int) (*Schema, error) {
	z := resolver{views: map[string]*Schema{}, budget: 4096 + 4*size}
	s := z.view([]*rule{root})
	for i := 0; i < len(z.pending) && z.err == nil; i++ {
		z.build(z.pending[i])
	}
	if z.err != nil {
		return nil, z.err
	}
	s.problems = z.problems
	return s, nil
}

func (z *resolver) spend(at *rule, work int) bool {
	if z.budget -= work; z.budget < 0 && z.err == nil {
		z.err = &Error{Path: at.path(), Keyword: "schema", Message: "grows too large when $ref, allOf, anyOf and oneOf are multiplied out"}
	}
	return z.err == nil
}

// view returns the Schema for a set of rules, to be built later.
func (z *resolver) view(rules []*rule) *Schema {
	if len(rules) == 0 {
		return Any()
	}
	key := make([]byte, 0, 32)
	for _, r := range rules {
		key = binary.AppendUvarint(key, uint64(r.id))
	}
	s := z.views[string(key)]
	if s == nil {
		s = newSchema(rules)
		z.views[string(key)] = s
		z.pending = append(z.pending, s)
	}
	return s
}

// way is one choice of branches from every anyOf and oneOf that applies to a value.
type way struct {
	chosen []*rule
	flat   []*rule   // every rule whose own keywords apply
	open   [][]*rule // the branches still to choose among
	types  Types
}

// include adds a rule, and those that it always brings with it.
func (z *resolver) include(w *way, r *rule) {
	if !z.spend(r, 1+len(w.flat)/4) || slices.Contains(w.flat, r) {
		return
	}
	w.flat = append(w.flat, r)
	w.types &= r.types
	for _, branches := range [...][]*rule{r.anyOf, r.oneOf} {
		if branches != nil {
			w.open = append(w.open, branches)
		}
	}
	for _, part := range r.allOf {
		z.include(w, part)
	}
}

// expand appends every way to finish w that allows some type.
func (z *resolver) expand(ways []way, w way) []way {
	if w.types == 0 || z.err != nil {
		return ways
	}
	if len(w.open) == 0 {
		if len(ways) == MaxAlternatives {
			z.err = &Error{Path: w.flat[0].path(), Keyword: "anyOf", Message: fmt.Sprintf("and oneOf give more than %d alternatives", MaxAlternatives)}
		}
		return append(ways, w)
	}
	for _, branch := range w.open[0] {
		next := way{append(slices.Clip(w.chosen), branch), slices.Clip(w.flat), slices.Clip(w.open[1:]), w.types}
		z.include(&next, branch)
		ways = z.expand(ways, next)
	}
	return ways
}

func (z *resolver) build(s *Schema) {
	common := way{types: TypeAny}
	for _, r := range s.rules {
		z.include(&common, r)
	}
	ways := z.expand(nil, common)
	isNull := func(w way) bool { return w.types == TypeNull }
	switch {
	case len(ways) == 0:
		s.Types = 0
	case len(ways) == 1:
		z.merge(s, ways[0])
	case len(ways) == 2 && isNull(ways[0]) != isNull(ways[1]):
		z.merge(s, ways[1-slices.IndexFunc(ways, isNull)])
		if null := Word("null"); !s.Types.Has(TypeNull) && z.allows(s, null) {
			if s.Types |= TypeNull; s.Enum != nil {
				s.Enum = append(s.Enum, null)
			}
		}
	default:
		z.unite(s, ways)
		z.annotate(s, common.flat)
	}
	s.Source = *s.rules[0].source
}

func (z *resolver) unite(s *Schema, ways []way) {
	s.Types = 0
	for _, w := range ways {
		alternative := newSchema(slices.Concat(w.chosen, s.rules))
		z.merge(alternative, w)
		alternative.Source = *w.chosen[0].source
		if w.types == TypeNull && alternative.Enum == nil {
			alternative.Enum = []Value{Word("null")}
		}
		s.AnyOf = append(s.AnyOf, alternative)
		s.Types |= alternative.Types
		s.Enum = append(s.Enum, alternative.Enum...)
	}
	if slices.ContainsFunc(s.AnyOf, func(a *Schema) bool { return a.Enum == nil }) {
		s.Enum = nil
	}
	s.alternatives = s.AnyOf
}

// allows validates a value of the schema's own, at the resolver's expense.
func (z *resolver) allows(s *Schema, v Value) bool {
	if z.err != nil {
		return false
	}
	var x validator
	ok := x.all(s.rules, v, "")
	z.spend(s.rules[0], 1+x.steps/16)
	return ok
}
