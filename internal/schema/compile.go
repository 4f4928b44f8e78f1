package schema

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Error is a fault in a schema.
type Error struct {
	Path    string // the field, such as "guests[].name"; empty for the whole schema
	Keyword string
	Message string
}

func (e *Error) Error() string {
	if e.Path == "" {
		return e.Keyword + " " + e.Message
	}
	return fmt.Sprintf("field %q: %s %s", e.Path, e.Keyword, e.Message)
}

// Compile reads a JSON Schema. Its errors are of type *Error. A schema that contradicts itself is still a schema:
// see Problems.
func Compile(document Value) (*Schema, error) {
	size := len(document.Append(make([]byte, 0, 1024)))
	if size > MaxSize {
		return nil, &Error{Keyword: "schema", Message: fmt.Sprintf("is larger than %d bytes", MaxSize)}
	}
	c := compiler{document: &document, rules: map[*Value]*rule{}}
	root := c.rule(c.document, nil, "")
	for i := 0; i < len(c.all) && c.err == nil; i++ {
		c.read(c.all[i])
	}
	if c.refers && c.rebased != nil {
		c.fail(c.rebased, "$id", errors.New("is supported only at the root of a schema that uses $ref"))
	}
	for _, r := range c.all {
		c.measure(r, 0)
	}
	if c.err != nil {
		return nil, c.err
	}
	return resolve(root, size)
}

// compiler turns a document into rules. It keeps the first error.
type compiler struct {
	document     *Value
	rules        map[*Value]*rule
	all          []*rule
	objects      map[*Value]map[string]*Value // those that references pass through, indexed
	patternSteps int
	refers       bool
	rebased      *rule // has an $id of its own, which would change what references mean
	err          error
}

func (c *compiler) fail(r *rule, keyword string, err error) {
	if c.err == nil && err != nil {
		c.err = &Error{Path: r.path(), Keyword: keyword, Message: err.Error()}
	}
}

// rule returns the one rule for a subschema, to be read later.
func (c *compiler) rule(source *Value, parent *rule, step string) *rule {
	r := c.rules[source]
	if r == nil {
		r = &rule{
			id: len(c.all), source: source, parent: parent, step: step,
			types: TypeAny, maxLength: Unlimited, maxItems: Unlimited, maxProperties: Unlimited,
		}
		c.rules[source] = r
		c.all = append(c.all, r)
	}
	return r
}

func (c *compiler) read(r *rule) {
	switch r.source.Kind {
	case Bool:
		if !r.source.IsTrue() {
			r.types = 0
		}
	case Object:
		for i := range r.source.Members {
			m := &r.source.Members[i]
			c.fail(r, m.Key, c.keyword(r, m.Key, &m.Value))
		}
	default:
		c.fail(r, "schema", errors.New("must be an object, true or false"))
	}
}

// reference finds the target of a $ref: a JSON pointer into the same document.
func (c *compiler) reference(from *rule, ref string) (*rule, error) {
	c.refers = true
	base, fragment, _ := strings.Cut(ref, "#")
	pointer, err := url.PathUnescape(fragment)
	if err != nil || base != "" && base != c.document.Get("$id").Text || pointer != "" && pointer[0] != '/' {
		return nil, fmt.Errorf("%q is not supported: only pointers into the same schema are, such as #/$defs/name", ref)
	}
	target := c.document
	for _, token := range strings.Split(pointer, "/")[1:] {
		if target = c.child(target, strings.ReplaceAll(strings.ReplaceAll(token, "~1", "/"), "~0", "~")); target == nil {
			return nil, fmt.Errorf("%q points at nothing", ref)
		}
		if id := c.child(target, "$id"); id != nil && id.Kind == String {
			c.rebased = from
		}
	}
	r := c.rule(target, from, "")
	r.shared = true
	return r, nil
}

func (c *compiler) child(v *Value, token string) *Value {
	if v.Kind == Array {
		if i, err := strconv.Atoi(token); err == nil && 0 <= i && i < len(v.Items) {
			return &v.Items[i]
		}
		return nil
	}
	if c.objects == nil {
		c.objects = map[*Value]map[string]*Value{}
	}
	if c.objects[v] == nil {
		c.objects[v] = make(map[string]*Value, len(v.Members))
		for i, m := range v.Members {
			c.objects[v][m.Key] = &v.Members[i].Value
		}
	}
	return c.objects[v][token]
}

// measure follows the rules that apply to the same value as r. It refuses a loop or a long chain of them, and
// finds the types that r can allow.
func (c *compiler) measure(r *rule, depth int) {
	if r.height < 0 {
		c.fail(r, "$ref", errors.New("leads back to itself without entering an array or an object"))
	} else if depth+r.height > MaxDepth {
		c.fail(r, "$ref", fmt.Errorf("and combinators form a chain more than %d long", MaxDepth))
	}
	if r.height != 0 || c.err != nil {
		return
	}
	r.height = -1
	height := 0
	follow := func(next *rule) Types {
		c.measure(next, depth+1)
		height = max(height, next.height)
		return next.possible
	}
	r.possible = r.types
	for _, choice := range r.choices {
		r.possible &= typesOf(choice.values)
	}
	for _, part := range r.allOf {
		r.possible &= follow(part)
	}
	for _, branches := range [...][]*rule{r.anyOf, r.oneOf} {
		var some Types
		for _, branch := range branches {
			some |= follow(branch)
		}
		if branches != nil {
			r.possible &= some
		}
	}
	if r.not != nil {
		follow(r.not)
	}
	r.height = height + 1
}

func typesOf(values []Value) (types Types) {
	for _, v := range values {
		types |= v.Type()
	}
	return types
}

// Rewrite returns a copy of a schema document in which edit has replaced every subschema that is an object,
// innermost first.
func Rewrite(document Value, edit func(Value) Value) Value {
	if document.Kind == Array {
		document.Items = slices.Clone(document.Items)
		for i, item := range document.Items {
			document.Items[i] = Rewrite(item, edit)
		}
	}
	if document.Kind != Object {
		return document
	}
	document.Members = slices.Clone(document.Members)
	for i, m := range document.Members {
		switch m.Key {
		case "items", "prefixItems", "additionalItems", "additionalProperties", "propertyNames", "allOf", "anyOf", "oneOf", "not":
			document.Members[i].Value = Rewrite(m.Value, edit)
		case "properties", "$defs", "definitions":
			named := slices.Clone(m.Value.Members)
			for j := range named {
				named[j].Value = Rewrite(named[j].Value, edit)
			}
			document.Members[i].Value.Members = named
		}
	}
	return edit(document)
}
