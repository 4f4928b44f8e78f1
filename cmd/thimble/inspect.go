package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thimble/thimble"
	"github.com/thimble/thimble/internal/jsonout"
	"github.com/thimble/thimble/model"
)

func (a *app) inspectCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "inspect [--tools FILE]",
		Short: "Show what the model sees of your tools, or describe the model",
		Long: `With tools, print the text that the model sees, its tokens, and advice on missing descriptions,
look-alike tools and size. Without, print the model's geometry, heads and kernel tier.`,
		Example: `  thimble inspect --tools home.json
  thimble inspect --model needle3.cact --json`,
		Args: cobra.NoArgs,
	}
	f := a.agentFlags(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		agent, err := a.openSession(command.Context(), f)
		if err != nil {
			return err
		}
		defer agent.close()
		if !f.hasTools() {
			return a.printModel(agent.model.Info())
		}
		inspection, err := agent.Inspect()
		if err != nil {
			return err
		}
		return a.printInspection(inspection)
	}
	return command
}

func (a *app) printModel(info model.Info) error {
	if a.json {
		return jsonout.Write(a.stdout, info)
	}
	var heads []string
	if info.EmbeddingSize > 0 {
		heads = append(heads, fmt.Sprintf("retrieval (%d dimensions)", info.EmbeddingSize))
	}
	if info.ConfidenceHead {
		heads = append(heads, "confidence")
	}
	window := ""
	if info.Window > 0 {
		window = fmt.Sprintf(", with a window of %d", info.Window)
	}
	a.printf("family      %s", info.Family)
	a.printf("id          %s", info.ID)
	a.printf("geometry    %s of width %d, %d query and %d key-value heads", count(info.Layers, "layer"), info.Width, info.Heads, info.KVHeads)
	a.printf("vocabulary  %d tokens", info.Vocab)
	a.printf("context     %d tokens%s", info.Context, window)
	a.printf("weights     %.1f MB at %s bits", float64(info.Bytes)/(1<<20), strings.ReplaceAll(strings.Trim(fmt.Sprint(info.Bits), "[]"), " ", "/"))
	a.printf("heads       %s", cmp.Or(strings.Join(heads, ", "), "none"))
	a.printf("kernel      %s, %s", info.Kernel, count(info.Threads, "thread"))
	return nil
}

func (a *app) printInspection(inspection *thimble.Inspection) error {
	if a.json {
		return jsonout.Write(a.stdout, inspection)
	}
	for _, shown := range append([]thimble.Shown{inspection.Header}, inspection.Tools...) {
		a.printf("--- %s: %s\n%s\n", cmp.Or(shown.Name, "header"), count(shown.Tokens, "token"), strings.TrimSuffix(shown.Text, "\n"))
	}
	a.printf("%s, %s in all", count(len(inspection.Tools), "tool"), count(inspection.Tokens, "token"))
	if len(inspection.Unused) > 0 {
		a.printf("this model does not read: %s", strings.Join(inspection.Unused, ", "))
	}
	for _, advice := range inspection.Advice {
		a.printf("advice: %s", advice.Message)
	}
	return nil
}
