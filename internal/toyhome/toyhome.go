// Package toyhome gives tests the two tools that the tiny trained models know, as JSON and as an MCP server.
package toyhome

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	lightsSchema = `{"type":"object","properties":{"room":{"type":"string"},"state":{"type":"string","enum":["on","off"]}},"required":["room","state"]}`
	timerSchema  = `{"type":"object","properties":{"minutes":{"type":"integer"}},"required":["minutes"]}`

	// Tools is the list exactly as the models learned it.
	Tools = `[{"name":"set_lights","description":"Switch lights","parameters":` + lightsSchema +
		`},{"name":"set_timer","description":"Start a timer","parameters":` + timerSchema + `}]`

	// Model is the name of the fixture that answers all its requests rightly.
	Model = "needle3-trained.cact"

	// StdioFlag makes a test binary whose TestMain calls [ServeIfAsked] an MCP server.
	StdioFlag = "-serve-toyhome"
)

// NewServer returns an MCP server with the tools, which tells ran of each call.
// It marks set_timer read-only, and its garage has no lights.
func NewServer(options *mcp.ServerOptions, ran func(what string)) *mcp.Server {
	type lights struct {
		Room  string `json:"room"`
		State string `json:"state"`
	}
	type timer struct {
		Minutes int64 `json:"minutes"`
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "toyhome", Version: "1"}, options)
	mcp.AddTool(server, &mcp.Tool{Name: "set_lights", Description: "Switch lights", InputSchema: json.RawMessage(lightsSchema)},
		func(_ context.Context, _ *mcp.CallToolRequest, in lights) (*mcp.CallToolResult, any, error) {
			if in.Room == "garage" {
				return nil, nil, fmt.Errorf("the %s has no lights", in.Room)
			}
			text := in.Room + " is " + in.State
			ran(text)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, nil
		})
	mcp.AddTool(server, &mcp.Tool{Name: "set_timer", Description: "Start a timer", InputSchema: json.RawMessage(timerSchema),
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}},
		func(_ context.Context, _ *mcp.CallToolRequest, in timer) (*mcp.CallToolResult, timer, error) {
			ran(fmt.Sprint("timer ", in.Minutes))
			return nil, in, nil
		})
	return server
}

// ServeIfAsked serves over stdio and exits, if the first argument is [StdioFlag].
// On stderr it tells of each call, and of the environment variables that further arguments name.
func ServeIfAsked() {
	if len(os.Args) < 2 || os.Args[1] != StdioFlag {
		return
	}
	for _, name := range os.Args[2:] {
		fmt.Fprintf(os.Stderr, "env %s=%s;\n", name, os.Getenv(name))
	}
	server := NewServer(nil, func(what string) { fmt.Fprintln(os.Stderr, "ran:", what) })
	if err := server.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}
