package tools_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/thimble/thimble/internal/schema"
	"github.com/thimble/thimble/tools"
)

const (
	parameters = `{"type":"object","properties":{"z":{"type":"number","maximum":1.50},"a":{"type":"string"}}}`
	bare       = `{"name":"f","description":"Set °C <now>","parameters":` + parameters + `}`
	wrapped    = `{"type":"function","function":` + bare + `}`
)

func TestEveryFormGivesTheSameTool(t *testing.T) {
	indented := strings.NewReplacer(`,"`, ",\r\n\r\n\t\"", `":`, `": `).Replace(bare)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(indented)
	for _, text := range []string{
		bare, "[" + bare + "]", wrapped, `{"model":"m","tools":[` + wrapped + `]}`, "\ufeff" + indented, utf16,
		`{"type":"function",` + bare[1:],
		strings.Replace(bare, "parameters", "input_schema", 1),
		strings.Replace(bare, `"parameters"`, `"title":"F","outputSchema":{"if":{}},"_meta":{},"inputSchema"`, 1),
	} {
		path := filepath.Join(t.TempDir(), "tools.json")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		set, err := tools.ReadFile(path)
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		if got, _ := set[0].MarshalJSON(); len(set) != 1 || string(got) != wrapped || schema.DeclarationOf(set[0]).String() != bare {
			t.Errorf("%q: got %s, shown as %s", text, got, schema.DeclarationOf(set[0]))
		}
	}
}

func TestRuntimeKeys(t *testing.T) {
	tool := tools.Must(tools.FromJSON([]byte(`{"description":"d","triggers":["\\btimer\\b"],"name":"f","threshold":0,
		"annotations":{"readOnlyHint":true},"parameters":null}`)))
	if confidence, ok := tool.Threshold(); !ok || confidence != 0 || !tool.IsReadOnly() || tool.HasHandler() {
		t.Errorf("threshold %v, %v; read-only %v", confidence, ok, tool.IsReadOnly())
	}
	if !tool.Triggered("a TIMER please") || tool.Triggered("timers") {
		t.Error("wrong triggers")
	}
	if got := schema.DeclarationOf(tool).String(); got != `{"description":"d","name":"f"}` {
		t.Errorf("shown as %s", got)
	}
	if _, ok := tools.Must(tools.FromJSON([]byte(bare))).Threshold(); ok {
		t.Error("a threshold from nowhere")
	}
}

func TestTypeAliases(t *testing.T) {
	tool := tools.Must(tools.Raw("f", "", []byte(`{"type":"dict","properties":{"type":{"type":"List[List[int]]"},
		"b":{"type":["double","null"]},"c":{"type":"Dict[str, int]","default":{"type":"int"}},"d":{"type":"STRING"}}}`), nil))
	want := `{"type":"object","properties":{"type":{"type":"array","items":{"type":"array","items":{"type":"integer"}}},` +
		`"b":{"type":["number","null"]},"c":{"type":"object","default":{"type":"int"}},"d":{"type":"string"}}}`
	if got := string(tool.Parameters()); got != want {
		t.Errorf("got %s", got)
	}
}

func TestPydanticSchema(t *testing.T) {
	tool := tools.Must(tools.Raw("f", "", []byte(`{"$defs":{"Unit":{"enum":["c","f"],"title":"Unit","type":"string"}},
		"properties":{"unit":{"$ref":"#/$defs/Unit","default":"c"},"mode":{"enum":["a"],"default":"N/A"},
		"room":{"anyOf":[{"type":"string"},{"type":"null"}],"default":null,"title":"Room"}},"title":"In","type":"object"}`),
		nil, tools.WithEnum("room", "hall")))
	if got, err := tool.Prepare(nil); string(got) != `{"unit":"c","room":null}` {
		t.Errorf("got %s, %v", got, err)
	}
	_, err := tool.Prepare([]byte(`{"room":"attic","unit":"k"}`))
	wantError(t, err, `room must be "hall"`, `unit must be one of "c", "f"`)
	if want := []string{`field "mode": default "N/A" is not valid: the value must be "a"`}; !slices.Equal(tool.Warnings(), want) {
		t.Errorf("warnings are %q", tool.Warnings())
	}
}

func TestDefaultsDoNotSpoilValidArguments(t *testing.T) {
	tool := tools.Must(tools.Raw("f", "", []byte(`{"properties":{"id":{},"name":{"default":"all"}},
		"oneOf":[{"required":["id"]},{"required":["name"]}]}`), nil))
	if got, err := tool.Prepare([]byte(`{"id":1}`)); string(got) != `{"id":1}` {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestBadFilesNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		``:                                            "empty input",
		"[\n" + bare + ",\n]":                         "line 3",
		`["f"]`:                                       "must be a JSON object",
		`[` + bare + `,{}]`:                           `entry 2: a tool needs a "name"`,
		`[` + bare + `,` + bare + `]`:                 `tool "f": duplicate name`,
		`{"name":"f","arguments":{}}`:                 `unknown key "arguments"`,
		`{"name":"f","description":1}`:                "description must be a string",
		`{"name":"f","triggers":"a"}`:                 "list of strings",
		`{"name":"f","triggers":["("]}`:               `trigger "("`,
		`{"name":"f","threshold":"1"}`:                "threshold must be a number",
		`{"name":"f","parameters":{"type":"string"}}`: `of type "object"`,
		`{"name":"f","parameters":{"city":{"type":"string"}}}`:                     `fields go under "properties"`,
		`{"name":"f","parameters":{"properties":{"a":{"items":{"contains":{}}}}}}`: `tool "f": field "a[]": contains is not supported`,
		`{"name":"f","parameters":{"properties":{"a":{"minimum":2,"maximum":1}}}}`: `tool "f": field "a": minimum 2 and maximum 1`,
		`{"name":"f","parameters":{"properties":{"a":{"type":"Optional[int]"}}}}`:  `"Optional[int]" is not one of`,
		"[" + strings.Repeat("{},", 10000) + "{}]":                                 "more than 10000 tools",
		strings.Repeat(" ", 32<<20+1):                                              "larger than 32 MB",
	} {
		_, err := tools.ParseList([]byte(text))
		wantError(t, err, want)
	}
}

func FuzzParseList(f *testing.F) {
	f.Add([]byte(`{"tools":[` + wrapped + `]}`))
	f.Add([]byte(`[{"name":"g","triggers":["a"],"threshold":0.5,"inputSchema":{"properties":{"a":{"type":"List[int]","default":[1]}}}}]`))
	f.Fuzz(func(t *testing.T, data []byte) {
		set, _ := tools.ParseList(data)
		for _, tool := range set {
			text, err := json.Marshal(tool)
			if err != nil {
				t.Fatal(err)
			}
			again, err := tools.FromJSON(text)
			if err != nil && !strings.Contains(err.Error(), "nested") || err == nil && string(again.Parameters()) != string(tool.Parameters()) {
				t.Fatalf("%s does not read back: %v", text, err)
			}
			_, _ = tool.Prepare(nil)
		}
	})
}

func BenchmarkCompileJSON(b *testing.B) {
	text := []byte(`{"name":"add_event","description":"Add an event to the calendar.","parameters":{"type":"object","properties":{
		"title":{"type":"string","description":"What it is called","maxLength":80},"date":{"type":"string","format":"date"},
		"host":{"type":"string","pattern":"^@\\w{1,15}$"},"minutes":{"type":"integer","minimum":5,"maximum":480,"default":30},
		"priority":{"$ref":"#/$defs/Priority","default":"normal"},"tags":{"anyOf":[{"type":"array","items":{"type":"string"}},{"type":"null"}]}},
		"required":["title","date"],"$defs":{"Priority":{"enum":["low","normal","high"]}}}}`)
	b.ReportAllocs()
	for b.Loop() {
		tools.Must(tools.FromJSON(text))
	}
}
