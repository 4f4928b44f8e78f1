package thimble

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/thimble/thimble/assets"
	"github.com/thimble/thimble/internal/cases"
	"github.com/thimble/thimble/internal/testenv"
	"github.com/thimble/thimble/tools"
)

func open(t testing.TB, nameOrPath string, options ...ModelOption) *Model {
	t.Helper()
	m, err := Open(t.Context(), nameOrPath, options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { m.Close() })
	return m
}

func TestSmol(t *testing.T) {
	m, h := open(t, testenv.Smol(t), WithSinkDisk(0)), new(house)
	agent := testenv.Must(NewAgent(m, h.tools()))

	t.Run("a sentence runs two functions, and the next reads no tool", func(t *testing.T) {
		first := testenv.Must(agent.Run(t.Context(), "turn off the bedroom lights and set the thermostat to 19"))
		equal(t, "executed", h.String(), "bedroom false; 19 degrees")
		second := testenv.Must(agent.Complete(t.Context(), "set the thermostat to 19"))
		equal(t, "calls", callsOf(second), list(heat19))
		equal(t, "pinned at first", first.Usage.PinnedTokens, testenv.Must(agent.Inspect()).Tokens)
		equal(t, "pinned and reused next", fmt.Sprint(second.Usage.PinnedTokens, second.Usage.ReusedTokens), fmt.Sprint(0, first.Usage.PinnedTokens))
		equal(t, "tokens read", second.Usage.PromptTokens, testenv.Must(m.CountTokens("Request: set the thermostat to 19\n")))
	})
	t.Run("what the schema forbids is withheld at any threshold", func(t *testing.T) {
		for _, request := range []string{"set the thermostat to 40", "turn on the garage lights", "tell me a joke"} {
			equal(t, request, callsOf(testenv.Must(agent.Complete(t.Context(), request, WithThreshold(0)))), "[]")
		}
	})
	t.Run("context gives what a request leaves unsaid", func(t *testing.T) {
		bedroomOn := list(strings.Replace(lightsOn, "kitchen", "bedroom", 1))
		equal(t, "a fact", callsOf(testenv.Must(agent.Complete(t.Context(), "turn on the lights", WithFact("room", "bedroom")))), bedroomOn)
		c := agent.NewConversation()
		equal(t, "no room", callsOf(testenv.Must(c.Complete(t.Context(), "turn on the lights"))), "[]")
		equal(t, "a follow-up", callsOf(testenv.Must(c.Complete(t.Context(), "the bedroom"))), bedroomOn)
	})
	t.Run("a relative date is worked out", func(t *testing.T) {
		book := testenv.Must(tools.Raw("book_desk", "Book a desk for a day.", []byte(`{"properties":{"day":{"type":"string","format":"date"}},"required":["day"]}`), nil))
		reply := testenv.Must(testenv.Must(NewAgent(m, []*tools.Tool{book}, WithFact("date", "2027-12-31"))).Complete(t.Context(), "book a desk for tomorrow"))
		equal(t, "calls", callsOf(reply), `[{"name":"book_desk","arguments":{"day":"2028-01-01"}}]`)
	})
	t.Run("neither drafting nor the order of tools changes an answer", func(t *testing.T) {
		set := h.tools()
		slices.Reverse(set)
		plain := testenv.Must(NewAgent(m, set, WithoutDrafting()))
		for _, request := range []string{both, "living room lights off", "make it warmer", "who are you?"} {
			got, want := testenv.Must(agent.Complete(t.Context(), request)), testenv.Must(plain.Complete(t.Context(), request))
			equal(t, request, fmt.Sprint(got.Raw, got.Confidence), fmt.Sprint(want.Raw, want.Confidence))
			if got.Usage.Passes*2 > want.Usage.Passes {
				t.Errorf("%s: %d passes with drafting, and %d without", request, got.Usage.Passes, want.Usage.Passes)
			}
		}
	})
}

func TestTrainedNeedles(t *testing.T) {
	for name, firm := range map[string]int{"needle2-trained": 17, "needle3-trained": 30} {
		var golden struct {
			Cases []struct {
				Query, System, Text string
				Tools               string  `json:"tools_json"`
				Calls               []Call  `json:"expected_calls"`
				Margin              float64 `json:"min_margin"`
				Prompt              []int32 `json:"prompt_ids"`
			}
		}
		if err := json.Unmarshal(testenv.Must(os.ReadFile(testenv.Fixture(t, name+".json"))), &golden); err != nil {
			t.Fatal(err)
		}
		m, tried := open(t, testenv.Fixture(t, name+".cact"), WithCacheDir(t.TempDir())), 0
		for _, c := range golden.Cases {
			if c.Margin <= 1 {
				continue
			}
			tried++
			reply := testenv.Must(testenv.Must(NewAgent(m, testenv.Must(tools.ParseList([]byte(c.Tools))), WithSystem(c.System), WithoutDate())).Complete(t.Context(), c.Query))
			equal(t, name+": "+c.Query, callsOf(reply), string(testenv.Must(marshal(c.Calls))))
			equal(t, "text", "<think>\n"+reply.Reasoning+"\n</think>\n<tool_call>"+reply.Raw+"</tool_call><|im_end|>", c.Text)
			equal(t, "tokens read", reply.Usage.PinnedTokens+reply.Usage.ReusedTokens+reply.Usage.PromptTokens, len(c.Prompt))
		}
		equal(t, "firm cases", tried, firm)
	}
}

func TestConcurrentRequestsOnRealKernels(t *testing.T) {
	m := open(t, testenv.Fixture(t, "needle3-trained.cact"), WithCacheDir(t.TempDir()), WithSessions(4))
	agent := testenv.Must(NewAgent(m, []*tools.Tool{timer()}, WithoutDate()))
	ask := func(i int) string {
		reply := testenv.Must(agent.Complete(t.Context(), fmt.Sprintf("remind me in %d minutes", 1+i%4)))
		return fmt.Sprint(reply.Reasoning, reply.Raw, reply.Confidence)
	}
	got := make([]string, 64)
	var group sync.WaitGroup
	for i := range got {
		group.Go(func() { got[i] = ask(i) })
	}
	group.Wait()
	want := []string{ask(0), ask(1), ask(2), ask(3)}
	for i := range got {
		equal(t, "answer", got[i], want[i%4])
	}
}

func timer() *tools.Tool {
	return testenv.Must(tools.Raw("set_timer", "Start a timer", []byte(`{"type":"object","properties":{"minutes":{"type":"integer"}},"required":["minutes"]}`), nil))
}

func TestAnExportedModelOpensFromMemory(t *testing.T) {
	cache, path := WithCacheDir(t.TempDir()), filepath.Join(t.TempDir(), "model.thimble")
	if err := Export(t.Context(), testenv.Fixture(t, "needle3-trained.cact"), path, cache); err != nil {
		t.Fatal(err)
	}
	m := testenv.Must(OpenBytes(testenv.Must(os.ReadFile(path)), cache))
	defer m.Close()
	reply := testenv.Must(testenv.Must(NewAgent(m, []*tools.Tool{timer()}, WithoutDate())).Complete(t.Context(), "remind me in 60 minutes"))
	equal(t, "calls", callsOf(reply), `[{"name":"set_timer","arguments":{"minutes":60}}]`)
}

func evaluationCases(t testing.TB, name string) []cases.Case {
	return testenv.Must(cases.Parse(testenv.Must(os.ReadFile(testenv.Shared(t, "data/eval/"+name+".jsonl")))))
}

func complete(t testing.TB, m *Model, c cases.Case, options ...Option) (*Reply, error) {
	set, err := tools.ParseList(c.Tools)
	if err != nil {
		return nil, err
	}
	agent, err := NewAgent(m, set, WithSystem(c.System))
	if err != nil {
		return nil, err
	}
	return agent.Complete(t.Context(), c.Query, options...)
}

func rightOnSuites(t *testing.T, m *Model, options ...Option) (right int) {
	for _, c := range evaluationCases(t, "suites") {
		reply, err := complete(t, m, c, options...)
		if err != nil {
			t.Logf("%v: %v", c.ID, err)
			continue
		}
		var calls []cases.Call
		for _, call := range reply.Calls {
			calls = append(calls, cases.Call(call))
		}
		if cases.Right(calls, c.Calls, c.Accept) {
			right++
		}
	}
	t.Logf("%d right", right)
	return right
}

func TestSmolOnTheSuites(t *testing.T) {
	if os.Getenv("THIMBLE_TEST_SUITES") != "1" {
		t.Skip("answers 96 requests with the real model; set THIMBLE_TEST_SUITES=1")
	}
	if right := rightOnSuites(t, open(t, testenv.Smol(t)), WithThreshold(0)); right < 80 {
		t.Errorf("%d of 96 are right, want at least 80", right)
	}
}

// The official Needle 3 is recorded at 87 in its own engine, whose repairs we do not imitate. No figure is
// recorded for Needle 2. The floor is what a broken prompt or forward pass could not reach.
func TestOfficialNeedlesOnTheSuites(t *testing.T) {
	for name, floor := range map[string]int{"needle2": 55, "needle3": 70} {
		t.Run(name, func(t *testing.T) {
			var options []ModelOption
			if os.Getenv("THIMBLE_TEST_OFFICIAL") != "1" {
				options = append(options, WithOffline())
			}
			m, err := Open(t.Context(), name, options...)
			if errors.Is(err, assets.ErrUnavailable) {
				t.Skipf("needs the official weights, in the cache or downloaded with THIMBLE_TEST_OFFICIAL=1: %v", err)
			} else if err != nil {
				t.Fatal(err)
			}
			defer m.Close()
			if right := rightOnSuites(t, m); right < floor {
				t.Errorf("%d of 96 are right, want at least %d", right, floor)
			}
		})
	}
}
