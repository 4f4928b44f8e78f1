package schema

import (
	"slices"
	"strings"
)

// rule is one subschema as written, with its keywords read. Validation runs on rules; a Schema is a view of some.
type rule struct {
	id     int
	source *Value
	parent *rule
	step   string // from the parent's value to this one's: ".key", "[]", or nothing for the same value
	shared bool   // the target of a $ref

	types    Types // of the keyword "type"
	possible Types // also counting references and combinators
	height   int   // of the longest chain of those; -1 while it is being measured

	description string
	choices     []choice // enum and const

	minimum, maximum []Bound
	multipleOf       Value

	minLength, maxLength int
	format               string
	patterns             []*Pattern

	prefixItems        []*rule
	items              *rule
	minItems, maxItems int
	uniqueItems        bool

	properties                   []namedRule
	required                     []string
	additional, propertyNames    *rule
	minProperties, maxProperties int

	allOf        []*rule // with $ref
	anyOf, oneOf []*rule
	not          *rule
}

type namedRule struct {
	name string
	rule *rule
}

// path names the field that a rule describes, for messages.
func (r *rule) path() string {
	var steps []string
	for ; r != nil; r = r.parent {
		steps = append(steps, r.step)
	}
	slices.Reverse(steps)
	return strings.TrimPrefix(strings.Join(steps, ""), ".")
}

// member returns the rule for a key's value, if any, and whether the key is declared.
func (r *rule) member(key string) (_ *rule, declared bool) {
	for _, p := range r.properties {
		if p.name == key {
			return p.rule, true
		}
	}
	return r.additional, false
}

// item returns the rule for an array's i-th item, if any.
func (r *rule) item(i int) *rule {
	if i < len(r.prefixItems) {
		return r.prefixItems[i]
	}
	return r.items
}

// choice is an enum or a const.
type choice struct {
	keyword string
	values  []Value
	index   map[string]struct{} // identities, for a long list
}

func newChoice(keyword string, values []Value) choice {
	c := choice{keyword: keyword, values: values}
	if len(values) > 64 {
		c.index = make(map[string]struct{}, len(values))
		for _, v := range values {
			c.index[v.identity()] = struct{}{}
		}
	}
	return c
}

func (c *choice) has(v Value) bool {
	if c.index != nil {
		_, ok := c.index[v.identity()]
		return ok
	}
	return slices.ContainsFunc(c.values, v.Equal)
}
