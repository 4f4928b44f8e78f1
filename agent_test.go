package thimble

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/thimble/thimble/internal/scripted"
	"github.com/thimble/thimble/internal/testenv"
	"github.com/thimble/thimble/model"
	"github.com/thimble/thimble/tools"
)

func TestCompleteProposesAndRunsNothing(t *testing.T) {
	agent, h := houseAgent(t, always(model.Smol, list(lightsOn, heat19)))
	reply := testenv.Must(agent.Complete(t.Context(), both))
	equal(t, "calls", callsOf(reply), list(lightsOn, heat19))
	equal(t, "executed", h.String(), "")
	if reply.Confidence < 0.99 || len(reply.Offered) != 2 || reply.Usage.PromptTokens == 0 {
		t.Errorf("reply: %+v", reply)
	}
}

func TestWithholding(t *testing.T) {
	for _, c := range []struct {
		request, call  string
		code           ReasonCode
		field, keyword string
	}{
		{"set the thermostat to 40", `{"name":"set_thermostat","arguments":{"temperature":40}}`, ReasonNotAllowed, "temperature", "maximum"},
		{"turn on the garage lights", `{"name":"set_lights","arguments":{"room":"garage","on":true}}`, ReasonNotAllowed, "room", "enum"},
		{"set the thermostat", `{"name":"set_thermostat","arguments":{"temperature":null}}`, ReasonMissing, "temperature", "required"},
		{"set the thermostat", heat19, ReasonUngrounded, "temperature", ""},
		{"don't set the thermostat to 19", heat19, ReasonNegated, "", ""},
		{"set the thermostat to 19", strings.Replace(heat19, "19", scripted.Doubt+"19", 1), ReasonLowConfidence, "", ""},
	} {
		t.Run(string(c.code), func(t *testing.T) {
			agent, h := houseAgent(t, always(model.Smol, list(c.call)))
			reply := testenv.Must(agent.Run(t.Context(), c.request))
			if len(reply.Calls) != 0 || len(reply.Withheld) != 1 || h.String() != "" {
				t.Fatalf("executed %q; reply: %+v", h, reply)
			}
			equal(t, "the withheld call", string(testenv.Must(marshal(reply.Withheld[0].Call))), strings.ReplaceAll(c.call, scripted.Doubt, ""))
			reason := reply.Withheld[0].Reasons[0]
			equal(t, "reason", reason, Reason{c.code, c.field, c.keyword, reason.Message})
			if reason.Message == "" || !strings.Contains(reply.Explain(), reason.Message) {
				t.Errorf("Explain gives %q for %+v", reply.Explain(), reason)
			}
		})
	}
}

func TestThresholds(t *testing.T) {
	m := adopt(t, always(model.Smol, list(strings.Replace(heat19, "19", scripted.Doubt+"19", 1))))
	delivered := func(own []tools.Option, options ...Option) bool {
		agent := testenv.Must(NewAgent(m, []*tools.Tool{testenv.Must(new(house).tools()[1].With(own...))}))
		return len(testenv.Must(agent.Complete(t.Context(), "thermostat to 19", options...)).Calls) == 1
	}
	equal(t, "by default", delivered(nil), false)
	equal(t, "at 0.1", delivered(nil, WithThreshold(0.1)), true)
	equal(t, "with a strict tool", delivered([]tools.Option{tools.WithThreshold(0.9)}, WithThreshold(0)), false)
	equal(t, "with a lax tool", delivered([]tools.Option{tools.WithThreshold(0.1)}), true)
	equal(t, "triggered", delivered([]tools.Option{tools.WithTriggers("^THERMO")}), true)
	equal(t, "triggered and strict", delivered([]tools.Option{tools.WithTriggers("thermo"), tools.WithThreshold(0.9)}), false)
}

func TestToolChoice(t *testing.T) {
	written := func(reply *Reply) (names []string) {
		for _, call := range testenv.Must(decodeCalls(reply.Raw)) {
			names = append(names, call.Name)
		}
		return names
	}
	for family, answers := range map[model.Family][2]string{
		model.Smol:    {list(), list(lightsOn, heat19)},
		model.Needle2: {"no thanks<|im_end|>", thinking(lightsOn, heat19)},
		model.Needle3: {thinking(), thinking(lightsOn, heat19)},
	} {
		reluctant, _ := houseAgent(t, always(family, answers[0]))
		eager, _ := houseAgent(t, always(family, answers[1]))
		equal(t, "auto", callsOf(testenv.Must(reluctant.Complete(t.Context(), both))), "[]")
		equal(t, "required", len(written(testenv.Must(reluctant.Complete(t.Context(), both, WithToolChoice(ChooseRequired()))))), 1)
		equal(t, "named", fmt.Sprint(written(testenv.Must(eager.Complete(t.Context(), both, WithToolChoice(ChooseTool("set_thermostat")))))), "[set_thermostat]")
		equal(t, "one call", fmt.Sprint(written(testenv.Must(eager.Complete(t.Context(), both, WithMaxCalls(1))))), "[set_lights]")
		none := testenv.Must(eager.Complete(t.Context(), both, WithToolChoice(ChooseNone())))
		equal(t, "none", len(none.Calls)+len(none.Withheld)+none.Usage.Passes, 0)
		_, err := eager.Complete(t.Context(), both, WithToolChoice(ChooseTool("absent")))
		wantInputError(t, err, CodeInvalidOption, "absent")
	}
}

func decodeCalls(text string) (calls []Call, err error) {
	err = json.Unmarshal([]byte(text), &calls)
	return calls, err
}

func TestTriggersNarrowTheToolsUnlessNegated(t *testing.T) {
	set := new(house).tools()
	set[1] = testenv.Must(set[1].With(tools.WithTriggers(`\bheat\b`)))
	agent := testenv.Must(NewAgent(adopt(t, always(model.Needle3, thinking())), set))
	reply := testenv.Must(agent.Complete(t.Context(), "Heat to 19"))
	if !strings.HasPrefix(reply.Raw, `[{"name":"set_thermostat"`) || len(reply.Offered) != 2 {
		t.Errorf("triggered: %+v", reply)
	}
	equal(t, "negated", testenv.Must(agent.Complete(t.Context(), "do not heat to 19")).Raw, "[]")
}

func TestSmolReportsWhatItIgnores(t *testing.T) {
	agent, _ := houseAgent(t, scripted.New(model.Smol, func(prompt string) string {
		if strings.Contains(prompt, "secret") {
			t.Errorf("the prompt has unused text: %q", prompt)
		}
		return list()
	}))
	c := agent.NewConversation()
	equal(t, "plain", len(testenv.Must(c.Complete(t.Context(), "hello")).Unused), 0)
	reply := testenv.Must(c.Complete(t.Context(), "hello", WithSystem("secret"), WithFact("user", "secret")))
	equal(t, "unused", fmt.Sprint(reply.Unused), "[system facts history]")
}

func TestBadInput(t *testing.T) {
	weights := always(model.Smol, list())
	agent, h := houseAgent(t, weights)
	for _, c := range []struct {
		request       string
		option        Option
		code, mention string
	}{
		{" \n", WithoutDate(), CodeInvalidRequest, "empty"},
		{"caf\xe9", WithoutDate(), CodeInvalidRequest, "UTF-8"},
		{strings.Repeat("x", MaxRequestBytes+1), WithoutDate(), CodeContextOverflow, "32768"},
		{strings.Repeat("x", 3000), WithoutDate(), CodeContextOverflow, "3010 tokens, 2560 available"},
		{"hi", WithSystem(strings.Repeat("x", MaxRequestBytes+1)), CodeContextOverflow, "system"},
		{"hi", WithFact("location", "caf\xe9"), CodeInvalidRequest, "UTF-8"},
		{"hi", WithThreshold(math.NaN()), CodeInvalidOption, "threshold"},
		{"hi", WithShortlist(0), CodeInvalidOption, "shortlist"},
		{"hi", WithMaxSteps(0), CodeInvalidOption, "step"},
		{"hi", WithClock(nil), CodeInvalidOption, "clock"},
	} {
		_, err := agent.Complete(t.Context(), c.request, c.option)
		wantInputError(t, err, c.code, c.mention)
	}
	equal(t, "sessions made for bad input", weights.Sessions.Load(), 0)

	_, err := NewAgent(agent.model, slices.Concat(h.tools(), h.tools()))
	wantInputError(t, err, CodeInvalidTool, "set_lights")
	_, err = NewAgent(agent.model, make([]*tools.Tool, MaxTools+1))
	wantInputError(t, err, CodeInvalidTool, "more than 10000 tools")
	_, err = NewAgent(agent.model, []*tools.Tool{tools.Must(tools.Raw("wordy", strings.Repeat("x", 2000), nil, nil))})
	wantInputError(t, err, CodeInvalidTool, `"wordy" is too long`)
	_, err = NewAgent(adopt(t, always(model.Needle2, "")), []*tools.Tool{tools.Must(tools.Raw("wordy", strings.Repeat("x", 4000), nil, nil))})
	wantInputError(t, err, CodeInvalidTool, `"wordy" is too long`)
	_, err = Open(t.Context(), "smol", WithThreads(-1))
	wantInputError(t, err, CodeInvalidOption, "threads")
}

func TestRunningOutOfTokensIsAnError(t *testing.T) {
	agent, _ := houseAgent(t, always(model.Smol, list(lightsOn, heat19)))
	needed := testenv.Must(agent.Complete(t.Context(), both)).Usage.AnswerTokens
	testenv.Must(agent.Complete(t.Context(), both, WithMaxTokens(needed)))
	testenv.Must(agent.Complete(t.Context(), both, WithMaxTokens(math.MaxInt)))
	_, err := agent.Complete(t.Context(), both, WithMaxTokens(needed-1))
	wantError(t, err, ErrTruncated)
}

func TestAddAndRemove(t *testing.T) {
	weights := always(model.Smol, list(heat19))
	set := new(house).tools()
	agent := testenv.Must(NewAgent(adopt(t, weights), nil))
	equal(t, "without tools", testenv.Must(agent.Complete(t.Context(), both)).Reasoning, "no tools declared, returning the empty call")
	if err := agent.Add(set...); err != nil {
		t.Fatal(err)
	}
	wantInputError(t, agent.Add(set[0]), CodeInvalidTool, "set_lights")
	wantInputError(t, agent.Remove("set_lights", "absent"), CodeInvalidTool, "absent")
	equal(t, "offered", len(testenv.Must(agent.Complete(t.Context(), both)).Offered), 2)
	if err := agent.Remove("set_lights"); err != nil {
		t.Fatal(err)
	}
	reply := testenv.Must(agent.Complete(t.Context(), both))
	equal(t, "offered", fmt.Sprint(reply.Offered), "[{set_thermostat 0}]")
	equal(t, "tokens pinned again", reply.Usage.PinnedTokens, 0)
	equal(t, "tools", len(agent.Tools()), 1)
}

func TestStreamGivesWholeCharacters(t *testing.T) {
	const call = `{"name":"note","arguments":{"text":"日本語 🌦"}}`
	note := tools.Must(tools.Raw("note", "", []byte(`{"type":"object","properties":{"text":{"type":"string"}}}`), nil))
	agent := testenv.Must(NewAgent(adopt(t, always(model.Needle3, thinking(call))), []*tools.Tool{note}))
	got := map[TokenKind]string{}
	testenv.Must(agent.Complete(t.Context(), "note 日本語 🌦", WithStream(func(token Token) {
		if got[token.Kind] += token.Text; !utf8.ValidString(token.Text) {
			t.Errorf("streamed %q", token.Text)
		}
	})))
	equal(t, "streamed", fmt.Sprint(got), fmt.Sprint(map[TokenKind]string{TokenReasoning: "because\n", TokenCall: list(call)}))
}

func TestReplyMarshalsAsNeedles(t *testing.T) {
	agent, _ := houseAgent(t, always(model.Needle3, thinking(heat19)))
	line := string(testenv.Must(json.Marshal(testenv.Must(agent.Complete(t.Context(), both)))))
	shape := regexp.QuoteMeta(`{"type":"call","success":true,"error":null,"error_code":null,"reason":null,"function_calls":` + list(heat19) +
		`,"suppressed_calls":[],"reasoning":"because","confidence":N,"prefill_tps":N,"decode_tps":N,"peak_ram_mb":N,` +
		`"validation":{"ungrounded":[],"negation":false},"raw":`)
	if !regexp.MustCompile("^" + strings.ReplaceAll(shape, "N", `\d+(\.\d{1,4})?`)).MatchString(line) {
		t.Errorf("got %s", line)
	}
	for err, want := range map[error]string{
		ErrTruncated:                       `"error":"tool call truncated: token budget exhausted","error_code":"truncated","reason":"runtime_failure"`,
		badInput(CodeContextOverflow, "x"): `"error":"x","error_code":"context_overflow","reason":"invalid_input"`,
		context.Canceled:                   `"error":"context canceled","error_code":"cancelled"`,
	} {
		if line := string(testenv.Must(json.Marshal(FailedReply(err)))); !strings.Contains(line, `"success":false,`+want) || strings.Contains(line, "validation") {
			t.Errorf("got %s", line)
		}
	}
}

func TestInspect(t *testing.T) {
	weights := always(model.Smol, list())
	agent, _ := houseAgent(t, weights, WithSystem("Be brief."))
	if err := agent.Add(
		tools.Must(tools.Raw("set_thermostat_now", "Set the thermostat.", nil, nil)),
		tools.Must(tools.Raw("bare", "", []byte(`{"properties":{"x":{"type":"string"}}}`), nil)),
		tools.Must(tools.Raw("wordy", strings.Repeat("word ", 80), nil, nil)),
	); err != nil {
		t.Fatal(err)
	}
	in := testenv.Must(agent.Inspect())
	equal(t, "text", in.Tools[1].Text, "Tool: Set the thermostat.\ntemperature: Target in degrees\n"+`{"name":"set_thermostat","arguments":{"temperature":integer}}`+"\n")
	var advice []string
	for _, a := range in.Advice {
		advice = append(advice, a.Code+" "+a.Tool)
	}
	equal(t, "advice", strings.Join(advice, ", "), "no_description bare, no_description bare, size wordy, look_alike set_thermostat_now")
	equal(t, "unused", fmt.Sprint(in.Unused), "[system]")
	equal(t, "sessions", weights.Sessions.Load(), 0)
	equal(t, "tokens", in.Tokens, testenv.Must(agent.Complete(t.Context(), "hi")).Usage.PinnedTokens)
}

func TestExtract(t *testing.T) {
	type invoice struct {
		Vendor   string `json:"vendor"`
		Number   int64  `json:"number"`
		Currency string `json:"currency" default:"EUR"`
	}
	const text = "Do not pay invoice 9007199254740993 from Acme"
	m := adopt(t, always(model.Smol, list(`{"name":"extract","arguments":{"vendor":"Acme","number":9007199254740993}}`)))
	equal(t, "record", testenv.Must(Extract[invoice](t.Context(), m, text)), invoice{"Acme", 9007199254740993, "EUR"})
	_, err := Extract[invoice](t.Context(), m, "nothing of the kind")
	wantError(t, err, ErrNoRecord)

	reply := testenv.Must(ExtractJSON(t.Context(), m, []byte("\uFEFF"+`{"properties":{"vendor":{"type":"string"},"number":{"type":"integer"}}}`), text))
	equal(t, "raw record", callsOf(reply), reply.Raw)
	_, err = ExtractJSON(t.Context(), m, []byte(`{"type":`), text)
	wantInputError(t, err, CodeInvalidTool, "schema")
}
