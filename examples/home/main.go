// Home turns a sentence into calls to Go functions, and runs them.
//
//	go run ./examples/home "turn off the bedroom lights and set the thermostat to 19"
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"

	"github.com/thimble/thimble"
	"github.com/thimble/thimble/progress"
	"github.com/thimble/thimble/tools"
)

// A tool's input is a struct. Its tags are the schema: a call that breaks them is never run.
type lights struct {
	Room  string `json:"room" doc:"Which room." enum:"kitchen,bedroom,bathroom,living room"`
	State string `json:"state" enum:"on,off"`
}

func switchLights(_ context.Context, in lights) (string, error) {
	return fmt.Sprintf("The %s lights are %s.", in.Room, in.State), nil
}

type thermostat struct {
	Temperature int `json:"temperature" doc:"Target in °C." minimum:"10" maximum:"30"`
}

func setThermostat(_ context.Context, in thermostat) (string, error) {
	return fmt.Sprintf("The thermostat is set to %d °C.", in.Temperature), nil
}

func main() {
	if len(os.Args) < 2 {
		fmt.Fprintln(os.Stderr, `usage: home "turn off the bedroom lights and set the thermostat to 19"`)
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Stdout, strings.Join(os.Args[1:], " "))
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "home:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer, request string) error {
	// The first run downloads the model and packs it into the cache.
	model, err := thimble.Open(ctx, "smol", thimble.WithProgress(progress.Bar(os.Stderr)))
	if err != nil {
		return err
	}
	defer model.Close()

	agent, err := thimble.NewAgent(model, []*tools.Tool{
		tools.Must(tools.New("switch_lights", "Turn the lights in a room on or off.", switchLights)),
		tools.Must(tools.New("set_thermostat", "Set the thermostat to a temperature.", setThermostat)),
	})
	if err != nil {
		return err
	}
	reply, err := agent.Run(ctx, request)
	if err != nil {
		return err
	}

	for _, result := range reply.Results {
		if result.Err != nil {
			return result.Err
		}
		fmt.Fprintf(out, "ran %s %s\n    %s\n", result.Call.Name, result.Call.Arguments, result.Value)
	}
	for _, call := range reply.Withheld {
		fmt.Fprintf(out, "withheld %s %s\n", call.Name, call.Arguments)
	}
	if len(reply.Withheld) > 0 {
		fmt.Fprintln(out, "Nothing was run.", reply.Explain())
	} else if len(reply.Results) == 0 {
		fmt.Fprintln(out, "Nothing was run. I can switch a room's lights and set the thermostat.")
	}
	return nil
}
