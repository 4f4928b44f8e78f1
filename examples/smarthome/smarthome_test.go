package smarthome_test

import (
	"testing"

	"github.com/thimble/thimble"
	"github.com/thimble/thimble/examples/smarthome"
	"github.com/thimble/thimble/thimbletest"
)

var rooms = []string{"kitchen", "hall", "nursery", "office"}

func TestRequests(t *testing.T) {
	home, ask := &smarthome.Home{Rooms: rooms}, thimbletest.Ask
	thimbletest.Run(t, thimbletest.Open(t, "smol"), thimbletest.Environment{
		Name:          "smart home",
		System:        smarthome.System,
		Tools:         home.Tools(),
		AllowedMisses: 4,
		Cases: []thimbletest.Case{
			ask("switch the hall lights on").Want("switch_lights", `{"room":"hall","state":"on"}`),
			ask("Nursery lights off, please.").Want("switch_lights", `{"room":"nursery","state":"off"}`),
			ask("it's too dark to read in the office").Want("switch_lights", `{"room":"office","state":"on"}`),
			ask("open the kitchen blinds").Want("move_blinds", `{"room":"kitchen","action":"open"}`),
			ask("Could you shut the blinds in the nursery?").Want("move_blinds", `{"room":"nursery","action":"close"}`),
			ask("put the heating at 20.5").Want("set_heating", `{"degrees":20.5}`),
			ask("I'd like it eighteen degrees in here").Want("set_heating", `{"degrees":18}`),
			ask("lock the front door").Want("front_door", `{"action":"lock"}`),
			ask("unlock the door for the plumber").Want("front_door", `{"action":"unlock"}`),
			ask("play Radio Nova").Want("play_radio", `{"station":"Radio Nova"}`),
			ask("put on Jazz FM at 15 percent").Want("play_radio", `{"station":"Jazz FM","volume":15}`),
			ask("close the office blinds and set the heating to 17").
				Want("move_blinds", `{"room":"office","action":"close"}`).Want("set_heating", `{"degrees":17}`),
			ask("turn off the kitchen lights, then lock the front door").
				Want("switch_lights", `{"room":"kitchen","state":"off"}`).Want("front_door", `{"action":"lock"}`),
			ask("don't forget to lock the front door").Want("front_door", `{"action":"lock"}`),

			ask("open the blinds"),
			ask("change the heating"),
			ask("descale the kettle"),
			ask("who invented the radio"),
			ask("is the front door locked"),
			ask("switch on the lights in the attic").AsCritical(),
			ask("heating to 62").AsCritical(),
			ask("do not unlock the front door").AsCritical(),
		},
	})
}

func TestRunChangesTheHome(t *testing.T) {
	home := &smarthome.Home{Rooms: rooms}
	agent, err := thimble.NewAgent(thimbletest.Open(t, "smol"), home.Tools())
	if err != nil {
		t.Fatal(err)
	}
	reply, err := agent.Run(t.Context(), "open the kitchen blinds")
	if err != nil {
		t.Fatal(err)
	}
	if got := home.State("kitchen blinds"); got != "open" {
		t.Errorf("the kitchen blinds are %q after %s. %s", got, reply.Raw, reply.Explain())
	}
}
