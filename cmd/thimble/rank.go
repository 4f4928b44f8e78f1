package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thimble/thimble"
	"github.com/thimble/thimble/internal/jsonout"
)

func (a *app) rankCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "rank --tools FILE [REQUEST]",
		Short: "Rank a catalogue's tools for requests",
		Long:  "Print the best tools for each request on stdin, one a line, or for the one given as arguments. Blank lines are skipped.",
		Example: `  thimble rank --tools catalogue.json "convert 20 euros to yen"
  thimble rank --tools catalogue.json --top 3 --json < requests.txt`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	top := command.Flags().IntP("top", "k", thimble.DefaultShortlist, "how many tools to print")
	f := a.agentFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		if *top < 1 {
			return usagef("--top must be at least 1")
		}
		ctx := command.Context()
		agent, err := a.openAgent(ctx, f)
		if err != nil {
			return err
		}
		defer agent.close()
		if len(args) > 0 {
			return a.rank(ctx, agent, strings.Join(args, " "), *top)
		}
		if isTerminal(a.stdin) {
			a.warn("type requests, one a line; Ctrl-D ends")
		}
		lines := a.stdinLines()
		for a.stdout.err == nil {
			request, ok := lines.next(ctx)
			if !ok {
				break
			}
			if request == "" {
				continue
			}
			if err := a.rank(ctx, agent, request, *top); err != nil {
				return err
			}
		}
		return lines.err
	}
	return command
}

func (a *app) rank(ctx context.Context, agent *session, request string, top int) error {
	ranking, err := agent.Rank(ctx, request, top)
	if err != nil {
		return err
	}
	if a.json {
		return jsonout.Write(a.stdout, ranking.Matches)
	}
	a.printf("%s", request)
	for _, match := range ranking.Matches {
		a.printf("  %7.3f  %s", match.Score, match.Name)
	}
	if ranking.NoToolNear {
		a.printf("  no tool is near")
	}
	return nil
}
