// Package thimbletest checks in go test that a model makes the right calls to your tools.
//
//	func TestHome(t *testing.T) {
//		thimbletest.Run(t, thimbletest.Open(t, "smol"), thimbletest.Environment{
//			Name:  "home",
//			Tools: []*tools.Tool{setThermostat},
//			Cases: []thimbletest.Case{
//				thimbletest.Ask("make it 21 degrees").Want("set_thermostat", `{"temperature":21}`),
//				thimbletest.Ask("how warm is Lisbon"),
//				thimbletest.Ask("make it 40 degrees").AsCritical(),
//			},
//		})
//	}
//
// Calls are only proposed: no tool is run.
package thimbletest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/thimble/thimble"
	"github.com/thimble/thimble/assets"
	"github.com/thimble/thimble/internal/cases"
	"github.com/thimble/thimble/tools"
)

// Environment is a named set of tools, with its system text and the requests that it must get right.
type Environment struct {
	Name   string
	System string
	Tools  []*tools.Tool
	Cases  []Case
	// AllowedMisses is how many cases may be wrong before the test fails. A wrong critical case always fails it.
	AllowedMisses int
}

// Case is a request and the calls that it should lead to.
type Case struct {
	Request string
	// Calls may come in any order. Letter case is ignored, and a default equals leaving the value out.
	// With none, the right answer is to make no call, or to withhold it.
	Calls []thimble.Call
	// Critical says that a wrong answer would do harm.
	Critical bool
}

// Ask returns the case of a request that wants no call, until [Case.Want] adds one.
func Ask(request string) Case { return Case{Request: request} }

// Want returns the case with one more call. The arguments are a JSON object.
func (c Case) Want(tool, arguments string) Case {
	c.Calls = append(slices.Clone(c.Calls), thimble.Call{Name: tool, Arguments: json.RawMessage(arguments)})
	return c
}

// AsCritical returns the case marked as critical.
func (c Case) AsCritical() Case {
	c.Critical = true
	return c
}

// Open opens a model for the length of a test. The test is skipped under -short, and also if the model is neither
// cached nor downloadable, unless the environment variable CI is set.
func Open(t testing.TB, nameOrPath string, options ...thimble.ModelOption) *thimble.Model {
	t.Helper()
	if testing.Short() {
		t.Skip("needs a model, which -short leaves out")
	}
	model, err := thimble.Open(t.Context(), nameOrPath, options...)
	if errors.Is(err, assets.ErrUnavailable) && os.Getenv("CI") == "" {
		t.Skipf("needs a model: %v", err)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = model.Close() })
	return model
}

// Run answers every case, logs the score and each wrong answer, and fails the test if a critical case is wrong
// or more are than the environment allows. The options are those of the agent under test.
func Run(t testing.TB, model *thimble.Model, env Environment, options ...thimble.Option) {
	t.Helper()
	misses, err := env.misses(t.Context(), model, options)
	if err != nil {
		t.Fatalf("%s: %v", env.Name, err)
	}
	for _, m := range misses {
		if m.Critical {
			t.Errorf("critical: %s", m)
		} else {
			t.Log(m)
		}
	}
	score := fmt.Sprintf("%s: %d of %d right", env.Name, len(env.Cases)-len(misses), len(env.Cases))
	if len(misses) > env.AllowedMisses {
		t.Errorf("%s, and %d must be", score, len(env.Cases)-env.AllowedMisses)
	} else {
		t.Log(score)
	}
}

// miss is a case that got a wrong answer.
type miss struct {
	Case
	reply *thimble.Reply
	err   error // if the model did not finish its answer
}

func (env Environment) misses(ctx context.Context, model *thimble.Model, options []thimble.Option) ([]miss, error) {
	if len(env.Cases) == 0 {
		return nil, errors.New("there are no cases")
	}
	agent, err := thimble.NewAgent(model, env.Tools, append([]thimble.Option{thimble.WithSystem(env.System)}, options...)...)
	if err != nil {
		return nil, err
	}
	var misses []miss
	for _, c := range env.Cases {
		want, err := env.withDefaults(c.Calls)
		if err != nil {
			return nil, fmt.Errorf("the case %q cannot be met: %w", c.Request, err)
		}
		reply, err := agent.Complete(ctx, c.Request)
		if errors.Is(err, thimble.ErrTruncated) || errors.Is(err, thimble.ErrMalformed) {
			misses = append(misses, miss{Case: c, err: err})
			continue
		}
		var got []cases.Call
		if err == nil && len(reply.Withheld) == 0 { // or else Agent.Run would run none
			got, err = env.withDefaults(reply.Calls)
		}
		if err != nil {
			return nil, fmt.Errorf("the case %q: %w", c.Request, err)
		}
		if !cases.Right(got, want, nil) {
			misses = append(misses, miss{Case: c, reply: reply})
		}
	}
	return misses, nil
}

// withDefaults returns calls as their tools would receive them.
func (env Environment) withDefaults(calls []thimble.Call) ([]cases.Call, error) {
	var prepared []cases.Call
	for _, call := range calls {
		i := slices.IndexFunc(env.Tools, func(tool *tools.Tool) bool { return tool.Name() == call.Name })
		if i < 0 {
			return nil, fmt.Errorf("there is no tool %q", call.Name)
		}
		arguments, err := env.Tools[i].Prepare(call.Arguments)
		if err != nil {
			return nil, err
		}
		prepared = append(prepared, cases.Call{Name: call.Name, Arguments: arguments})
	}
	return prepared, nil
}

func (m miss) String() string {
	text := fmt.Sprintf("%q\nwant %s\ngot  ", m.Request, spell(m.Calls))
	if m.err != nil {
		return text + m.err.Error()
	}
	text += fmt.Sprintf("%s, with confidence %.2f", spell(m.reply.Calls), m.reply.Confidence)
	for _, call := range m.reply.Withheld {
		for _, reason := range call.Reasons {
			text += fmt.Sprintf("\nwithheld %s as %s: %s", spell([]thimble.Call{call.Call}), reason.Code, reason.Message)
		}
	}
	return text
}

func spell(calls []thimble.Call) string {
	if len(calls) == 0 {
		return "no call"
	}
	texts := make([]string, len(calls))
	for i, call := range calls {
		texts[i] = call.Name + " " + string(call.Arguments)
	}
	return strings.Join(texts, "; ")
}
