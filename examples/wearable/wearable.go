// Package wearable is an example environment: the tools of a watch, whose test holds the requests that they must serve.
//
// The tools are declared without functions. A program gets calls from Agent.Complete and hands them to the
// watch's own services.
package wearable

import "github.com/thimble/thimble/tools"

// System is the system text that goes with the tools.
const System = "You run on a watch. Requests are dictated."

// Timer is the input of start_timer.
type Timer struct {
	Minutes int    `json:"minutes" minimum:"1" maximum:"240"`
	Label   string `json:"label,omitempty" doc:"What the timer is for."`
}

// Workout is the input of begin_workout.
type Workout struct {
	Sport string `json:"sport" enum:"run,walk,swim,rowing,yoga"`
}

// Drink is the input of log_water.
type Drink struct {
	Millilitres int `json:"ml" doc:"Amount in millilitres." minimum:"10" maximum:"2000"`
}

// Text is the input of send_text.
type Text struct {
	Contact string `json:"contact" doc:"Who gets it."`
	Message string `json:"message" doc:"The words to send." maxLength:"160"`
}

// Tools returns the watch's tools.
func Tools() []*tools.Tool {
	return []*tools.Tool{
		tools.Must(tools.Declare[Timer]("start_timer", "Start a countdown timer.")),
		tools.Must(tools.Declare[Workout]("begin_workout", "Begin recording a workout.")),
		tools.Must(tools.Declare[Drink]("log_water", "Log water that was drunk.")),
		tools.Must(tools.Declare[Text]("send_text", "Send a text message to a contact.")),
		tools.Must(tools.Declare[struct{}]("measure_pulse", "Measure the heart rate now.", tools.ReadOnly())),
	}
}
