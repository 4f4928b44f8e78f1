package schema

import (
	"fmt"
	"strings"
	"testing"
)

func TestViolationsNamePathAndKeyword(t *testing.T) {
	s := compile(t, `{"type":"object","required":["n"],"additionalProperties":false,"properties":{
		"n":{"type":"integer","maximum":9007199254740992},
		"level":{"anyOf":[{"type":"number","exclusiveMinimum":0.1},{"type":"null"}]},
		"old":{"minimum":5,"exclusiveMinimum":true},
		"pair":{"items":[{"type":"string"}],"additionalItems":false},
		"counts":{"propertyNames":{"maxLength":1},"maxProperties":1},
		"guests":{"uniqueItems":true,"items":{"required":["name"],"properties":{"name":{"minLength":2},"diet":{"enum":["any","vegan"]}}}}}}`)
	for instance, want := range map[string]string{
		`{"n":9007199254740992,"level":null}`: "",
		`{"n":9007199254740993}`:              "maximum: n must be at most 9007199254740992",
		`{"n":1.5}`:                           "type: n must be of type integer",
		`{"n":null}`:                          "required: n is required",
		`{"x":1}`:                             "required: n is required; additionalProperties: x is not a known key",
		`{"n":1,"level":0.10}`:                "exclusiveMinimum: level must be above 0.1",
		`{"n":1,"level":"a"}`:                 "type: level must be of type number or null",
		`{"n":1,"old":5}`:                     "exclusiveMinimum: old must be above 5",
		`{"n":1,"pair":["a",1]}`:              "not: pair[1] is not allowed",
		`{"n":1,"counts":{"a":1,"bb":2}}`:     "maxProperties: counts must have at most 1 key; propertyNames: counts.bb is not an allowed key",
		`{"n":1,"guests":[{"name":"é"},{"diet":"raw"}]}`: `minLength: guests[0].name must have at least 2 characters; ` +
			`required: guests[1].name is required; enum: guests[1].diet must be one of "any", "vegan"`,
		`{"n":1,"guests":[1,1.0]}`: "uniqueItems: guests must not have 1.0 twice",
		`[]`:                       "type: the value must be of type object",
	} {
		var got []string
		for _, v := range s.Validate(parse(t, instance)) {
			got = append(got, fmt.Sprint(v.Keyword, ": ", v))
		}
		if strings.Join(got, "; ") != want || s.Allows(parse(t, instance)) != (want == "") {
			t.Errorf("%s: got %q, want %q", instance, got, want)
		}
	}
}

func TestPatternsAreECMAScript(t *testing.T) {
	for _, c := range []struct{ pattern, match, mismatch string }{
		{`\d{2}`, "a12b", "a١٢"},
		{`^a$`, "a", "a\n"},
		{`^.$`, "😀", "\r"},
		{`^\s$`, "\u00a0", "a"},
		{`^\S$`, "é", "\ufeff"},
		{`^[a\s-z]+$`, "a -z", "b"},
		{`^[^\S\n]$`, "\t", "\n"},
		{`^[\u4e00-\u9fa5]\u{1F600}\ud83d\ude00$`, "中😀😀", "a😀😀"},
		{`^[^]\cJ[\b]\/$`, "\n\n\b/", "a\nb/"},
		{`^[\w-.]+[.]$`, "a-b.", "a-bc"},
		{`^a[]|^b`, "b", "a"},
		{`^(?<word>\p{Letter}+)[[:digit:].]$`, "é1", "11"},
	} {
		p, err := CompilePattern(c.pattern, false)
		if err != nil {
			t.Errorf("%s: %v", c.pattern, err)
		} else if !p.Match(c.match) || p.Match(c.mismatch) {
			t.Errorf("%s: %q matches: %v, %q matches: %v", c.pattern, c.match, p.Match(c.match), c.mismatch, p.Match(c.mismatch))
		}
	}
}

func TestFill(t *testing.T) {
	s := compile(t, `{"properties":{"n":{"type":"integer","default":7},"x":{"type":"number"},"stray":{"enum":["a"],"default":"N/A"},
		"rows":{"items":{"anyOf":[{"type":"string"},{"type":"object","properties":{"on":{"default":true}}}]}}}}`)
	for instance, want := range map[string]string{
		`{}`:                             `{"n":7}`,
		`{"n":0}`:                        `{"n":0}`,
		`{"x":2.0,"n":-2.10e1}`:          `{"x":2.0,"n":-21}`,
		`{"rows":["a",{},{"on":false}]}`: `{"rows":["a",{"on":true},{"on":false}],"n":7}`,
	} {
		v := parse(t, instance)
		if got := s.Fill(v).String(); got != want || v.String() != instance {
			t.Errorf("%s: got %s, want %s; it is now %s", instance, got, want, v)
		}
	}
}
