// Package smarthome is an example environment: the tools of a flat, whose test holds the requests that they must serve.
package smarthome

import (
	"context"
	"fmt"
	"sync"

	"github.com/thimble/thimble/tools"
)

// System is the system text that goes with the tools.
const System = "You control the devices of one flat."

// Home is a simulated flat. It is safe for concurrent use.
type Home struct {
	Rooms []string

	mu     sync.Mutex
	states map[string]string // by device
}

// Tools returns the home's tools. The rooms are known only at run time, and the door asks for more confidence.
func (h *Home) Tools() []*tools.Tool {
	rooms := tools.WithEnum("room", h.Rooms...)
	return []*tools.Tool{
		tools.Must(tools.New("switch_lights", "Turn the lights in a room on or off.", h.switchLights, rooms)),
		tools.Must(tools.New("move_blinds", "Open or close the blinds in a room.", h.moveBlinds, rooms)),
		tools.Must(tools.New("set_heating", "Set the heating to a temperature.", h.setHeating)),
		tools.Must(tools.New("front_door", "Lock or unlock the front door.", h.frontDoor, tools.WithThreshold(0.7))),
		tools.Must(tools.New("play_radio", "Play a radio station.", h.playRadio)),
	}
}

// State returns what a device, such as "kitchen lights", was last set to.
func (h *Home) State(device string) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.states[device]
}

func (h *Home) set(device, state string) (string, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.states == nil {
		h.states = map[string]string{}
	}
	h.states[device] = state
	return device + ": " + state, nil
}

type lights struct {
	Room  string `json:"room"`
	State string `json:"state" enum:"on,off"`
}

func (h *Home) switchLights(_ context.Context, in lights) (string, error) {
	return h.set(in.Room+" lights", in.State)
}

type blinds struct {
	Room   string `json:"room"`
	Action string `json:"action" enum:"open,close"`
}

func (h *Home) moveBlinds(_ context.Context, in blinds) (string, error) {
	return h.set(in.Room+" blinds", in.Action)
}

type heating struct {
	Degrees float64 `json:"degrees" doc:"Target in °C." minimum:"8" maximum:"26" multipleOf:"0.5"`
}

func (h *Home) setHeating(_ context.Context, in heating) (string, error) {
	return h.set("heating", fmt.Sprintf("%g °C", in.Degrees))
}

type door struct {
	Action string `json:"action" enum:"lock,unlock"`
}

func (h *Home) frontDoor(_ context.Context, in door) (string, error) {
	return h.set("front door", in.Action+"ed")
}

type radio struct {
	Station string `json:"station" doc:"The station's name."`
	Volume  int    `json:"volume" doc:"In percent." minimum:"1" maximum:"100" default:"30"`
}

func (h *Home) playRadio(_ context.Context, in radio) (string, error) {
	return h.set("radio", fmt.Sprintf("%s at %d%%", in.Station, in.Volume))
}
