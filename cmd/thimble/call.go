package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/thimble/thimble"
)

func (a *app) callCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "call --tools FILE REQUEST",
		Short: "Answer one request",
		Long: `Answer one request, given as arguments or on stdin, and print the calls.

With --mcp the calls are also run. A tool that is not marked read-only is run only after asking.`,
		Example: `  thimble call --tools home.json "turn off the bedroom lights"
  thimble call --tools home.json --json "make it 21 degrees" | jq .function_calls
  thimble call --mcp "python3 lights_server.py" "turn on the hall light"`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	f := a.agentFlags(command)
	f.mcp.registerRunning(command.Flags())
	command.RunE = func(command *cobra.Command, args []string) error {
		reply, err := a.call(command.Context(), f, args)
		if err := a.printReply(reply, err); err != nil {
			return err
		}
		return a.statusOf(reply)
	}
	return command
}

func (a *app) call(ctx context.Context, f *agentFlags, args []string) (*thimble.Reply, error) {
	request, err := a.requestText(ctx, args)
	if err != nil {
		return nil, err
	}
	f.mcp.answers = newLineReader(a.stdin)
	agent, err := a.openAgent(ctx, f)
	if err != nil {
		return nil, err
	}
	defer agent.close()
	return f.mcp.answer(ctx, agent, request)
}
