package cases

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestRight(t *testing.T) {
	f := func(arguments ...string) (calls []Call) {
		for _, a := range arguments {
			calls = append(calls, Call{"f", json.RawMessage(a)})
		}
		return calls
	}
	for _, test := range []struct {
		name      string
		got, want []Call
		accept    string
		right     bool
	}{
		{"no call", nil, f(), "", true},
		{"a call too many", f(`{}`), f(), "", false},
		{"another tool", []Call{{Name: "g"}}, f(`{}`), "", false},
		{"letter case", f(`{"a":["STRASSE",{"b":"É"}]}`), f(`{"a":["Straße",{"b":"é"}]}`), "", true},
		{"keys keep their case", f(`{"A":1}`), f(`{"a":1}`), "", false},
		{"number spellings", f(`{"a":2.0,"b":1e2,"c":0.50,"d":-0}`), f(`{"a":2,"b":100,"c":0.5,"d":0}`), "", true},
		{"large integers", f(`{"a":9007199254740993}`), f(`{"a":9007199254740992}`), "", false},
		{"true is not 1", f(`{"a":true}`), f(`{"a":1}`), "", false},
		{"text is not a number", f(`{"a":"1"}`), f(`{"a":1}`), "", false},
		{"extra argument", f(`{"a":1,"b":2}`), f(`{"a":1}`), "", false},
		{"missing argument", f(`{}`), f(`{"a":1}`), "", false},
		{"any order", f(`{"a":1}`, `{"a":2}`), f(`{"a":2}`, `{"a":1}`), "", true},
		{"a call counts once", f(`{"a":1}`, `{"a":2}`), f(`{"a":1}`, `{"a":1}`), "", false},
		{"accepted value, optional left out", f(`{"a":2}`), f(`{"a":1}`), `[{"a":[1,2],"b":["",3]}]`, true},
		{"first fit is not the only one", f(`{"a":1}`, `{"a":2}`), f(`{}`, `{}`), `[{"a":[1,2]},{"a":[1]}]`, true},
	} {
		var accept []map[string][]any
		if test.accept != "" {
			if err := json.Unmarshal([]byte(test.accept), &accept); err != nil {
				t.Fatal(err)
			}
		}
		if Right(test.got, test.want, accept) != test.right {
			t.Errorf("%s: want %v", test.name, test.right)
		}
	}
}

func TestParse(t *testing.T) {
	all, err := Parse([]byte("\r\n{\"id\":\"a\",\"query\":\"x\",\"calls\":[]}\r\n\r\n{\"query\":\"y\",\n\"calls\":[{\"name\":\"f\"}]}"))
	if err != nil || len(all) != 2 || all[0].ID != "a" || all[1].ID != 4 || all[1].Calls[0].Name != "f" {
		t.Errorf("got %+v, %v", all, err)
	}
	const good = `{"id":1,"query":"x","calls":[]}` + "\n"
	for text, want := range map[string]string{
		" \n":                        "no cases",
		"[" + good + "]":             "line 1: want one JSON object a line",
		good + "\n" + `{"query":"x"`: "line 3: unexpected EOF",
		good + `{"query":"x"}`:       `line 2: the case has no "calls"`,
		good + `{"calls":[]}`:        `line 2: the case has no "query"`,
		good + good:                  "already used on line 1",
		`{"query":"x","calls":[{"name":"f","arguments":"{}"}]}`: "an object",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"id":1,"query":"x","calls":[{"name":"f","arguments":{"a":[1.5,"É",{"b":null}]}}]}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		all, _ := Parse(text)
		for _, c := range all {
			if !Right(c.Calls, c.Calls, nil) {
				t.Errorf("%s differs from itself", c.Calls)
			}
		}
	})
}
