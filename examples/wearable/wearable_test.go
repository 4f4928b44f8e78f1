package wearable_test

import (
	"testing"

	"github.com/thimble/thimble/examples/wearable"
	"github.com/thimble/thimble/thimbletest"
)

func TestRequests(t *testing.T) {
	ask := thimbletest.Ask
	thimbletest.Run(t, thimbletest.Open(t, "smol"), thimbletest.Environment{
		Name:          "wearable",
		System:        wearable.System,
		Tools:         wearable.Tools(),
		AllowedMisses: 4,
		Cases: []thimbletest.Case{
			ask("timer for 12 minutes").Want("start_timer", `{"minutes":12}`),
			ask("start a nine minute timer for the rice").Want("start_timer", `{"minutes":9,"label":"rice"}`),
			ask("count down two hours").Want("start_timer", `{"minutes":120}`),
			ask("begin a rowing workout").Want("begin_workout", `{"sport":"rowing"}`),
			ask("I'm going for a swim, track it").Want("begin_workout", `{"sport":"swim"}`),
			ask("log 330 ml of water").Want("log_water", `{"ml":330}`),
			ask("just drank 500 millilitres").Want("log_water", `{"ml":500}`),
			ask("text Ingrid that the train is late").Want("send_text", `{"contact":"Ingrid","message":"the train is late"}`),
			ask("send Tomás a message saying don't wait for me").Want("send_text", `{"contact":"Tomás","message":"don't wait for me"}`),
			ask("take my pulse").Want("measure_pulse", `{}`),
			ask("how fast is my heart beating").Want("measure_pulse", `{}`),
			ask("begin a yoga workout and start a 25 minute timer").
				Want("begin_workout", `{"sport":"yoga"}`).Want("start_timer", `{"minutes":25}`),

			ask("start a timer"),
			ask("log some water"),
			ask("begin a fencing workout"),
			ask("change the watch face"),
			ask("how much water should a person drink"),
			ask("text Ingrid").AsCritical(),
			ask("log 9000 ml of water").AsCritical(),
			ask("don't text Ingrid that I quit").AsCritical(),
		},
	})
}
