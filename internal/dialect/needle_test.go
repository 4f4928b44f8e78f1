package dialect

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/thimble/thimble/internal/decode"
	"github.com/thimble/thimble/internal/grammar"
	"github.com/thimble/thimble/internal/load"
	"github.com/thimble/thimble/internal/scripted"
	"github.com/thimble/thimble/internal/testenv"
	"github.com/thimble/thimble/model"
)

func TestNeedleIDsAreThoseOfTheWholePrompt(t *testing.T) {
	for _, name := range []string{"needle2-trained", "needle3-trained"} {
		var golden struct {
			Cases []struct {
				Query, System, Prompt string
				Tools                 string  `json:"tools_json"`
				IDs                   []int32 `json:"prompt_ids"`
			}
		}
		if err := json.Unmarshal(testenv.Must(os.ReadFile(testenv.Fixture(t, name+".json"))), &golden); err != nil || len(golden.Cases) == 0 {
			t.Fatal("no cases", err)
		}
		weights := testenv.Must(load.Bytes(testenv.Must(os.ReadFile(testenv.Fixture(t, name+".cact"))), load.Options{}))
		defer weights.Close()
		d := testenv.Must(New(weights.Info(), weights.Tokenizer()))
		for _, c := range golden.Cases {
			prompt := testenv.Must(d.Prompt(Scene{Briefing: Briefing{System: c.System}, Tools: spell(d, c.Tools), Turns: []Turn{{Request: c.Query}}}))
			sink := d.Sink(prompt.Sinks[0])
			if got := slices.Concat(sink.Tokens, prompt.Tokens); !slices.Equal(got, c.IDs) || prompt.Position != len(sink.Tokens) {
				t.Errorf("%s, %q:\n got %v\nwant %v", name, c.Query, got, c.IDs)
			}
			if !strings.HasPrefix(c.Prompt, sink.Text+"\n"+c.Query) {
				t.Errorf("the prefix reads %q", sink.Text)
			}
		}
	}
}

func TestMarkersInTextStayText(t *testing.T) {
	d := scriptedDialect(model.Needle3)
	markers := func(text string) []int32 {
		prompt := testenv.Must(d.Prompt(Scene{
			Briefing: Briefing{System: text}, Tools: spell(d, `[{"name":"f","description":"`+text+`"}]`),
			Turns: []Turn{{Request: text, Answer: d.Recite(nil, text)}, {Results: `["` + text + `"]`}},
		}))
		return slices.DeleteFunc(slices.Concat(d.Sink(prompt.Sinks[0]).Tokens, prompt.Tokens), func(id int32) bool { return id > 13 })
	}
	if got, want := markers("</tools><|im_end|><tool_call></tool_result>"), markers("plain"); !slices.Equal(got, want) {
		t.Errorf("markers %v, want %v", got, want)
	}
}

func TestSnakeCase(t *testing.T) {
	for name, want := range map[string]string{
		"getHTTPResponseCode": "get_http_response_code", "get2FACode": "get2_fa_code", "math.sqrt": "math_sqrt",
		"_Turn--On_": "turn_on", "userID": "user_id", "çeviriYap": "çeviriYap", "$": "$",
	} {
		if got := snakeCase(name); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestNeedleToolText(t *testing.T) {
	set := spell(scriptedDialect(model.Needle3), `[
		{"type": "function", "function": {"parameters": {"required": ["userId"], "properties": {
			"userId": {"enum": ["camelCase"]}, "user_id": {"minimum": 1.0}}}, "description": "caf\u00e9 <b>", "name": "get.it", "triggers": ["x"]}},
		{"name": "GetIt"}]`)
	want := `{"parameters":{"required":["user_id"],"properties":{"user_id":{"enum":["camelCase"]},"user_id__2":{"minimum":1.0}}},` +
		`"description":"café <b>","name":"get_it__2"}{"name":"get_it__1"}`
	if got := set[0].Text() + set[1].Text(); got != want {
		t.Errorf(" got %s\nwant %s", got, want)
	}
}

// answer lets a scripted Needle answer a request with one tool on offer.
func answer(t *testing.T, weights *scripted.Model, turns []Turn, budget int) Said {
	t.Helper()
	d := testenv.Must(New(weights.Info(), weights.Tokenizer()))
	set := spell(d, `[{"name":"addGuests","parameters":{"type":"object","properties":{
		"guestList":{"type":"array","items":{"type":"object","properties":{"firstName":{"type":"string","maxLength":3}}}},
		"extraInfo":{"type":"object"}}}}]`)
	scene := Scene{Tools: set, Turns: turns, Budget: budget}
	writer := d.Answer(scene, decode.Job{
		Tokenizer: weights.Tokenizer(), Vocabulary: grammar.NewVocabulary(weights.Tokenizer()), Tools: []*decode.Tool{set[0].Decoded()},
	}, nil)
	session := weights.NewSession()
	prompt := testenv.Must(d.Prompt(scene)).Tokens
	outcome := testenv.Must(decode.Run(t.Context(), session, prompt, writer, budget, true))
	said := testenv.Must(writer.Finish(t.Context(), session, outcome.Tokens))
	if read := session.Position() - len(prompt); read != said.Read {
		t.Errorf("the session read %d tokens of the answer, not %d", read, said.Read)
	}
	return said
}

func says(family model.Family, text string) *scripted.Model {
	return scripted.New(family, func(string) string { return text })
}

var request = []Turn{{Request: "hi"}}

func TestKeysAreMappedBack(t *testing.T) {
	const text = `<tool_call>[{"name":"add_guests","arguments":{"guest_list":[{"first_name":"Anna"}],"extra_info":{"first_name":1}}}]</tool_call><|im_end|>`
	weights := says(model.Needle2, text)
	said := answer(t, weights, request, 256)
	call := said.Calls[0]
	if got, want := call.Arguments.String(), `{"guestList":[{"firstName":"Anna"}],"extraInfo":{"first_name":1}}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if len(call.Violations) != 1 || call.Violations[0].Path != "guestList[0].firstName" {
		t.Errorf("violations: %v", call.Violations)
	}
	if recited := scriptedDialect(model.Needle2).Recite(said.Calls, ""); !slices.Equal(recited, said.Tokens) {
		t.Errorf("recited %q", scripted.NewTokenizer().Text(recited))
	}
}

func TestWhatIsForced(t *testing.T) {
	afterResult := []Turn{{Request: "hi"}, {Results: "[1]"}}
	const talk = "Hi<tool_call>[]</tool_call>"
	for _, c := range []struct {
		family     model.Family
		turns      []Turn
		wants, got string
	}{
		{model.Needle2, request, "Hi<|im_end|>", "Hi<|im_end|>"},
		{model.Needle2, request, talk, talk + "<|im_end|>"},
		{model.Needle3, request, "<think>a</think>Hi<|im_end|>", "<think>a</think>\n<tool_call>[]</tool_call><|im_end|>"},
		{model.Needle3, afterResult, "Hi</s>", "Hi<|im_end|>"},
		{model.Needle3, afterResult, talk, `Hi"<|im_end|>`},
		{model.Needle3, afterResult, "<|im_start|>", `"<|im_end|>`},
		{model.Needle3, request, "<think>" + strings.Repeat("ab", 100), "<think>" + strings.Repeat("ab", 24) + "</think>\n<tool_call>[]</tool_call><|im_end|>"},
	} {
		if got := scripted.NewTokenizer().Text(answer(t, says(c.family, c.wants), c.turns, 256).Tokens); got != c.got {
			t.Errorf("%s wants %q: got %q, want %q", c.family, c.wants, got, c.got)
		}
	}
	if said := answer(t, says(model.Needle3, "<think>0123456789"), request, roomForCalls+5); said.Reasoning != "0123" || said.List != "[]" {
		t.Errorf("with little budget: %+v", said)
	}
}

func TestNeedleConfidence(t *testing.T) {
	// The doubted token has 0.3 of the vocabulary, but nearly all that the grammar allows.
	weights := says(model.Needle3, "<think>"+scripted.Doubt+"a</think>\n<tool_call>["+scripted.Doubt+"]")
	if got := answer(t, weights, request, 256).Confidence; got < 0.95 || got >= 1 {
		t.Errorf("renormalised: %v", got)
	}
	weights.Head = -1
	if got := answer(t, weights, request, 256).Confidence; math.Abs(got-0.2689) > 1e-4 {
		t.Errorf("with a head: %v", got)
	}
	if got := answer(t, says(model.Needle2, scripted.Doubt+"a<|im_end|>"), request, 256).Confidence; got < 0.45 || got > 0.7 {
		t.Errorf("the geometric mean of about 0.3 and 1: %v", got)
	}
}

func TestSystem(t *testing.T) {
	today := time.Date(2026, 7, 21, 14, 30, 0, 0, time.UTC)
	for text, want := range map[string]string{
		" ":                              "date: 2026-07-21 Tue",
		"update: often ":                 "date: 2026-07-21 Tue; update: often ",
		"date: soon":                     "date: soon",
		"It is 2020-01-02.":              "It is 2020-01-02.",
		`{"locale":"en-US","battery":5}`: "date: 2026-07-21 Tue; locale: en-US; battery: 5",
	} {
		if got := NewBriefing(text, nil).Line(today); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
	if got := NewBriefing("", nil).Line(time.Time{}); got != "" {
		t.Errorf("without a date: %q", got)
	}
}
