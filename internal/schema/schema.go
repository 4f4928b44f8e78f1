// Package schema is the one reading of JSON and JSON Schema: keys keep their order and numbers are never rounded.
//
// ParseJSON gives a Value. Compile turns a Value into a Schema, whose fields are a resolved view for prompts,
// grammars and gates, and whose Validate follows draft 2020-12 with formats asserted. A keyword is enforced, accepted
// as an annotation, or refused by name. Everything is read-only once made, and safe for concurrent use.
package schema

import "slices"

// Limits on input. What exceeds one is refused with an error that names it.
const (
	MaxDepth        = 128     // nested arrays and objects in any JSON; also references and combinators in a chain
	MaxValues       = 1 << 20 // values in any JSON
	MaxNumberLength = 400     // bytes in a number
	MaxExponent     = 9999    // size of a number's power of ten
	MaxSize         = 1 << 20 // bytes in a schema, without white space
	MaxProperties   = 1024    // declared keys of one object
	MaxAlternatives = 1024    // ways to satisfy the anyOf and oneOf of one value
	MaxPatternSize  = 4096    // bytes in a pattern
	MaxPatternSteps = 20000   // steps in all the patterns of a schema, once counted repeats are unrolled
)

// Types is a set of JSON types.
type Types uint8

// The types. A schema of type "number" has both TypeInteger and TypeFraction.
const (
	TypeNull Types = 1 << iota
	TypeBoolean
	TypeInteger
	TypeFraction
	TypeString
	TypeArray
	TypeObject

	TypeNumber = TypeInteger | TypeFraction
	TypeAny    = TypeNull | TypeBoolean | TypeNumber | TypeString | TypeArray | TypeObject
)

// Has reports whether t holds any of the other types.
func (t Types) Has(other Types) bool { return t&other != 0 }

// Names returns JSON Schema's names for the types, with "null" last.
func (t Types) Names() []string {
	var names []string
	for _, n := range typeNames {
		if t&n.types == n.types {
			names = append(names, n.name)
			t &^= n.types
		}
	}
	return names
}

var typeNames = [...]struct {
	name  string
	types Types
}{
	{"string", TypeString}, {"number", TypeNumber}, {"integer", TypeInteger}, {"boolean", TypeBoolean},
	{"array", TypeArray}, {"object", TypeObject}, {"null", TypeNull},
}

// Type returns the one type that v has.
func (v Value) Type() Types {
	if v.Kind == Number && v.Decimal().IsInteger() {
		return TypeInteger
	}
	return [...]Types{Null: TypeNull, Bool: TypeBoolean, Number: TypeFraction, String: TypeString, Array: TypeArray, Object: TypeObject}[v.Kind]
}

// Unlimited is the MaxLength or MaxItems of a schema that sets none.
const Unlimited = 1<<31 - 1

// Schema is a resolved view of a JSON Schema: references are followed, allOf is merged, and "X or null" is X with
// TypeNull. Recursive references make the graph cyclic, so a walker must stop where it meets a Schema inside itself.
type Schema struct {
	Source      Value // as written; the whole document for the root
	Description string
	Default     Value // absent if there is none, or if it does not validate
	Types       Types // empty if nothing is valid

	// AnyOf holds the alternatives of anyOf and oneOf, each merged with the keywords around it and without
	// alternatives of its own. When it is set, so are Types and, if they all have one, Enum, but no field below that.
	AnyOf []*Schema

	Enum             []Value // the valid values of enum or const; nil if there is neither
	Minimum, Maximum *Bound

	MinLength, MaxLength int
	Format               string     // as written, enforced or not
	Patterns             []*Pattern // of pattern, and of an enforced format

	PrefixItems        []*Schema
	Items              *Schema // never nil when Types has TypeArray
	MinItems, MaxItems int

	Properties []Property // in declared order, then keys that are only named in required
	// Additional is the schema of undeclared keys in an object that is meant to have some: one with no Properties, or
	// with a schema under additionalProperties. Otherwise it is nil, even if Validate would let such keys pass.
	Additional *Schema

	// Inexact says that an array or object may satisfy the fields above and still not validate.
	Inexact bool

	rules        []*rule // all must hold
	alternatives []*Schema
	problems     []Problem
}

// Bound is a minimum or a maximum.
type Bound struct {
	Value     Decimal
	Text      string // as written
	Exclusive bool
}

// Property is a declared key of an object.
type Property struct {
	Name     string
	Schema   *Schema
	Required bool
}

// Alternatives returns AnyOf, or else the schema alone.
func (s *Schema) Alternatives() []*Schema { return s.alternatives }

// Property returns a declared key, or nil.
func (s *Schema) Property(name string) *Property {
	if i := slices.IndexFunc(s.Properties, func(p Property) bool { return p.Name == name }); i >= 0 {
		return &s.Properties[i]
	}
	return nil
}

// Member returns the schema of a key's value, or nil if the object is not meant to have that key.
func (s *Schema) Member(key string) *Schema {
	if p := s.Property(key); p != nil {
		return p.Schema
	}
	return s.Additional
}

// Item returns the schema of an array's i-th item.
func (s *Schema) Item(i int) *Schema {
	if i < len(s.PrefixItems) {
		return s.PrefixItems[i]
	}
	return s.Items
}
