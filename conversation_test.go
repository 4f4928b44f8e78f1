package thimble

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/thimble/thimble/internal/scripted"
	"github.com/thimble/thimble/internal/testenv"
	"github.com/thimble/thimble/model"
)

// watched answers always the same, and keeps its last prompt.
func watched(family model.Family, answer string) (*scripted.Model, *string) {
	last := new(string)
	return scripted.New(family, func(prompt string) string { *last = prompt; return answer }), last
}

func turnsOf(prompt string) string {
	_, turns, _ := strings.Cut(prompt, "</tools>")
	return turns
}

func TestHistoryExistsOnlyInAConversation(t *testing.T) {
	weights, prompt := watched(model.Needle3, thinking(heat19))
	agent, _ := houseAgent(t, weights)
	const cue = "<|im_end|>\n<|im_start|>assistant\n"
	c := agent.NewConversation()
	testenv.Must(c.Complete(t.Context(), "to 19"))
	equal(t, "awaits", c.AwaitsResults(), true)
	testenv.Must(c.Continue(t.Context(), []string{`{ "ok" : 1.0 }`, "plain"}))
	reply := testenv.Must(c.Complete(t.Context(), "set it again"))
	equal(t, "prompt", turnsOf(*prompt), "\nto 19"+cue+thinking(heat19)+
		"\n<|im_start|>tool\n<tool_result>"+`[{"ok":1.0},"plain"]</tool_result>`+cue+thinking(heat19)+
		"\n<|im_start|>user\nset it again"+cue)
	equal(t, "a value from history", callsOf(reply), list(heat19))
	if reply.Usage.PromptTokens > 40 {
		t.Errorf("read %d tokens, though a session held the history", reply.Usage.PromptTokens)
	}

	equal(t, "the same value without history", callsOf(testenv.Must(agent.Complete(t.Context(), "set it again"))), "[]")
	equal(t, "independent", turnsOf(*prompt), "\nset it again"+cue)
	c.Reset()
	testenv.Must(c.Complete(t.Context(), "anew"))
	equal(t, "after Reset", turnsOf(*prompt), "\nanew"+cue)
}

func TestHistoryIsBoundedAndKeepsTheTools(t *testing.T) {
	weights, prompt := watched(model.Needle3, thinking())
	agent, _ := houseAgent(t, weights)
	c, other := agent.NewConversation(), agent.NewConversation()
	var confidences []float64
	for i := range 60 {
		confidences = append(confidences, testenv.Must(c.Complete(t.Context(), fmt.Sprint("request number ", i))).Confidence)
		if n := len(turnsOf(*prompt)); n > 1500 || !strings.Contains(*prompt, "set_lights") ||
			i > 0 && !strings.Contains(*prompt, fmt.Sprint("number ", i-1, "<")) {
			t.Fatalf("turn %d has the prompt %q", i, *prompt)
		}
	}
	equal(t, "prefixes read", weights.Pinned.Load(), 1)
	for i, want := range confidences[:20] {
		testenv.Must(agent.Complete(t.Context(), "take the session"))
		equal(t, "confidence with the history read again", testenv.Must(other.Complete(t.Context(), fmt.Sprint("request number ", i))).Confidence, want)
	}
}

func TestAFailureLeavesTheHistory(t *testing.T) {
	weights, prompt := watched(model.Needle3, thinking(heat19))
	agent, _ := houseAgent(t, weights)
	c := agent.NewConversation()
	_, err := c.Continue(t.Context(), []string{"1"})
	wantInputError(t, err, CodeInvalidRequest, "no call")
	testenv.Must(c.Complete(t.Context(), "first"))
	_, err = c.Complete(t.Context(), "second", WithMaxTokens(3))
	wantError(t, err, ErrTruncated)
	testenv.Must(c.Complete(t.Context(), "third"))
	if !strings.Contains(*prompt, "first") || strings.Contains(*prompt, "second") {
		t.Errorf("prompt: %q", *prompt)
	}
}

func TestResume(t *testing.T) {
	history := []Message{
		{Role: RoleAssistant, Text: "Hello!"},
		{Role: RoleUser, Text: "hi"},
		{Role: RoleAssistant, Text: "Yes?"},
		{Role: RoleUser, Text: "to 19"},
		{Role: RoleAssistant, Calls: []Call{{"set_thermostat", []byte(`{"temperature": 19}`)}, {Name: "longGone"}}},
		{Role: RoleTool, Text: `{"ok":true}`},
		{Role: RoleTool, Text: "fine"},
	}
	weights, prompt := watched(model.Needle3, "Done.<|im_end|>")
	agent, _ := houseAgent(t, weights)
	equal(t, "text", testenv.Must(testenv.Must(agent.Resume(history)).Continue(t.Context(), nil)).Text, "Done.")
	const cue = "<|im_end|>\n<|im_start|>assistant\n"
	equal(t, "prompt", turnsOf(*prompt), "\nhi"+cue+"Yes?<|im_end|>\n<|im_start|>user\nto 19"+cue+
		"<tool_call>"+list(heat19, `{"name":"long_gone","arguments":{}}`)+"</tool_call><|im_end|>"+
		"\n<|im_start|>tool\n<tool_result>"+`[{"ok":true},"fine"]</tool_result>`+cue)

	smol, _ := houseAgent(t, always(model.Smol, list(heat19)))
	reply := testenv.Must(testenv.Must(smol.Resume(history)).Continue(t.Context(), nil))
	equal(t, "smol after results", fmt.Sprint(reply.Responded, len(reply.Calls), reply.Unused), "true 0 [history]")

	for mention, bad := range map[string][]Message{
		"follows no request": history[5:],
		`role "system"`:      {{Role: "system"}},
		"not a JSON object":  {history[1], {Role: RoleAssistant, Calls: []Call{{"f", []byte("1")}}}},
	} {
		_, err := agent.Resume(bad)
		wantInputError(t, err, CodeInvalidRequest, mention)
	}
	_, err := agent.Resume(slices.Repeat(history[1:2], MaxHistory+1))
	wantInputError(t, err, CodeContextOverflow, "messages")
}

func TestThePrefixLastsADay(t *testing.T) {
	weights, prompt := watched(model.Needle3, thinking())
	now := time.Date(2026, 7, 20, 20, 0, 0, 0, time.UTC)
	agent, _ := houseAgent(t, weights, WithClock(func() time.Time { return now }), WithLocation(time.FixedZone("", 9*3600)),
		WithFact("locale", "de"), WithFact("locale", "ja-JP"), WithSystem("Be brief."))
	testenv.Must(agent.Complete(t.Context(), "hi"))
	if want := "<s><|im_start|>system\ndate: 2026-07-21 Tue; locale: ja-JP; Be brief.<|im_end|>\n"; !strings.HasPrefix(*prompt, want) {
		t.Errorf("prompt: %q", *prompt)
	}
	now = now.Add(10 * time.Hour)
	equal(t, "pinned later that day", testenv.Must(agent.Complete(t.Context(), "hi")).Usage.PinnedTokens, 0)
	now = now.Add(10 * time.Hour)
	testenv.Must(agent.Complete(t.Context(), "hi"))
	equal(t, "prefixes", weights.Pinned.Load(), 2)
}
