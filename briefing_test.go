package thimble

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/thimble/thimble/internal/scripted"
	"github.com/thimble/thimble/internal/testenv"
	"github.com/thimble/thimble/model"
	"github.com/thimble/thimble/tools"
)

// taught is a smol whose adapter has learned context. It keeps its last prompt, and ends after results.
func taught(answer string) (*scripted.Model, *string) {
	last := new(string)
	weights := scripted.New(model.Smol, func(prompt string) string {
		if *last = prompt; strings.LastIndex(prompt, "Results: ") > strings.LastIndex(prompt, "Request: ") {
			return list()
		}
		return answer
	})
	weights.ReadsContext = true
	return weights, last
}

// windowOf returns what follows the sinks.
func windowOf(prompt string) string { return prompt[strings.LastIndex(prompt, "}}\n")+len("}}\n"):] }

func TestSmolPinsSystemTextButNotFacts(t *testing.T) {
	weights, prompt := taught(list(lightsOn))
	agent, _ := houseAgent(t, weights, WithSystem("Be brief."))
	testenv.Must(agent.Complete(t.Context(), "lights on", WithFact("room", "bedroom")))
	reply := testenv.Must(agent.Complete(t.Context(), "lights on", WithFact("room", "kitchen")))
	equal(t, "system", strings.Contains(*prompt, "tools.\nSystem: Be brief.\nTool: "), true)
	equal(t, "window", windowOf(*prompt), "Facts: room: kitchen\nRequest: lights on\n")
	equal(t, "calls, pinned and unused", fmt.Sprint(callsOf(reply), reply.Usage.PinnedTokens, reply.Unused), list(lightsOn)+"0 []")
}

func TestSmolIsShownDatesOnlyForToolsThatTakeThem(t *testing.T) {
	weights, prompt := taught(list())
	m := adopt(t, weights)
	clock := WithClock(func() time.Time { return time.Date(2027, 1, 2, 23, 30, 0, 0, time.UTC) })
	const request = "Request: book it tomorrow\n"
	for _, c := range []struct {
		when   string
		option Option
		want   string
	}{
		{`"description":"As said"`, clock, request},
		{`"format":"date"`, clock, request + "Dates: tomorrow = 2027-01-03\n"},
		{`"description":"As YYYY-MM-DD"`, WithoutDate(), request},
		{`"format":"date-time"`, WithLocation(time.FixedZone("", 3600)), request + "Dates: tomorrow = 2027-01-04; zone = +01:00\n"},
		{`"format":"date-time"`, WithFact("date", "2030-02-28T10:00:00-05:00"), request + "Dates: tomorrow = 2030-03-01; zone = -05:00\n"},
		{`"format":"date"`, WithSystem(`{"date":"2031-12-31 Wed"}`), request + "Dates: tomorrow = 2032-01-01\n"},
		{`"format":"date"`, WithSystem("Today is 3 March 2029."), request + "Dates: tomorrow = 2029-03-04\n"},
		{`"format":"date"`, WithFact("date", "soon"), "Facts: date: soon\n" + request + "Dates: tomorrow = 2027-01-03\n"},
	} {
		book := testenv.Must(tools.Raw("book", "", []byte(`{"properties":{"when":{"type":"string",`+c.when+`}}}`), nil))
		testenv.Must(testenv.Must(NewAgent(m, []*tools.Tool{book}, clock, c.option)).Complete(t.Context(), "book it tomorrow"))
		equal(t, c.when, windowOf(*prompt), c.want)
	}
}

func TestAResumedRequestHasItsDatesAfterResults(t *testing.T) {
	weights, prompt := taught(list())
	book := testenv.Must(tools.Raw("book", "", []byte(`{"properties":{"when":{"type":"string","format":"date"}}}`), nil))
	agent := testenv.Must(NewAgent(adopt(t, weights), []*tools.Tool{book}, WithFact("date", "2027-01-02")))
	var history []Message
	if err := json.Unmarshal([]byte(`[{"role":"user","text":"book it tomorrow"},{"role":"assistant","calls":[{"name":"book","arguments":{}}]},
		{"role":"tool","text":"7"}]`), &history); err != nil {
		t.Fatal(err)
	}
	testenv.Must(testenv.Must(agent.Resume(history)).Continue(t.Context(), nil))
	if window := windowOf(*prompt); !strings.HasPrefix(window, "Request: book it tomorrow\nDates: tomorrow = 2027-01-03\n[") {
		t.Errorf("the model read %s", window)
	}
}

func TestSmolGoesOnFromWhatItHasRead(t *testing.T) {
	weights, prompt := taught(list(heat19))
	agent, h := houseAgent(t, weights)
	c := agent.NewConversation()
	reply := testenv.Must(c.Run(t.Context(), "to 19"))
	exchange := "Request: to 19\n" + list(heat19) + "\nResults: [\"19 degrees\"]\n"
	equal(t, "window", windowOf(*prompt), exchange)
	equal(t, "run", fmt.Sprint(h, " ", reply.Raw, reply.Responded, len(reply.Withheld)), "19 degrees "+list(heat19)+"true 0")

	reply = testenv.Must(c.Complete(t.Context(), "again"))
	equal(t, "window", windowOf(*prompt), exchange+"[]\nRequest: again\n")
	equal(t, "a value from history", callsOf(reply), list(heat19))
	if fresh := testenv.Must(agent.model.CountTokens("[]\nRequest: again\n")); reply.Usage.PromptTokens > fresh {
		t.Errorf("read %d tokens, of which %d are new", reply.Usage.PromptTokens, fresh)
	}
}

func TestSmolKeepsTheLastExchangeAndFewBeforeIt(t *testing.T) {
	weights, prompt := taught(list(heat19))
	agent, _ := houseAgent(t, weights)
	c := agent.NewConversation()
	for i := range 12 {
		testenv.Must(c.Complete(t.Context(), fmt.Sprint("to 19, try ", i)))
		if n := strings.Count(*prompt, "Request: "); n > 6 || i > 0 && !strings.Contains(*prompt, fmt.Sprint("try ", i-1, "\n")) {
			t.Fatalf("request %d was shown %q", i, windowOf(*prompt))
		}
	}
}

func TestSmolNamesContextThatIsTooLongForIt(t *testing.T) {
	weights, prompt := taught(list(heat19))
	agent, _ := houseAgent(t, weights)
	long, c := strings.Repeat("secret ", 600), agent.NewConversation()
	reply := testenv.Must(c.Complete(t.Context(), "to 19", WithSystem(long), WithFact("user", long)))
	equal(t, "unused", fmt.Sprint(callsOf(reply), reply.Unused), list(heat19)+"[system facts]")
	reply = testenv.Must(c.Continue(t.Context(), []string{strings.Repeat(long, 100)}))
	equal(t, "after results", fmt.Sprint(reply.Responded, reply.Unused), "true [results]")
	testenv.Must(c.Complete(t.Context(), "again"))
	equal(t, "shown", strings.Contains(*prompt, "secret"), false)
}
