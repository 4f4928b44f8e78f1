package thimble_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/thimble/thimble"
	"github.com/thimble/thimble/tools"
)

// A tiny model, trained on these two tools alone, keeps the example offline. Open "smol" for real use.
func Example() {
	ctx := context.Background()
	data, err := os.ReadFile("testdata/needle/needle3-trained.cact")
	if err != nil {
		log.Fatal(err)
	}
	m, err := thimble.OpenBytes(data, thimble.WithSinkDisk(0))
	if err != nil {
		log.Fatal(err)
	}
	defer m.Close()

	timer := tools.Must(tools.Raw("set_timer", "Start a timer",
		[]byte(`{"type":"object","properties":{"minutes":{"type":"integer"}},"required":["minutes"]}`), nil))
	agent, err := thimble.NewAgent(m, []*tools.Tool{timer}, thimble.WithoutDate())
	if err != nil {
		log.Fatal(err)
	}
	reply, err := agent.Complete(ctx, "remind me in 60 minutes")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s %s\n", reply.Calls[0].Name, reply.Calls[0].Arguments)
	// Output: set_timer {"minutes":60}
}

func ExampleAgent_Run() {
	type Thermostat struct {
		Temperature int `json:"temperature" doc:"Target in °C" minimum:"10" maximum:"30"`
	}
	set := tools.Must(tools.New("set_thermostat", "Set the thermostat.", func(_ context.Context, in Thermostat) (string, error) {
		return fmt.Sprintf("heating to %d", in.Temperature), nil
	}))

	ctx := context.Background()
	m, err := thimble.Open(ctx, "smol")
	if err != nil {
		log.Fatal(err)
	}
	defer m.Close()
	agent, err := thimble.NewAgent(m, []*tools.Tool{set}, thimble.WithApprover(func(_ context.Context, call thimble.Call) (thimble.Call, error) {
		if os.Getenv("AWAY") != "" {
			return call, errors.New("nobody is home")
		}
		return call, nil
	}))
	if err != nil {
		log.Fatal(err)
	}
	reply, err := agent.Run(ctx, "set the thermostat to 21")
	if err != nil {
		log.Fatal(err)
	}
	for _, result := range reply.Results {
		fmt.Println(string(result.Value), result.Err)
	}
	fmt.Println(reply.Explain())
}

func ExampleExtract() {
	type Booking struct {
		Guest  string `json:"guest" doc:"The guest's name"`
		Nights int    `json:"nights" doc:"Number of nights" minimum:"1"`
	}
	ctx := context.Background()
	m, err := thimble.Open(ctx, "smol")
	if err != nil {
		log.Fatal(err)
	}
	defer m.Close()
	fmt.Println(thimble.Extract[Booking](ctx, m, "Priya Stone is staying for 3 nights"))
}
