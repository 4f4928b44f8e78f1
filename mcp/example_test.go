package mcp_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/thimble/thimble"
	"github.com/thimble/thimble/mcp"
)

func ExampleDial() {
	ctx := context.Background()
	home, err := mcp.Dial(ctx, "http://homeassistant.local:8123/api/mcp", mcp.Options{
		Token: os.Getenv("HOME_TOKEN"),
		Confirm: func(_ context.Context, call thimble.Call) error {
			if call.Name != "HassLightSet" {
				return errors.New("only the lights may be changed")
			}
			return nil
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer home.Close()

	model, err := thimble.Open(ctx, "smol")
	if err != nil {
		log.Fatal(err)
	}
	defer model.Close()
	agent, err := thimble.NewAgent(model, home.Tools())
	if err != nil {
		log.Fatal(err)
	}
	reply, err := agent.Run(ctx, "dim the kitchen lights to 30%")
	if err != nil {
		log.Fatal(err)
	}
	for _, result := range reply.Results {
		fmt.Println(result.Call.Name, string(result.Value), result.Err)
	}
}
