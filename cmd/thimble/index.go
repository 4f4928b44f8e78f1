package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/thimble/thimble"
	"github.com/thimble/thimble/internal/jsonout"
)

func (a *app) indexCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "index --tools FILE",
		Short: "Compute a catalogue's embeddings and sinks ahead of time",
		Long: `Do the work that first requests would wait for, and keep it in the cache, or with --out in one
file that other commands take as --index. Only tools that changed are computed again.`,
		Example: `  thimble index --tools catalogue.json
  thimble index --tools home.json --sinks --out home.index
  thimble call --tools home.json --index home.index "lock the front door"`,
		Args: cobra.NoArgs,
	}
	var options thimble.IndexOptions
	command.Flags().BoolVar(&options.Sinks, "sinks", false, "also read each tool into a sink, so that no request has to")
	command.Flags().StringVarP(&options.Path, "out", "o", "", "write a `file` to ship with an app")
	f := a.agentFlags(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		if err := checkOut(options.Path, append(f.files, a.model.name, a.model.adapter)...); err != nil {
			return err
		}
		agent, err := a.openAgent(command.Context(), f)
		if err != nil {
			return err
		}
		defer agent.close()
		stats, err := agent.Index(command.Context(), options)
		if err != nil {
			return err
		}
		if a.json {
			return jsonout.Write(a.stdout, stats)
		}
		a.printf("%s: %s and %s (%.1f MB) are in %s", count(stats.Tools, "tool"), count(stats.Embeddings, "embedding"),
			count(stats.Sinks, "sink"), float64(stats.SinkBytes)/(1<<20), cmp.Or(options.Path, "the cache"))
		return nil
	}
	return command
}
