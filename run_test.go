package thimble

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/thimble/thimble/internal/scripted"
	"github.com/thimble/thimble/internal/testenv"
	"github.com/thimble/thimble/model"
	"github.com/thimble/thimble/tools"
)

// steps answers with the next of answers after each list of results.
func steps(answers ...string) *scripted.Model {
	return scripted.New(model.Needle3, func(prompt string) string {
		return answers[min(strings.Count(prompt, "<tool_result>"), len(answers)-1)]
	})
}

func TestRunExecutesInOrder(t *testing.T) {
	agent, h := houseAgent(t, always(model.Smol, list(lightsOn, heat19)))
	reply := testenv.Must(agent.Run(t.Context(), both))
	equal(t, "executed", h.String(), "kitchen true; 19 degrees")
	equal(t, "results", string(testenv.Must(marshal(reply.Results))), `["kitchen true","19 degrees"]`)
}

func TestOneWithheldCallStopsAll(t *testing.T) {
	agent, h := houseAgent(t, always(model.Smol, list(lightsOn, strings.Replace(heat19, "19", "40", 1))))
	reply := testenv.Must(agent.Run(t.Context(), strings.Replace(both, "19", "40", 1)))
	equal(t, "executed", h.String(), "")
	equal(t, "withheld and results", fmt.Sprint(len(reply.Withheld), len(reply.Results)), "1 0")
}

func TestAToolsFailureIsAResult(t *testing.T) {
	broken := errors.New("no bulb")
	set := []*tools.Tool{
		tools.Must(tools.New("set_lights", "", func(context.Context, lights) (string, error) { return "", broken })),
		tools.Must(tools.New("set_thermostat", "", func(context.Context, thermostat) (string, error) { panic("frozen") })),
	}
	weights := scripted.New(model.Needle3, func(prompt string) string {
		if strings.Contains(prompt, `<tool_result>[{"error":"no bulb"},{"error":"`) {
			return "Both failed.<|im_end|>"
		}
		return thinking(lightsOn, heat19)
	})
	reply := testenv.Must(testenv.Must(NewAgent(adopt(t, weights), set)).Run(t.Context(), both))
	wantError(t, reply.Results[0].Err, broken)
	if err := reply.Results[1].Err; err == nil || !strings.Contains(err.Error(), "frozen") {
		t.Errorf("the panic gave %v", err)
	}
	equal(t, "text", reply.Text, "Both failed.")
}

func TestApprover(t *testing.T) {
	agent, h := houseAgent(t, always(model.Smol, list(lightsOn, heat19)))
	change := func(arguments string) Option {
		return WithApprover(func(_ context.Context, call Call) (Call, error) {
			if call.Name == "set_lights" {
				return call, errors.New("not now")
			}
			return Call{call.Name, []byte(arguments)}, nil
		})
	}
	wantError(t, testenv.Must(agent.Run(t.Context(), both, change(`{"temperature":20}`))).Results[0].Err, ErrDenied)
	reply := testenv.Must(agent.Run(t.Context(), both, change(`{"temperature":99}`)))
	if _, ok := errors.AsType[*tools.ArgumentError](reply.Results[1].Err); !ok {
		t.Errorf("an invalid change gave %v", reply.Results[1].Err)
	}
	equal(t, "executed", h.String(), "20 degrees")
}

func TestNeedleSeesResults(t *testing.T) {
	weights := steps(thinking(lightsOn), thinking(heat19), "Done.<|im_end|>")
	agent, h := houseAgent(t, weights)
	reply := testenv.Must(agent.Run(t.Context(), both))
	equal(t, "executed", h.String(), "kitchen true; 19 degrees")
	equal(t, "calls", callsOf(reply), list(lightsOn, heat19))
	if !reply.Responded || reply.Text != "Done." || reply.StepLimit {
		t.Errorf("reply: %+v", reply)
	}

	reply = testenv.Must(agent.Run(t.Context(), both, WithMaxSteps(1)))
	equal(t, "results and step limit", fmt.Sprint(len(reply.Results), reply.StepLimit), "1 true")
}

func TestContinueRepeatsOnlyACallThatFailed(t *testing.T) {
	agent, _ := houseAgent(t, always(model.Needle3, thinking(heat19)))
	for result, want := range map[string]string{"ok": "[] 1", `{"error":null}`: "[] 1", `{"error":"busy"}`: list(heat19) + " 0"} {
		c := testenv.Must(agent.Resume([]Message{
			{Role: RoleUser, Text: "to 19"}, {Role: RoleAssistant, Calls: []Call{{"set_thermostat", []byte(`{"temperature": 19.0}`)}}},
		}))
		reply := testenv.Must(c.Continue(t.Context(), []string{result}))
		equal(t, result, fmt.Sprint(callsOf(reply), " ", len(reply.Withheld)), want)
	}
}

func TestRunDoesNotRepeatACall(t *testing.T) {
	agent, h := houseAgent(t, steps(thinking(heat19)))
	reply := testenv.Must(agent.Run(t.Context(), both))
	equal(t, "executed", h.String(), "19 degrees")
	equal(t, "reason", reply.Withheld[0].Reasons[0].Code, ReasonRepeated)
}

func TestResultsSurviveALaterFailure(t *testing.T) {
	huge := tools.Must(tools.New("set_thermostat", "", func(context.Context, thermostat) (string, error) {
		return strings.Repeat("x", MaxRequestBytes), nil
	}))
	reply, err := testenv.Must(NewAgent(adopt(t, steps(thinking(heat19))), []*tools.Tool{huge})).Run(t.Context(), both)
	wantInputError(t, err, CodeContextOverflow, "results")
	equal(t, "results", len(reply.Results), 1)
}

func TestCancellingStopsTheTools(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	h := new(house)
	waits := tools.Must(tools.New("set_lights", "", func(ctx context.Context, _ lights) (string, error) {
		cancel()
		<-ctx.Done()
		return "", ctx.Err()
	}))
	agent := testenv.Must(NewAgent(adopt(t, always(model.Smol, list(lightsOn, heat19))), []*tools.Tool{waits, h.tools()[1]}))
	reply, err := agent.Run(ctx, both)
	wantError(t, err, context.Canceled)
	equal(t, "results", len(reply.Results), 1)
	equal(t, "executed", h.String(), "")
}

func TestAToolMayUseTheModel(t *testing.T) {
	m := adopt(t, steps(thinking(heat19), "Done.<|im_end|>"), WithSessions(1))
	inner := testenv.Must(NewAgent(m, new(house).tools()))
	outer := testenv.Must(NewAgent(m, []*tools.Tool{tools.Must(tools.New("set_thermostat", "", func(ctx context.Context, _ thermostat) (int, error) {
		reply, err := inner.Complete(ctx, both)
		return len(reply.Calls), err
	}))}))
	equal(t, "result", string(testenv.Must(outer.Run(t.Context(), both)).Results[0].Value), "1")
}
