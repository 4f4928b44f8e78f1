package grammar

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/thimble/thimble/internal/schema"
)

const opening = `[{"name":"f","arguments":`

func compile(t testing.TB, name, text string) *Tool {
	t.Helper()
	document, err := schema.ParseJSON([]byte(text))
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	s, err := schema.Compile(document)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return Compile(name, s)
}

// field returns the tool f, whose one parameter v has a schema.
func field(t testing.TB, text string) *Tool {
	return compile(t, "f", `{"properties":{"v":`+text+`},"required":["v"]}`)
}

// trace feeds text a byte at a time. It returns the text with ! before each byte that Breaks, cut at a ? for one Refused.
func trace(m *Matcher, text string) string {
	var out []byte
	for _, b := range []byte(text) {
		switch m.Accept([]byte{b}) {
		case Refused:
			return string(append(out, '?', b))
		case Breaks:
			out = append(out, '!')
		}
		out = append(out, b)
	}
	return string(out)
}

func keywords(m *Matcher) string {
	var all []string
	for _, v := range m.Violations() {
		all = append(all, v.Path+" "+v.Keyword)
	}
	return strings.Join(all, ", ")
}

var unmark = strings.NewReplacer("!", "", "?", "")

func TestValues(t *testing.T) {
	const (
		degrees = `{"type":"integer","minimum":10,"maximum":30}`
		rooms   = `{"enum":["kitchen","garden","café","a\"b"]}`
		text    = `{"type":"string"}`
		pair    = `{"type":"object","properties":{"a":{"type":"integer"},"ab":{"type":"boolean"},"q\"":{},"never":false},"required":["a"]}`
		pets    = `{"oneOf":[{"properties":{"kind":{"const":"cat"},"lives":{"maximum":9}},"required":["kind"],"type":"object"},
			{"properties":{"kind":{"const":"dog"},"bark":{"type":"boolean"}},"required":["kind","bark"],"type":"object"}]}`
		tree = `{"type":"array","items":{"anyOf":[{"$ref":"#/properties/v"},{"const":1}]}}`
	)
	for _, c := range []struct{ schema, want, violations string }{
		{degrees, `21}`, ""},
		{degrees, `21.0}`, ""},
		{degrees, `2e1}`, ""},
		{degrees, `!40}`, "v maximum"},
		{degrees, `3!5}`, "v maximum"},
		{degrees, `21!0}`, "v maximum"},
		{degrees, `1!}`, "v minimum"},
		{degrees, `!-15}`, "v minimum"},
		{degrees, `21.!5}`, "v type"},
		{degrees, `?"`, ""},
		{degrees, `?n`, ""},
		{degrees, `21.?}`, ""},
		{`{"type":"integer"}`, `0!9}`, "v type"},
		{`{"maximum":1}`, `!5e-1}`, ""},
		{`{"exclusiveMinimum":0}`, `0.00!}`, "v exclusiveMinimum"},
		{`{"minimum":-0.25,"maximum":0.1}`, `-0.250!1}`, "v minimum"},
		{`{"maximum":9007199254740992}`, `900719925474099!3}`, "v maximum"},
		{`{"multipleOf":0.01}`, `19.99}`, ""},
		{`{"multipleOf":0.01}`, `19.999!}`, "v multipleOf"},
		{`{"enum":[10,20]}`, `1!5}`, "v enum"},
		{`{"const":true}`, `!false}`, "v const"},
		{`false`, `![1,{"a":2}]}`, "v not"},

		{rooms, `"garden"}`, ""},
		{rooms, `"gar!age"}`, "v enum"},
		{rooms, `"gar!"}`, "v enum"},
		{rooms, `"caf\u00e9"}`, ""},
		{rooms, `"café"}`, ""},
		{rooms, `"a\"b"}`, ""},
		{rooms, "\"caf\xc3!\xa8\"}", "v enum"},
		{`{"maxLength":2}`, `"é\ud83d\ude00!x"}`, "v maxLength"},
		{`{"minLength":100000}`, `"ab!"}`, "v minLength"},
		{`{"pattern":"^@\\w+$"}`, `"!bob"}`, "v pattern"},
		{`{"pattern":"^@\\w+$"}`, `"@bob! b"}`, "v pattern"},
		{`{"pattern":"\\d"}`, `"room 4b"}`, ""},
		{`{"pattern":"\\d"}`, `"room!"}`, "v pattern"},
		{`{"allOf":[{"pattern":"^a"},{"pattern":"^.b"}]}`, `"a!c"}`, "v pattern"},
		{`{"format":"date"}`, `"2027-1!3-01"}`, "v format"},
		{`{"format":"date"}`, `"2027-02-29!"}`, "v format"},
		{text, "\"a?\n", ""},
		{text, "\"?\xc0", ""},
		{text, "\"\xed?\xa0", ""},
		{text, "\"\xf4?\x90", ""},
		{text, "\"\xe2\x82?\"", ""},
		{text, `"\ud?c`, ""},
		{text, `"\ud83d?"`, ""},
		{text, `"\ud83d\u?0`, ""},
		{text, `"\?x`, ""},

		{`{"maxItems":2}`, `[1,2!,3]}`, "v maxItems"},
		{`{"minItems":2}`, `[1!]}`, "v minItems"},
		{`{"uniqueItems":true}`, `[1,1.0!]}`, "v uniqueItems"},
		{`{"items":{"properties":{"n":{"maximum":3}}}}`, `[{"n":1},{"n":!7}]}`, "v[1].n maximum"},
		{`{"prefixItems":[{"type":"string"}],"items":{"type":"null"}}`, `["a",null,?1`, ""},
		{`{}`, `[1,?]`, ""},
		{`{}`, `[? `, ""},
		{tree, `[[1,[]],[[!2]]]}`, "v[1][0][0] const"},

		{pair, `{"ab":true,"q\"":0,"a":1}}`, ""},
		{pair, `{"ab":true?}`, ""},
		{pair, `{"a":1,"a?"`, ""},
		{pair, `{"?n`, ""},
		{pair, `{"a":1,"ab":true,"q\"":0?,`, ""},
		{`{"additionalProperties":{"type":"integer"}}`, `{"é":1,"\u00e9?"`, ""},
		{pets, `{"kind":"dog","?l`, ""},
		{pets, `{"kind":"dog"?}`, ""},
		{pets, `{"lives":9,"kind":"!dog"}}`, "v.kind const"},
		{pets, `{"bark":true,"kind":"dog"}}`, ""},
		{`{"oneOf":[{"minimum":1},{"maximum":5}]}`, `3!}`, "v oneOf"},
	} {
		m := NewMatcher([]*Tool{field(t, c.schema)}, Options{})
		m.Accept([]byte(opening + `{"v":`))
		if got := trace(m, unmark.Replace(c.want)); got != c.want || keywords(m) != c.violations {
			t.Errorf("%s:\n got %s (%s)\nwant %s (%s)", c.schema, got, keywords(m), c.want, c.violations)
		}
		if !strings.Contains(c.want, "?") && (m.Accept([]byte("}]")) != Fits || !m.Done()) {
			t.Errorf("%s: cannot finish after %s", c.schema, c.want)
		}
	}
}

func TestAnswers(t *testing.T) {
	set := []*Tool{field(t, `{"type":"integer"}`), compile(t, "fé", `{"type":"object","properties":{}}`)}
	const call = `{"name":"fé","arguments":{}}`
	for _, c := range []struct {
		offered    []*Tool
		options    Options
		want       string
		violations string
	}{
		{set, Options{}, `[]? `, ""},
		{set, Options{}, `[` + call + `,{"name":"f","arguments":{"v":1}}]`, ""},
		{set, Options{}, `[{"name":"?g`, ""},
		{set, Options{}, `[{"name":"?"`, ""},
		{set, Options{}, `[{"name":"fé","arguments":{?"`, ""},
		{set, Options{}, `[{"name":"fé","arguments":?[`, ""},
		{nil, Options{}, `[?{`, ""},
		{nil, Options{Required: true}, `[]`, ""},
		{set, Options{Required: true}, `[?]`, ""},
		{set, Options{MaxCalls: 2}, `[` + call + `,` + call + `?,`, ""},
		{set, Options{Unsaid: true}, opening + `{"v":null}}]`, "v required"},
		{[]*Tool{compile(t, "f", `{"properties":{"v":{"type":"integer"}}}`)}, Options{Unsaid: true}, opening + `{"v":?n`, ""},
		{[]*Tool{field(t, `{"type":["integer","null"]}`)}, Options{Unsaid: true}, opening + `{"v":null}}]`, ""},
	} {
		m := NewMatcher(c.offered, c.options)
		if got := trace(m, unmark.Replace(c.want)); got != c.want || keywords(m) != c.violations {
			t.Errorf("%+v: got %s (%s), want %s (%s)", c.options, got, keywords(m), c.want, c.violations)
		}
	}
}

func TestViolationTellsWhatWasWanted(t *testing.T) {
	m := NewMatcher([]*Tool{compile(t, "g", `{}`), field(t, `{"enum":["hall","garden"]}`)}, Options{})
	m.Accept([]byte(`[{"name":"g","arguments":{}},{"name":"f","arguments":{"v":"gara`))
	if got := m.Violations(); len(got) != 1 || got[0].Keyword != "enum" || got[0].Value.Exists() {
		t.Errorf("while open: %+v", got)
	}
	m.Accept([]byte(`ge"}}]`))
	if got := m.Violations(); len(got) != 1 || got[0].Call != 1 || got[0].Tool != 1 || got[0].Value.Text != "garage" ||
		got[0].Error() != `v must be one of "hall", "garden"` {
		t.Errorf("when done: %+v", got)
	}
}

func TestRunawaysEnd(t *testing.T) {
	for _, c := range []struct{ schema, start, repeat, keyword string }{
		{`{}`, `1`, `1`, Limit},
		{`{}`, `0`, `0`, "type"},
		{`{}`, `1e`, `9`, Limit},
		{`{}`, `"`, `la `, Limit},
		{`{}`, `{"`, `k`, Limit},
		{`{}`, `[1`, `,1`, Limit},
		{`{}`, ``, `[`, Limit},
		{`{}`, `1}}`, `,{"name":"f","arguments":{"v":1}}`, Limit},
		{`{"maxLength":1000000}`, `"`, `la `, Limit},
		{`{"maximum":30}`, `4`, `0`, "maximum"},
		{`{"enum":["a"]}`, `"`, `b`, "enum"},
		{`{"type":"object","properties":{"v":{"$ref":"#/properties/v"}},"required":["v"]}`, ``, `{"v":`, Limit},
	} {
		m := NewMatcher([]*Tool{field(t, c.schema)}, Options{})
		m.Accept([]byte(opening + `{"v":` + c.start))
		for i := 0; m.Accept([]byte{c.repeat[i%len(c.repeat)]}) != Refused; i++ {
			if i > MaxAnswerLength {
				t.Fatalf("%s repeats for ever", c.repeat)
			}
		}
		for range 100 {
			for _, b := range []byte(`"}]:0`) {
				m.Accept([]byte{b})
			}
		}
		if _, err := schema.ParseJSON(m.Text()); !m.Done() || err != nil || m.Violations()[0].Keyword != c.keyword {
			t.Errorf("%s: done %v, %v, %s", c.repeat, m.Done(), err, keywords(m))
		}
	}
}

// Every number in range Fits at each byte, and for inclusive bounds a prefix Fits only if such a number starts with it.
func TestBoundsAreExact(t *testing.T) {
	var numbers []string
	for _, n := range []int{0, 1, 2, 9, 10, 11, 12, 13, 18, 19, 20, 99, 100, 101, 119, 120, 121} {
		for _, sign := range []string{"", "-"} {
			for _, fraction := range []string{"", ".0", ".00", ".05", ".2", ".25", ".26", ".5", ".50", ".99"} {
				numbers = append(numbers, fmt.Sprint(sign, n, fraction))
			}
		}
	}
	exact := func(text string) *big.Rat { r, _ := new(big.Rat).SetString(text); return r }
	bounds := []string{"-120", "-19.5", "-1", "-0.25", "0", "0.05", "1", "9.99", "10", "19", "100"}
	for i, low := range bounds {
		for _, high := range bounds[i:] {
			for _, form := range []string{
				`{"type":"number","minimum":%s,"maximum":%s}`, `{"type":"integer","minimum":%s,"maximum":%s}`,
				`{"type":"number","exclusiveMinimum":%s,"exclusiveMaximum":%s}`, `{"type":"integer","exclusiveMinimum":%s,"exclusiveMaximum":%s}`,
			} {
				text, exclusive, whole := fmt.Sprintf(form, low, high), strings.Contains(form, "exclusive"), strings.Contains(form, "integer")
				m := NewMatcher([]*Tool{field(t, text)}, Options{})
				m.Accept([]byte(opening + `{"v":`))
				least, most, starts := exact(low), exact(high), map[string]bool{}
				for _, number := range numbers {
					x := exact(number)
					valid := x.Cmp(least) >= 0 && x.Cmp(most) <= 0 && (!whole || x.IsInt()) && (!exclusive || x.Cmp(least) != 0 && x.Cmp(most) != 0)
					if got := m.Try([]byte(number + "}")); (got == Fits) != valid || got == Refused {
						t.Fatalf("%s: %s has verdict %d", text, number, got)
					}
					for n := 1; valid && n <= len(number); n++ {
						starts[number[:n]] = true
					}
				}
				for _, number := range numbers {
					if !exclusive && !whole && m.Try([]byte(number)) == Fits && !starts[number] {
						t.Fatalf("%s: %s fits, but leads nowhere", text, number)
					}
				}
			}
		}
	}
}

const lights = `{"type":"object","required":["room","level"],"properties":{
	"room":{"type":"string","enum":["bedroom","bedsit","hall"],"description":"Which room"},
	"level":{"type":"integer","minimum":0,"maximum":100},
	"on":{"type":"boolean"},
	"label":{"type":"string","description":"A name for the scene"},
	"days":{"type":"array","items":{"type":"string","format":"date"},"maxItems":7}}}`

const lightsAnswer = `[{"name":"set_lights","arguments":{"room":"bedroom","level":40,"on":true,"label":"film night","days":["2027-01-02"]}}]`

func TestLookingAhead(t *testing.T) {
	const call = `[{"name":"set_lights","arguments":{`
	set := []*Tool{compile(t, "set_lights", lights), compile(t, "set_off", `{}`)}
	for _, c := range []struct {
		text, forced string
		place        Place
		path         string
		choices      []string
	}{
		{``, `[`, Between, "", nil},
		{`[{`, `"name":"set_`, Between, "", nil},
		{`[{"name":"se`, `t_`, InName, "", []string{`t_lights"`, `t_off"`}},
		{`[{"name":"set_o`, `ff","arguments":{}}`, InName, "", []string{`ff"`}},
		{call + `"level":1,"`, ``, InKey, "", []string{`room"`, `on"`, `label"`, `days"`}},
		{call + `"r`, `oom":"`, InKey, "", []string{`oom"`}},
		{call + `"room":`, `"`, ValueStart, "room", []string{`"bedroom"`, `"bedsit"`, `"hall"`}},
		{call + `"room":"b`, `ed`, InValue, "room", []string{`edroom"`, `edsit"`}},
		{call + `"room":"h`, `all","`, InValue, "room", []string{`all"`}},
		{call + `"room":"x`, ``, InValue, "room", nil},
		{call + `"on":`, ``, ValueStart, "on", []string{`true`, `false`}},
		{call + `"on":fa`, `lse,"`, InValue, "on", []string{`lse`}},
		{call + `"label":`, `"`, ValueStart, "label", nil},
		{call + `"level":1`, ``, InValue, "level", nil},
		{call + `"days":["2027-01-02",`, `"`, ValueStart, "days[1]", nil},
	} {
		m := NewMatcher(set, Options{})
		m.Accept([]byte(c.text))
		at := m.Position()
		if forced := string(m.Forced(nil)); forced != c.forced || at.Place != c.place || m.Path() != c.path || !slices.Equal(m.Choices(nil), c.choices) {
			t.Errorf("%s: forced %s, place %d, path %q, choices %q", c.text, forced, at.Place, m.Path(), m.Choices(nil))
		}
		if (at.Schema != nil) != (c.path != "") || string(m.Text()) != c.text {
			t.Errorf("%s: schema %v, text %s", c.text, at.Schema, m.Text())
		}
	}
}

func TestTryingAllocatesNothing(t *testing.T) {
	m := NewMatcher([]*Tool{compile(t, "set_lights", strings.Replace(lights, `"format":"date"`, `"maxLength":10`, 1))}, Options{Unsaid: true})
	answer, forced := []byte(lightsAnswer), make([]byte, 0, 64)
	allocations := testing.AllocsPerRun(10, func() {
		mark := m.Mark()
		for i := range answer {
			if m.Try(answer[i:]) != Fits || m.Accept(answer[i:i+1]) != Fits {
				t.Fatalf("stopped at %s", m.Text())
			}
			m.Forced(forced)
		}
		m.Restore(mark)
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}
