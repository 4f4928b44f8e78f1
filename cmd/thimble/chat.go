package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thimble/thimble"
)

const chatHelp = `  /result TEXT   give the model the result of its last call
  /reset         forget the history
  /quit          leave, as Ctrl-D does`

func (a *app) chatCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "chat --tools FILE",
		Short: "Hold a conversation in the terminal",
		Long:  "Answer requests, one a line, with a shared history. With --mcp the calls are also run.\n\n" + chatHelp,
		Example: `  thimble chat --tools home.json
  thimble chat --mcp http://homeassistant.local:8123/api/mcp --mcp-token-file token.txt`,
		Args: cobra.NoArgs,
	}
	f := a.agentFlags(command)
	f.mcp.registerRunning(command.Flags())
	command.RunE = func(command *cobra.Command, _ []string) error { return a.chat(command.Context(), f) }
	return command
}

func (a *app) chat(ctx context.Context, f *agentFlags) error {
	lines := a.stdinLines()
	f.mcp.answers = lines
	agent, err := a.openAgent(ctx, f)
	if err != nil {
		return err
	}
	defer agent.close()
	conversation, prompt := agent.NewConversation(), ""
	if isTerminal(a.stdin) {
		prompt = "> "
		fmt.Fprintf(a.stderr, "%s with %s. Type a request, or /help.\n", a.model.name, count(len(agent.Tools()), "tool"))
	}

	var outcome error // a script must learn that a line failed; a person has seen it
	for {
		fmt.Fprint(a.stderr, prompt)
		line, ok := lines.next(ctx)
		if lines.err != nil {
			return lines.err
		}
		var reply *thimble.Reply
		switch word, rest, _ := strings.Cut(line, " "); {
		case !ok && prompt != "":
			fmt.Fprintln(a.stderr)
			return nil
		case !ok, word == "/quit", word == "/exit":
			return outcome
		case line == "":
			continue
		case word == "/help":
			fmt.Fprintln(a.stderr, chatHelp)
			continue
		case word == "/reset":
			conversation.Reset()
			continue
		case word == "/result":
			reply, err = conversation.Continue(ctx, []string{rest})
		default:
			reply, err = f.mcp.answer(ctx, conversation, line)
		}
		if err = a.printReply(reply, err); ctx.Err() != nil || a.stdout.err != nil {
			return ctx.Err()
		}
		if failed := status(a.report(ctx, err)); failed != 0 && prompt == "" {
			outcome = failed
		}
	}
}
