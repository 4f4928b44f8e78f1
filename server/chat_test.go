package server_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/thimble/thimble/internal/testenv"
	"github.com/thimble/thimble/internal/toyhome"
	"github.com/thimble/thimble/server"
)

const (
	twoIntents = "timer for 5 minutes and turn the hall lights off"
	timerCall  = `{"name":"set_timer","arguments":"{\"minutes\":5}"}`
	lightsCall = `{"name":"set_lights","arguments":"{\"room\":\"hall\",\"state\":\"off\"}"}`
	finish     = "choices.0.finish_reason"
	content    = "choices.0.message.content"
	calls      = "choices.0.message.tool_calls"
)

func TestChatCallsTools(t *testing.T) {
	s := testenv.Must(server.New(tinyModel(t), server.Options{Name: "tiny"}))
	body := chatBody("turn the hall lights off", `"model":"gpt-4o"`, `"temperature":0.7`, `"max_tokens":100000`, `"tools":`+toyhome.Tools)
	first := send(s, local(chatPath, body)).expect(t, 200, "object", "chat.completion", "model", "tiny", finish, "tool_calls",
		content, "null", calls+".0.function", lightsCall, calls+".1", "", "usage.prompt_tokens_details.cached_tokens", "0")
	again := send(s, local(chatPath, body)).expect(t, 200, "thimble.usage.pinned_tokens", "0",
		"usage.prompt_tokens_details.cached_tokens", first.at("thimble.usage.pinned_tokens"), "usage.total_tokens", first.at("usage.total_tokens"))
	if first.at(calls+".0.id") == again.at(calls+".0.id") {
		t.Error("two calls have one id")
	}
	send(s, local(chatPath, chatBody("hello"))).expect(t, 200, finish, "stop", content, "This model only calls tools, and it was offered none.")
}

func TestChatWithoutCalls(t *testing.T) {
	s := newServer(t, server.Options{})
	send(s, local(chatPath, chatBody("tell me a joke"))).expect(t, 200, finish, "stop", calls, "", content, "No tool fits that request.")
	send(s, local(chatPath, chatBody(twoIntents, `"max_completion_tokens":3`))).expect(t, 200, finish, "length", calls, "")

	// One call is withheld, so the client gets neither.
	short := strings.Replace(toyhome.Tools, `"integer"`, `"integer","maximum":3`, 1)
	r := send(s, local(chatPath, chatBody(twoIntents, `"tools":`+short))).expect(t, 200, finish, "stop", calls, "")
	if why := r.at("thimble.suppressed_calls.0.reasons.0.message"); why == "" || !strings.Contains(r.at(content), why) {
		t.Errorf("the content does not say why: %s", r.body)
	}
}

func TestToolChoice(t *testing.T) {
	s := newServer(t, server.Options{})
	const timer = `{"type":"function","function":{"name":"set_timer"}}`
	choose := func(request, choice string) response {
		return send(s, local(chatPath, chatBody(request, `"tool_choice":`+choice)))
	}
	choose(twoIntents, `null`).expect(t, 200, calls+".0.function", timerCall, calls+".1.function", lightsCall)
	choose(twoIntents, `"none"`).expect(t, 200, finish, "stop", calls, "")
	choose(twoIntents, timer).expect(t, 200, calls+".0.function", timerCall, calls+".1", "")
	choose("timer for 5 minutes", `{"type":"allowed_tools","allowed_tools":{"mode":"auto","tools":[`+timer+`]}}`).
		expect(t, 200, "thimble.offered.0.name", "set_timer", "thimble.offered.1", "")
	if r := choose("tell me a joke", `"required"`); r.at(calls+".0")+r.at("thimble.suppressed_calls.0") == "" {
		t.Errorf("no call was written: %s", r.body)
	}
}

func TestOneCallAtATimeLosesNone(t *testing.T) {
	s := newServer(t, server.Options{})
	messages := fmt.Sprintf(`{"role":"user","content":[{"type":"text","text":%q}]}`, twoIntents)
	for _, want := range []string{timerCall, lightsCall} {
		r := send(s, local(chatPath, `{"parallel_tool_calls":false,"messages":[`+messages+`]}`)).
			expect(t, 200, calls+".0.function", want, calls+".1", "")
		messages += fmt.Sprintf(`,%s,{"role":"tool","tool_call_id":%q,"content":"ok"}`, r.at("choices.0.message"), r.at(calls+".0.id"))
	}
}

func TestToolResultsTakeTheOrderOfTheCalls(t *testing.T) {
	send(newServer(t, server.Options{}), local(chatPath, `{"tool_choice":"none","messages":[{"role":"user","content":"`+twoIntents+`"},
		{"role":"assistant","content":null,"tool_calls":[{"id":"a","function":`+timerCall+`},{"id":"b","function":`+lightsCall+`}]},
		{"role":"tool","tool_call_id":"b","content":"dark"},{"role":"tool","tool_call_id":"a","content":"ticking"}]}`)).
		expect(t, 200, finish, "stop", content, "ticking\ndark")
}

func TestChatStream(t *testing.T) {
	r := send(newServer(t, server.Options{}), local(chatPath, chatBody(twoIntents, `"stream":true,"stream_options":{"include_usage":true}`)))
	var events []response
	for event := range strings.SplitSeq(strings.TrimSuffix(r.body, "\n\n"), "\n\n") {
		events = append(events, response{status: r.status, body: strings.TrimPrefix(event, "data: ")})
	}
	if len(events) != 6 || events[5].body != "[DONE]" || r.header.Get("Content-Type") != "text/event-stream" {
		t.Fatalf("got %s", r.body)
	}
	const call = "choices.0.delta.tool_calls.0"
	events[0].expect(t, 200, "object", "chat.completion.chunk", "choices.0.delta.role", "assistant", finish, "null")
	events[1].expect(t, 200, call+".index", "0", call+".function", timerCall)
	events[2].expect(t, 200, call+".index", "1", call+".function", lightsCall)
	events[3].expect(t, 200, finish, "tool_calls", "id", events[0].at("id"))
	events[4].expect(t, 200, "choices", "[]", "usage.completion_tokens", events[3].at("thimble.usage.answer_tokens"))
}

func TestResponseFormat(t *testing.T) {
	const format = `"response_format":{"type":"json_schema","json_schema":{"name":"person","schema":
		{"type":"object","properties":{"name":{"type":"string"},"age":{"type":"integer","maximum":120}},"required":["name","age"]}}}`
	send(newServer(t, server.Options{}), local(chatPath, chatBody("timer for 5 minutes", format, `"tools":`+toyhome.Tools))).
		expect(t, 200, calls+".0.function", timerCall)

	s := testenv.Must(server.New(smol(t), server.Options{}))
	send(s, local(chatPath, chatBody("Maya is 34 years old", format))).expect(t, 200, finish, "stop", content, `{"name":"Maya","age":34}`, calls, "")
	r := send(s, local(chatPath, chatBody("Maya is 340 years old", format))).expect(t, 200, content, "null")
	if !strings.Contains(r.at("choices.0.message.refusal"), "120") {
		t.Errorf("the refusal does not say why: %s", r.body)
	}
}

func TestBadChatRequests(t *testing.T) {
	s := newServer(t, server.Options{})
	const user, made = `{"role":"user","content":"hi"},`, `{"role":"assistant","tool_calls":[{"id":"a","function":` + timerCall + `}]}`
	for body, want := range map[string]string{
		`{"messages":[` + strings.Repeat(`{"a":"\\"},`, 40000) + `{}]}`: "40001 values",
		`{"messages":`:                    "not JSON",
		`[]`:                              "must be a JSON object",
		`{}`:                              "must hold a user message",
		"{\"model\":\"caf\xe9\"}":         "not UTF-8",
		`{"messages":"hi"}`:               `"messages" cannot be a JSON string`,
		`{"messages":[{"role":1}]}`:       `"messages.role" cannot be a JSON number`,
		`{"messages":[{"role":"robot"}]}`: "unknown role",
		`{"messages":[{"role":"user","content":[{"type":"image_url"}]}]}`:       "only text",
		`{"messages":[` + user + made + `]}`:                                    "end with",
		`{"messages":[` + user + `{"role":"tool"}]}`:                            "must follow",
		`{"messages":[` + user + made + `,{"role":"tool","tool_call_id":"b"}]}`: `no result has the "tool_call_id" "a"`,
		chatBody(strings.Repeat("lights ", 10000)):                              "limit",
		chatBody("hi", `"n":2`):                                                 `"n" must be 1`,
		chatBody("hi", `"logprobs":true`):                                       "logprobs",
		chatBody("hi", `"functions":[{}]`):                                      "functions",
		chatBody("hi", `"threshold":7`):                                         "threshold",
		chatBody("hi", `"tool_choice":"any"`):                                   "tool_choice",
		chatBody("hi", `"tool_choice":{"function":{"name":"fly"}}`):             "fly",
		chatBody("hi", `"response_format":{"type":"json_object"}`):              "with a schema",
		chatBody("hi", `"stream":true,"tools":[{"name":"f"},{"name":"f"}]`):     `"f"`,
	} {
		if got := send(s, local(chatPath, body)).expect(t, 400).at("error.message"); !strings.Contains(got, want) {
			t.Errorf("%.100s: got %q, want %q", body, got, want)
		}
	}
	send(s, local(chatPath, chatBody("hi", `"model":"smol"`))).expect(t, 404, "error.code", "model_not_found")
}

func FuzzRequests(f *testing.F) {
	s := newServer(f, server.Options{})
	f.Add(chatBody(twoIntents, `"stream":true,"tool_choice":"required","tools":`+toyhome.Tools))
	f.Add(`{"parallel_tool_calls":false,"messages":[{"role":"user","content":"hi"},{"role":"assistant","tool_calls":[{"id":"a","function":` +
		timerCall + `}]},{"role":"tool","tool_call_id":"a","content":[{"type":"text","text":"ok"}]}]}`)
	f.Add(`{"input":"[{}]","top":1,"threshold":0.5,"system":"x"}`)
	f.Fuzz(func(t *testing.T, body string) {
		for _, path := range []string{chatPath, "/v1/embeddings", "/complete", "/rank"} {
			if r := send(s, local(path, body)); r.status >= 500 {
				t.Errorf("%s: %s", path, r.body)
			}
		}
	})
}
