package schema

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// keyword reads one keyword into its rule.
func (c *compiler) keyword(r *rule, keyword string, v *Value) (err error) {
	switch keyword {
	case "type":
		var types Types
		if types, err = ParseTypes(*v); r.source.Get("nullable").IsTrue() { // OpenAPI 3.0
			types |= TypeNull
		}
		r.types &= types
	case "enum":
		r.choices, err = append(r.choices, newChoice(keyword, v.Items)), want(*v, Array)
	case "const":
		r.choices = append(r.choices, newChoice(keyword, []Value{*v}))

	case "minimum", "exclusiveMinimum":
		r.minimum, err = appendBound(r.minimum, *v, keyword == "exclusiveMinimum", r.source.Get("exclusiveMinimum"))
	case "maximum", "exclusiveMaximum":
		r.maximum, err = appendBound(r.maximum, *v, keyword == "exclusiveMaximum", r.source.Get("exclusiveMaximum"))
	case "multipleOf":
		if r.multipleOf = *v; v.Kind != Number || v.Decimal().Sign() <= 0 {
			err = errors.New("must be a number above 0")
		}

	case "minLength":
		r.minLength, err = readCount(*v)
	case "maxLength":
		r.maxLength, err = readCount(*v)
	case "pattern":
		err = c.pattern(r, *v)
	case "format":
		r.format, err = v.Text, want(*v, String)
		if p := formats()[r.format]; p != nil {
			r.patterns = append(r.patterns, p)
		}

	case "items":
		if v.Kind != Array {
			r.items = c.rule(v, r, "[]")
		} else if r.source.Get("prefixItems").Exists() {
			err = errors.New("cannot be a list beside prefixItems")
		} else { // a tuple, before draft 2020-12
			r.prefixItems, err = c.list(v, r, "[]")
		}
	case "additionalItems":
		if r.source.Get("items").Kind == Array {
			r.items = c.rule(v, r, "[]")
		}
	case "prefixItems":
		r.prefixItems, err = c.list(v, r, "[]")
	case "minItems":
		r.minItems, err = readCount(*v)
	case "maxItems":
		r.maxItems, err = readCount(*v)
	case "uniqueItems":
		r.uniqueItems, err = v.IsTrue(), want(*v, Bool)

	case "properties":
		err = c.properties(r, v)
	case "required":
		r.required, err = readKeys(*v)
	case "additionalProperties":
		r.additional = c.rule(v, r, ".*")
	case "propertyNames":
		r.propertyNames = c.rule(v, r, "")
	case "minProperties":
		r.minProperties, err = readCount(*v)
	case "maxProperties":
		r.maxProperties, err = readCount(*v)

	case "$ref":
		if err = want(*v, String); err == nil {
			var target *rule
			target, err = c.reference(r, v.Text)
			r.allOf = append(r.allOf, target)
		}
	case "allOf":
		var parts []*rule
		parts, err = c.list(v, r, "")
		r.allOf = append(r.allOf, parts...)
	case "anyOf":
		r.anyOf, err = c.list(v, r, "")
	case "oneOf":
		r.oneOf, err = c.list(v, r, "")
	case "not":
		if r.not = c.rule(v, r, ""); v.Kind == Object && len(v.Members) == 0 {
			r.types = 0 // a common spelling of false
		}
	case "$id":
		if r.source != c.document {
			c.rebased = r
		}

	case "description":
		if v.Kind != Null {
			r.description, err = v.Text, want(*v, String)
		}
	case "$defs", "definitions", "default", "nullable", // read elsewhere
		"title", "examples", "example", "deprecated", "readOnly", "writeOnly", "$schema", "$comment", "$anchor",
		"contentEncoding", "contentMediaType", "contentSchema", "discriminator", "externalDocs", "xml",
		"optional", "propertyOrdering", "markdownDescription", "enumNames", "enumDescriptions":
	case "patternProperties", "dependencies", "dependentRequired", "dependentSchemas", "if", "then", "else",
		"contains", "minContains", "maxContains", "unevaluatedItems", "unevaluatedProperties",
		"$dynamicRef", "$dynamicAnchor", "$recursiveRef", "$recursiveAnchor", "$vocabulary":
		err = errors.New("is not supported")
	default:
		if !strings.HasPrefix(keyword, "x-") {
			err = errors.New(`is not a keyword of JSON Schema; fields go under "properties", and notes start with "x-"`)
		}
	}
	return err
}

func want(v Value, kind Kind) error {
	if v.Kind == kind {
		return nil
	}
	return errors.New("must be " + [...]string{Bool: "true or false", Number: "a number", String: "a string", Array: "a list", Object: "an object"}[kind])
}

// ParseTypes reads the value of the keyword "type".
func ParseTypes(v Value) (types Types, err error) {
	names := v.Items
	if len(names) == 0 {
		names = []Value{v}
	}
next:
	for _, name := range names {
		for _, known := range typeNames {
			if name.Kind == String && name.Text == known.name {
				types |= known.types
				continue next
			}
		}
		return 0, fmt.Errorf("%s is not one of %s", name, strings.Join(TypeAny.Names(), ", ")+", integer")
	}
	return types, nil
}

// appendBound also reads draft 4, where an exclusive keyword is a flag on the plain one.
func appendBound(bounds []Bound, v Value, exclusive bool, flag Value) ([]Bound, error) {
	if exclusive && v.Kind == Bool {
		return bounds, nil
	}
	if err := want(v, Number); err != nil {
		return nil, err
	}
	return append(bounds, Bound{Value: v.Decimal(), Text: v.Text, Exclusive: exclusive || flag.IsTrue()}), nil
}

func readCount(v Value) (int, error) {
	if v.Type() != TypeInteger || v.Decimal().Sign() < 0 {
		return 0, errors.New("must be a whole number, 0 or more")
	}
	if d := v.Decimal(); d.Magnitude() <= 9 {
		return strconv.Atoi(d.integerText())
	}
	return Unlimited, nil
}

func readKeys(v Value) ([]string, error) {
	if v.Kind != Array && v.Kind != Null || slices.ContainsFunc(v.Items, func(key Value) bool { return key.Kind != String }) {
		return nil, errors.New("must be a list of keys, on the object that has them")
	}
	if len(v.Items) > MaxProperties {
		return nil, fmt.Errorf("has more than %d keys", MaxProperties)
	}
	keys := make([]string, len(v.Items))
	for i, key := range v.Items {
		keys[i] = key.Text
	}
	return keys, nil
}

func (c *compiler) list(v *Value, parent *rule, step string) ([]*rule, error) {
	if len(v.Items) == 0 {
		return nil, errors.New("must be a list of one or more schemas")
	}
	rules := make([]*rule, len(v.Items))
	for i := range v.Items {
		rules[i] = c.rule(&v.Items[i], parent, step)
	}
	return rules, nil
}

func (c *compiler) properties(r *rule, v *Value) error {
	if len(v.Members) > MaxProperties {
		return fmt.Errorf("has more than %d keys", MaxProperties)
	}
	r.properties = make([]namedRule, len(v.Members))
	for i, m := range v.Members {
		r.properties[i] = namedRule{m.Key, c.rule(&v.Members[i].Value, r, "."+m.Key)}
	}
	return want(*v, Object)
}

func (c *compiler) pattern(r *rule, v Value) error {
	if err := want(v, String); err != nil {
		return err
	}
	p, err := CompilePattern(v.Text, false)
	if err != nil {
		return err
	}
	if c.patternSteps += p.steps; c.patternSteps > MaxPatternSteps {
		return fmt.Errorf("and the schema's other patterns unroll to more than %d steps", MaxPatternSteps)
	}
	r.patterns = append(r.patterns, p)
	return nil
}
