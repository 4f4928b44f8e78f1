package schema

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func compile(t testing.TB, text string) *Schema {
	t.Helper()
	s, err := Compile(parse(t, text))
	if err != nil {
		t.Fatalf("%.200s: %v", text, err)
	}
	return s
}

// join formats n pieces, each with its index and the next, and joins them with commas.
func join(n int, format string) string {
	pieces := make([]string, n)
	for i := range pieces {
		pieces[i] = strings.NewReplacer("{i}", fmt.Sprint(i), "{j}", fmt.Sprint(i+1)).Replace(format)
	}
	return strings.Join(pieces, ",")
}

func TestRefusalsNameFieldAndKeyword(t *testing.T) {
	for _, c := range []struct{ field, keyword, message string }{
		{`{"if":{}}`, "if", "not supported"},
		{`{"patternProperties":{}}`, "patternProperties", "not supported"},
		{`{"maximun":3}`, "maximun", "not a keyword"},
		{`{"type":"text"}`, "type", `"text"`},
		{`{"required":true}`, "required", "list of keys"},
		{`{"minimum":"3"}`, "minimum", "a number"},
		{`{"multipleOf":0}`, "multipleOf", "above 0"},
		{`{"maxLength":-1}`, "maxLength", "whole number"},
		{`{"anyOf":[]}`, "anyOf", "one or more"},
		{`{"pattern":"("}`, "pattern", "missing closing"},
		{`{"pattern":"a(?=b)"}`, "pattern", "lookaround"},
		{`{"pattern":"(a)\\1"}`, "pattern", "backreference"},
		{`{"pattern":"` + strings.Repeat("a", MaxPatternSize+1) + `"}`, "pattern", "longer than"},
		{`{"pattern":"` + strings.Repeat("a{1000}", 20) + `"}`, "pattern", "unrolls"},
		{`{"allOf":[` + join(20, `{"pattern":"a{1000}"}`) + `]}`, "pattern", "other patterns"},
		{`{"$ref":"https://example.com/x"}`, "$ref", "not supported"},
		{`{"$ref":"#/$defs/missing"}`, "$ref", "points at nothing"},
		{`{"anyOf":[{"$ref":"#/properties/f"}]}`, "$ref", "back to itself"},
		{`{"$id":"other","items":{"$ref":"#"}}`, "$id", "only at the root"},
		{`{"properties":{` + join(MaxProperties+1, `"k{i}":{}`) + `}}`, "properties", "more than"},
		{`{"anyOf":[` + join(MaxAlternatives+1, `{"const":{i}}`) + `]}`, "anyOf", "alternatives"},
		{`"string"`, "schema", "must be an object"},
	} {
		_, err := Compile(parse(t, `{"properties":{"f":`+c.field+`}}`))
		var fault *Error
		if !errors.As(err, &fault) || fault.Path != "f" || fault.Keyword != c.keyword || !strings.Contains(fault.Message, c.message) {
			t.Errorf("%.60s: got %v", c.field, err)
		}
	}
}

func TestGrowthIsRefused(t *testing.T) {
	// The classic automaton whose subsets number 2^n: "the n-th key from the end is a".
	subsets := `{"$ref":"#/$defs/start","$defs":{"start":{"properties":{"a":{"allOf":[{"$ref":"#/$defs/start"},{"$ref":"#/$defs/0"}]},"b":{"$ref":"#/$defs/start"}}},` +
		join(40, `"{i}":{"properties":{"a":{"$ref":"#/$defs/{j}"},"b":{"$ref":"#/$defs/{j}"}}}`) + `,"40":{}}}`
	for name, text := range map[string]string{
		"product": `{"allOf":[` + join(60, `{"anyOf":[{"minimum":{i}},{"maximum":{i}}]}`) + `]}`,
		"doubling": `{"$ref":"#/$defs/0","$defs":{` +
			join(50, `"{i}":{"anyOf":[{"$ref":"#/$defs/{j}"},{"$ref":"#/$defs/{j}"}]}`) + `,"50":false}}`,
		"subsets": subsets,
		"chain":   `{"$ref":"#/$defs/0","$defs":{` + join(5000, `"{i}":{"not":{"$ref":"#/$defs/{j}"}}`) + `,"5000":{}}}`,
		"size":    `{"description":"` + strings.Repeat("x", MaxSize) + `"}`,
	} {
		if _, err := Compile(parse(t, text)); err == nil {
			t.Errorf("%s compiled", name)
		}
	}
}

// Without the validator's memory, each of these would take 2^40 steps.
func TestReferencesThatMeetAgainStayCheap(t *testing.T) {
	s := compile(t, `{"$ref":"#/$defs/0","$defs":{`+
		join(40, `"{i}":{"allOf":[{"$ref":"#/$defs/{j}"},{"$ref":"#/$defs/{j}"}]}`)+`,"40":{"maximum":3}}}`)
	if !s.Allows(Word("3")) || len(s.Validate(Word("4"))) != 1 {
		t.Error("wrong verdict through a chain of allOf")
	}
	s = compile(t, `{"oneOf":[{"type":"array","items":{"$ref":"#"}},{"type":"array","items":{"$ref":"#"},"minItems":2}]}`)
	if !s.Allows(parse(t, nest("[", "", "]", 40))) || s.Validate(parse(t, nest("[", "1", "]", 40))) == nil {
		t.Error("wrong verdict through a recursive oneOf")
	}
}

func TestLargeSchemasOfUsualShapeCompile(t *testing.T) {
	s := compile(t, `{"properties":{"zone":{"oneOf":[`+join(600, `{"const":"zone {i}"}`)+`]},"city":{"enum":[`+
		join(20000, `"city {i}"`)+`]},`+join(1000, `"k{i}":{"$ref":"#/$defs/d"}`)+`},"$defs":{"d":{"type":"string"}}}`)
	if zones, cities := s.Member("zone").Enum, s.Member("city").Enum; len(zones) != 600 || len(cities) != 20000 {
		t.Errorf("%d zones and %d cities", len(zones), len(cities))
	}
}

func TestResolvedView(t *testing.T) {
	s := compile(t, `{"title":"T","x-note":1,"type":"object","required":["tree","extra"],"properties":{
		"level":{"anyOf":[{"$ref":"#/$defs/Level"},{"type":"null"}],"default":null,"description":"outer"},
		"age":{"allOf":[{"type":"number","minimum":0,"maximum":200},{"type":"integer","exclusiveMinimum":0,"maximum":120}]},
		"id":{"anyOf":[{"type":"string"},{"type":"integer"}],"maxLength":4},
		"tags":{"type":"object","additionalProperties":{"type":"string","format":"uri"}},
		"tree":{"$ref":"#/$defs/Node"}},
		"$defs":{"Level":{"enum":["low","high"],"description":"inner"},
		"Node":{"type":"object","properties":{"children":{"type":"array","items":{"$ref":"#/$defs/Node"}}}}}}`)
	var names []string
	for _, p := range s.Properties {
		names = append(names, fmt.Sprint(p.Name, p.Required))
	}
	if want := []string{"levelfalse", "agefalse", "idfalse", "tagsfalse", "treetrue", "extratrue"}; !slices.Equal(names, want) || s.Additional != nil {
		t.Errorf("properties are %v", names)
	}
	if l := s.Member("level"); l.Types != TypeString|TypeNull || fmt.Sprint(l.Enum) != `["low" "high" null]` || l.Description != "outer" || l.Default.Kind != Null || l.AnyOf != nil {
		t.Errorf("level is %+v", l)
	}
	if a := s.Member("age"); a.Types != TypeInteger || !a.Minimum.Exclusive || a.Maximum.Text != "120" {
		t.Errorf("age is %+v", a)
	}
	if id := s.Member("id"); len(id.AnyOf) != 2 || id.Select(Text("too long")).MaxLength != 4 || !slices.Equal(id.Types.Names(), []string{"string", "integer"}) {
		t.Errorf("id is %+v", id)
	}
	if tag := s.Member("tags").Member("anything"); tag.Format != "uri" || tag.Patterns != nil {
		t.Errorf("a tag is %+v", tag)
	}
	if node := s.Member("tree").Member("children").Items; node.Member("children").Items != node {
		t.Error("the recursive reference is not a cycle")
	}
}

func TestProblems(t *testing.T) {
	for text, want := range map[string]string{
		`{"minimum":3,"maximum":2}`:                      "minimum 3 and maximum 2 leave no value false",
		`{"exclusiveMinimum":2,"maximum":2.0}`:           "exclusiveMinimum 2 and maximum 2.0 leave no value false",
		`{"minItems":3,"maxItems":2}`:                    "minItems 3 and maxItems 2 leave no value false",
		`{"enum":["a"],"default":"b"}`:                   `default "b" is not valid: the value must be "a" true`,
		`{"type":"integer","enum":[1,"2"]}`:              `enum "2" is not valid: the value must be of type integer true`,
		`{"type":["string","null"],"default":null}`:      "",
		`{"anyOf":[{"enum":[1,2]},{}],"maximum":1}`:      "",
		`{"type":"string","nullable":true,"const":null}`: "",
	} {
		got := ""
		for _, p := range compile(t, text).Problems() {
			got += fmt.Sprint(p.Err, p.Stray)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestRewriteVisitsOnlySchemas(t *testing.T) {
	const text = `{"properties":{"items":{"items":[{}],"default":{}}},"enum":[{}],"$defs":{"a":{"not":true}}}`
	document := parse(t, text)
	got := Rewrite(document, func(v Value) Value { return v.With("x", Word("1")) }).String()
	want := `{"properties":{"items":{"items":[{"x":1}],"default":{},"x":1}},"enum":[{}],"$defs":{"a":{"not":true,"x":1}},"x":1}`
	if got != want || document.String() != text {
		t.Errorf("got %s from %s", got, document)
	}
}

func FuzzCompile(f *testing.F) {
	f.Add(`{"type":"object","properties":{"a":{"$ref":"#/$defs/a","default":[1]}},"required":["a"],"$defs":{"a":{"items":{"multipleOf":0.5},"uniqueItems":true}}}`, `{"a":[1,1.0]}`)
	f.Add(`{"oneOf":[{"pattern":"^[\\s\\u00e9-]\\d{2}.$","maxLength":9},{"format":"date-time"},{"not":{"enum":[null,{}]}}]}`, `"1998-12-31T23:59:60Z"`)
	f.Add(`{"prefixItems":[{"exclusiveMinimum":-1e3},{"anyOf":[{"$ref":"#"},{"type":"null"}]}],"additionalProperties":false}`, `[2.0,[0]]`)
	f.Fuzz(func(t *testing.T, text, instance string) {
		document, err := ParseJSON([]byte(text))
		if err != nil {
			return
		}
		s, err := Compile(document)
		if err != nil {
			return
		}
		v, err := ParseJSON([]byte(instance))
		if err != nil {
			return
		}
		if s.Allows(v) != (s.Validate(v) == nil) {
			t.Fatalf("Allows says %v, Validate says %v", s.Allows(v), s.Validate(v))
		}
		if s.Allows(v) && !s.Types.Has(v.Type()) {
			t.Fatalf("a valid value is outside the types %v", s.Types.Names())
		}
		s.Fill(v)
	})
}
