package thimble

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/thimble/thimble/internal/scripted"
	"github.com/thimble/thimble/internal/testenv"
	"github.com/thimble/thimble/model"
	"github.com/thimble/thimble/tools"
)

const (
	lightsOn = `{"name":"set_lights","arguments":{"room":"kitchen","on":true}}`
	heat19   = `{"name":"set_thermostat","arguments":{"temperature":19}}`
	both     = "turn on the kitchen lights and set the thermostat to 19"
)

type lights struct {
	Room string `json:"room" doc:"The room" enum:"kitchen,bedroom,living_room"`
	On   bool   `json:"on" doc:"True for on, false for off"`
}

type thermostat struct {
	Temperature int `json:"temperature" doc:"Target in degrees" minimum:"10" maximum:"30"`
}

// house has tools that log what they do.
type house struct {
	mu  sync.Mutex
	log []string
}

func (h *house) note(text string) (string, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.log = append(h.log, text)
	return text, nil
}

func (h *house) String() string { return strings.Join(h.log, "; ") }

func (h *house) tools() []*tools.Tool {
	return []*tools.Tool{
		tools.Must(tools.New("set_lights", "Turn the lights of a room on or off.", func(_ context.Context, in lights) (string, error) {
			return h.note(fmt.Sprint(in.Room, " ", in.On))
		})),
		tools.Must(tools.New("set_thermostat", "Set the thermostat.", func(_ context.Context, in thermostat) (string, error) {
			return h.note(fmt.Sprint(in.Temperature, " degrees"))
		})),
	}
}

// catalogue has the house's tools among others.
func (h *house) catalogue() []*tools.Tool {
	list := h.tools()
	for topic := range strings.FieldsSeq("weather music invoice recipe flight garden parcel podcast") {
		list = append(list, tools.Must(tools.Raw("find_"+topic, "Look up a "+topic+".", nil, nil)))
	}
	return list
}

func list(calls ...string) string { return "[" + strings.Join(calls, ",") + "]" }

func thinking(calls ...string) string {
	return "<think>\nbecause\n</think>\n<tool_call>" + list(calls...) + "</tool_call><|im_end|>"
}

func always(family model.Family, answer string) *scripted.Model {
	return scripted.New(family, func(string) string { return answer })
}

func adopt(t testing.TB, weights model.Model, options ...ModelOption) *Model {
	t.Helper()
	m := testenv.Must(newModel(weights, testenv.Must(newModelSettings(append([]ModelOption{WithCacheDir(t.TempDir())}, options...)))))
	t.Cleanup(func() {
		if err := m.Close(); err != nil {
			t.Error(err)
		}
	})
	return m
}

func houseAgent(t testing.TB, weights model.Model, options ...Option) (*Agent, *house) {
	h := new(house)
	return testenv.Must(NewAgent(adopt(t, weights), h.tools(), options...)), h
}

func callsOf(reply *Reply) string { return string(testenv.Must(marshal(orEmpty(reply.Calls)))) }

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func wantInputError(t testing.TB, err error, code, mention string) {
	t.Helper()
	if input, ok := errors.AsType[*InputError](err); !ok || input.Code != code || !strings.Contains(input.Message, mention) {
		t.Errorf("got %#v, want an InputError %s that mentions %q", err, code, mention)
	}
}

func wantError(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got the error %v, want %v", err, want)
	}
}
