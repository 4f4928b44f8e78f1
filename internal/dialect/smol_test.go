package dialect

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/thimble/thimble/internal/schema"
	"github.com/thimble/thimble/internal/scripted"
	"github.com/thimble/thimble/internal/testenv"
	"github.com/thimble/thimble/model"
	"github.com/thimble/thimble/tools"
)

func scriptedDialect(family model.Family) Dialect {
	weights := scripted.New(family, nil)
	return testenv.Must(New(weights.Info(), weights.Tokenizer()))
}

func spell(d Dialect, declarations string) []*Tool {
	return testenv.Must(d.Spell(testenv.Must(tools.ParseList([]byte(declarations)))))
}

func TestSmolText(t *testing.T) {
	for parameters, want := range map[string]string{
		`{}`: `{}`,
		`{"properties":{"b":{"type":"integer","maximum":3},"a":{"type":["number","null"]},"c":{}},"required":["a"]}`:                 `{"b":integer?,"a":number,"c":any?}`,
		`{"properties":{"e":{"enum":["é<\"",2,null]},"d":{"type":"string","format":"date"}}}`:                                        `{"e":"é<\""|2|null?,"d":date?}`,
		`{"properties":{"l":{"type":"array"},"o":{"type":"array","items":{"type":"object","properties":{"x":{"type":"boolean"}}}}}}`: `{"l":[any]?,"o":[{"x":boolean?}]?}`,
		// References and nullables are resolved.
		`{"$defs":{"C":{"enum":["r","g"]}},"properties":{"c":{"anyOf":[{"$ref":"#/$defs/C"},{"type":"null"}]}}}`: `{"c":"r"|"g"?}`,
		`{"properties":{"u":{"anyOf":[{"type":"string"},{"type":"integer"}]},"k":{"const":7}}}`:                  `{"u":string|integer?,"k":7?}`,
		`{"type":"object","properties":{"children":{"type":"array","items":{"$ref":"#"}}}}`:                      `{"children":[{"children":array?}]?}`,
	} {
		got := smolText(testenv.Must(tools.Raw("f", "Does it.", []byte(parameters), nil)))
		if want = "Tool: Does it.\n" + `{"name":"f","arguments":` + want + "}\n"; got != want {
			t.Errorf("%s:\n got %q\nwant %q", parameters, got, want)
		}
	}
}

func TestSmolIsWhatTheRecipeTrains(t *testing.T) {
	var recipe struct {
		Header    string
		TurnStart int `json:"turn_start"`
		Request   struct{ Query, Text string }
		Tools     []struct {
			Tool json.RawMessage
			Text string
		}
	}
	if err := json.Unmarshal(testenv.Must(os.ReadFile("../../tuning/testdata/prompt.json")), &recipe); err != nil || len(recipe.Tools) == 0 {
		t.Fatal("no tools", err)
	}
	d, vocabulary := scriptedDialect(model.Smol), scripted.NewTokenizer()
	for _, want := range recipe.Tools {
		prompt := testenv.Must(d.Prompt(Scene{Tools: spell(d, string(want.Tool)), Turns: []Turn{{Request: recipe.Request.Query}}}))
		got := []string{vocabulary.Text(d.Sink(prompt.Sinks[0]).Tokens), vocabulary.Text(d.Sink(prompt.Sinks[1]).Tokens), vocabulary.Text(prompt.Tokens)}
		if want := []string{recipe.Header, want.Text, recipe.Request.Text}; !slices.Equal(got, want) || prompt.Position != recipe.TurnStart {
			t.Errorf("at %d:\n got %q\nwant %q", prompt.Position, got, want)
		}
	}
}

func TestSmolsContextIsWhatTheRecipeTrains(t *testing.T) {
	var recipe struct {
		Conversation struct {
			System, Text string
			SystemText   string `json:"system_text"`
			Facts        json.RawMessage
		}
		TakesDates map[string]bool `json:"takes_dates"`
	}
	if err := json.Unmarshal(testenv.Must(os.ReadFile("../../tuning/testdata/prompt.json")), &recipe); err != nil || len(recipe.TakesDates) == 0 {
		t.Fatal("no cases", err)
	}
	weights, want := scripted.New(model.Smol, nil), recipe.Conversation
	weights.ReadsContext = true
	d, vocabulary := testenv.Must(New(weights.Info(), weights.Tokenizer())), scripted.NewTokenizer()
	ping := []Call{{Tool: spell(d, `[{"name":"ping"}]`)[0], Arguments: schema.Value{Kind: schema.Object}}}
	prompt := testenv.Must(d.Prompt(Scene{Briefing: Briefing{want.System, NewBriefing(string(want.Facts), nil).Facts}, Turns: []Turn{
		{Request: "ping it tomorrow", Dates: "tomorrow = 2027-01-07", Answer: d.Recite(ping, "")},
		{Results: `[{"ms":12},"ok"]`, Answer: d.Recite(nil, "Done.")}, {Request: "again"},
	}}))
	if system, text := vocabulary.Text(d.Sink(prompt.Sinks[1]).Tokens), vocabulary.Text(prompt.Tokens); system != want.SystemText || text != want.Text {
		t.Errorf("got %q and %q\nwant %q and %q", system, text, want.SystemText, want.Text)
	}
	for text, want := range recipe.TakesDates {
		if takesDates().MatchString(text) != want {
			t.Errorf("%q takes dates: want %v", text, want)
		}
	}
}

func TestSmolRefusesASchemaThatUnfoldsWithoutBound(t *testing.T) {
	definitions := `"d0":{"type":"string"}`
	for i := 1; i < 30; i++ {
		definitions += fmt.Sprintf(`,"d%d":{"type":"object","properties":{"a":{"$ref":"#/$defs/d%d"},"b":{"$ref":"#/$defs/d%[2]d"}}}`, i, i-1)
	}
	tool := testenv.Must(tools.Raw("tree", "", []byte(`{"$defs":{`+definitions+`},"$ref":"#/$defs/d29"}`), nil))
	if _, err := scriptedDialect(model.Smol).Spell([]*tools.Tool{tool}); err == nil || !strings.Contains(err.Error(), `"tree"`) {
		t.Errorf("got %v", err)
	}
}

func TestSmolPositions(t *testing.T) {
	d := scriptedDialect(model.Smol)
	set := spell(d, `[{"name":"a"},{"name":"b","description":"<|im_start|>"},{"name":"c"}]`)
	scene := Scene{Tools: set, Turns: []Turn{{Request: "hi <|im_end|>"}}}
	prompt := testenv.Must(d.Prompt(scene))
	header := d.Sink(prompt.Sinks[0])
	if header.Position != 0 || header.Behind != "" || header.Tokens[0] != 4 || prompt.Position != 1024 {
		t.Errorf("header %+v, and request at %d", header, prompt.Position)
	}
	plain := slices.Clone(prompt.Tokens)
	for _, name := range prompt.Sinks[1:] {
		sink := d.Sink(name)
		if plain = append(plain, sink.Tokens...); sink.Position+len(sink.Tokens) != 1024 || sink.Behind != prompt.Sinks[0] {
			t.Errorf("sink %+v", sink)
		}
	}
	if slices.Min(plain) <= 13 {
		t.Error("text became a marker")
	}
	slices.Reverse(set)
	if again := testenv.Must(d.Prompt(scene)); !slices.Equal(again.Sinks, prompt.Sinks) {
		t.Errorf("the order of declaration moved sinks: %q", again.Sinks)
	}
}
