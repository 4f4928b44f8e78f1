package schema

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const maxViolations = 32

// Violation is one way in which a value fails its schema.
type Violation struct {
	Path    string // such as "guests[0].name"; empty for the whole value. For "required", the missing key.
	Keyword string // such as "maximum"
	Message string // such as "must be at most 30"
	Value   Value  // what was found; absent for a missing key
}

// Error returns the path and the message.
func (v Violation) Error() string {
	if v.Path == "" {
		return "the value " + v.Message
	}
	return v.Path + " " + v.Message
}

// Missing returns the violation of a required key that has no value.
func Missing(path string) Violation {
	return Violation{Path: path, Keyword: "required", Message: "is required"}
}

// Unknown returns the violation of a key that an object must not have.
func Unknown(path string) Violation {
	return Violation{Path: path, Keyword: "additionalProperties", Message: "is not a known key"}
}

// Forbidden returns the violation of a value that nothing more exact explains.
func Forbidden(path string) Violation {
	return Violation{Path: path, Keyword: "not", Message: "is not allowed"}
}

// JoinKey returns the path of an object's member.
func JoinKey(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}

// JoinIndex returns the path of an array's item.
func JoinIndex(path string, i int) string { return path + "[" + strconv.Itoa(i) + "]" }

// Allows reports whether v is valid.
func (s *Schema) Allows(v Value) bool {
	var x validator
	return x.all(s.rules, v, "")
}

// Validate returns the first ways in which v fails the schema, or nil. A null that a required key does not allow is
// reported as "required".
func (s *Schema) Validate(v Value) []Violation { return s.ValidateAt("", v) }

// ValidateAt is Validate for a value that lies at a path in a larger one.
func (s *Schema) ValidateAt(path string, v Value) []Violation {
	x := validator{explain: true}
	x.all(s.rules, v, path)
	return x.found
}

// validator decides whether values are valid. Unless it explains, it stops at the first failure and builds no paths.
type validator struct {
	explain bool
	found   []Violation
	steps   int
	known   map[visit]bool // without it, references that fan out and meet again would take exponential time
}

// visit identifies the check of one value against one rule.
type visit struct {
	rule    *rule
	kind    Kind
	text    string
	items   *Value
	members *Member
	explain bool
	path    string
}

// fail records a violation, if they are wanted, and returns false.
func (x *validator) fail(v Value, path, keyword string, message func() string) bool {
	if x.explain {
		x.record(Violation{Path: path, Keyword: keyword, Message: message(), Value: v})
	}
	return false
}

func (x *validator) record(v Violation) {
	same := func(w Violation) bool { return w.Path == v.Path && w.Keyword == v.Keyword }
	if len(x.found) < maxViolations && !slices.ContainsFunc(x.found, same) {
		x.found = append(x.found, v)
	}
}

// settled reports whether there is no point in checking further.
func (x *validator) settled(ok bool) bool {
	return !ok && (!x.explain || len(x.found) == maxViolations)
}

func (x *validator) all(rules []*rule, v Value, path string) bool {
	ok := true
	for i := 0; i < len(rules) && !x.settled(ok); i++ {
		ok = x.check(rules[i], v, path) && ok
	}
	return ok
}

// quietly checks without recording violations.
func (x *validator) quietly(r *rule, v Value) bool {
	explain := x.explain
	x.explain = false
	ok := x.check(r, v, "")
	x.explain = explain
	return ok
}

func (x *validator) check(r *rule, v Value, path string) bool {
	if x.steps++; !r.shared || x.steps < 64 {
		return x.apply(r, v, path)
	}
	key := visit{rule: r, kind: v.Kind, text: v.Text, explain: x.explain, path: path}
	if len(v.Items) > 0 {
		key.items = &v.Items[0]
	} else if len(v.Members) > 0 {
		key.members = &v.Members[0]
	}
	ok, seen := x.known[key]
	if !seen {
		if ok = x.apply(r, v, path); x.known == nil {
			x.known = map[visit]bool{}
		}
		x.known[key] = ok
	}
	return ok
}

func (x *validator) apply(r *rule, v Value, path string) bool {
	if !r.types.Has(v.Type()) {
		return x.wrongType(r.types, v, path)
	}
	ok := true
	for i := range r.choices {
		if c := &r.choices[i]; !c.has(v) {
			ok = x.fail(v, path, c.keyword, func() string { return oneOf(c.values) })
		}
	}
	if x.settled(ok) {
		return false
	}
	switch v.Kind {
	case Number:
		ok = x.number(r, v, path) && ok
	case String:
		ok = x.string(r, v, path) && ok
	case Array:
		ok = x.array(r, v, path) && ok
	case Object:
		ok = x.object(r, v, path) && ok
	}
	if x.settled(ok) {
		return false
	}
	ok = x.all(r.allOf, v, path) && ok
	if r.anyOf != nil && !x.settled(ok) {
		ok = x.branches("anyOf", r.anyOf, v, path) && ok
	}
	if r.oneOf != nil && !x.settled(ok) {
		ok = x.branches("oneOf", r.oneOf, v, path) && ok
	}
	if r.not != nil && x.quietly(r.not, v) {
		return x.wrongType(0, v, path)
	}
	return ok
}

func (x *validator) wrongType(types Types, v Value, path string) bool {
	if types.Has(TypeFraction) {
		types |= TypeNumber
	}
	if types == 0 {
		forbidden := Forbidden(path)
		return x.fail(v, path, forbidden.Keyword, func() string { return forbidden.Message })
	}
	return x.fail(v, path, "type", func() string { return "must be of type " + strings.Join(types.Names(), " or ") })
}

// branches checks anyOf or oneOf. If only one branch is for v's type, the failure is explained by that branch.
func (x *validator) branches(keyword string, branches []*rule, v Value, path string) bool {
	var types Types
	var nearest *rule
	candidates, matches := 0, 0
	for _, branch := range branches {
		if types |= branch.possible; !branch.possible.Has(v.Type()) {
			continue
		}
		nearest = branch
		candidates++
		if x.quietly(branch, v) {
			if matches++; keyword == "anyOf" {
				return true
			}
		}
	}
	switch {
	case matches == 1 || !x.explain:
		return matches == 1
	case matches > 1:
		return x.fail(v, path, keyword, func() string { return "must fit only one of the allowed forms" })
	case candidates == 0:
		return x.wrongType(types, v, path)
	case candidates == 1:
		return x.check(nearest, v, path)
	}
	return x.fail(v, path, keyword, func() string { return "must fit one of the allowed forms" })
}

func (x *validator) number(r *rule, v Value, path string) bool {
	ok, d := true, v.Decimal()
	for i := range r.minimum {
		ok = x.bound(&r.minimum[i], true, d, v, path) && ok
	}
	for i := range r.maximum {
		ok = x.bound(&r.maximum[i], false, d, v, path) && ok
	}
	if r.multipleOf.Exists() && !d.multipleOf(r.multipleOf.Decimal()) {
		ok = x.fail(v, path, "multipleOf", func() string { return "must be a multiple of " + r.multipleOf.Text })
	}
	return ok
}

func (x *validator) bound(b *Bound, lower bool, d Decimal, v Value, path string) bool {
	if order := d.Compare(b.Value); order == 0 && !b.Exclusive || order != 0 && order > 0 == lower {
		return true
	}
	return x.fail(v, path, b.keyword(lower), func() string { return b.message(lower) })
}

// message says what a lower or an upper bound asks.
func (b *Bound) message(lower bool) string {
	switch {
	case lower && b.Exclusive:
		return "must be above " + b.Text
	case lower:
		return "must be at least " + b.Text
	case b.Exclusive:
		return "must be below " + b.Text
	}
	return "must be at most " + b.Text
}

// count checks the keywords "min" and "max" followed by of.
func (x *validator) count(n, least, most int, of, unit string, v Value, path string) bool {
	if least <= n && n <= most || !x.explain {
		return least <= n && n <= most
	}
	keyword, side, limit := "min"+of, "least", least
	if n > most {
		keyword, side, limit = "max"+of, "most", most
	}
	if limit != 1 {
		unit += "s"
	}
	return x.fail(v, path, keyword, func() string { return fmt.Sprintf("must have at %s %d %s", side, limit, unit) })
}

func (x *validator) string(r *rule, v Value, path string) bool {
	ok := true
	if r.minLength > 0 || r.maxLength < len(v.Text) {
		ok = x.count(utf8.RuneCountInString(v.Text), r.minLength, r.maxLength, "Length", "character", v, path)
	}
	for _, p := range r.patterns {
		if x.steps += len(v.Text); !p.Match(v.Text) {
			ok = x.fail(v, path, p.Keyword, p.message)
		}
	}
	return ok
}

// message says what a pattern or a format asks.
func (p *Pattern) message() string {
	if p.Keyword == "format" {
		return "must be a valid " + p.Source
	}
	return "must match the pattern " + p.Source
}

func (x *validator) array(r *rule, v Value, path string) bool {
	ok := x.count(len(v.Items), r.minItems, r.maxItems, "Items", "item", v, path)
	for i := 0; i < len(v.Items) && r.item(i) != nil && !x.settled(ok); i++ {
		at := ""
		if x.explain {
			at = JoinIndex(path, i)
		}
		ok = x.check(r.item(i), v.Items[i], at) && ok
	}
	if r.uniqueItems && !x.settled(ok) {
		x.steps += len(v.Items)
		seen := make(map[string]bool, len(v.Items))
		for _, item := range v.Items {
			identity := item.identity()
			if seen[identity] {
				return x.fail(v, path, "uniqueItems", func() string { return "must not have " + abridge(item) + " twice" })
			}
			seen[identity] = true
		}
	}
	return ok
}

func (x *validator) object(r *rule, v Value, path string) bool {
	at := func(key string) string {
		if !x.explain {
			return ""
		}
		return JoinKey(path, key)
	}
	x.steps += len(v.Members)
	ok := x.count(len(v.Members), r.minProperties, r.maxProperties, "Properties", "key", v, path)
	for i := 0; i < len(r.required) && !x.settled(ok); i++ {
		if key := r.required[i]; v.index(key) < 0 {
			if ok = false; x.explain {
				x.record(Missing(at(key)))
			}
		}
	}
	for i := 0; i < len(v.Members) && !x.settled(ok); i++ {
		key, value := v.Members[i].Key, v.Members[i].Value
		if r.propertyNames != nil && !x.quietly(r.propertyNames, Text(key)) {
			ok = x.fail(value, at(key), "propertyNames", func() string { return "is not an allowed key" })
		}
		switch sub, declared := r.member(key); {
		case sub == nil:
		case !declared && sub.types == 0:
			if ok = false; x.explain {
				x.record(Unknown(at(key)))
			}
		case x.explain && value.Kind == Null && slices.Contains(r.required, key) && !x.quietly(sub, value):
			ok = false
			x.record(Missing(at(key)))
		default:
			ok = x.check(sub, value, at(key)) && ok
		}
	}
	return ok
}

// oneOf says what an enum or a const asks.
func oneOf(values []Value) string {
	const shown = 12
	switch len(values) {
	case 0:
		return "has no allowed values"
	case 1:
		return "must be " + abridge(values[0])
	}
	var texts []string
	for _, v := range values[:min(len(values), shown)] {
		texts = append(texts, abridge(v))
	}
	if len(values) > shown {
		texts = append(texts, fmt.Sprintf("or %d more", len(values)-shown))
	}
	return "must be one of " + strings.Join(texts, ", ")
}

func abridge(v Value) string {
	const shown = 80
	text := v.String()
	if len(text) <= shown {
		return text
	}
	return strings.ToValidUTF8(text[:shown], "") + "..."
}
