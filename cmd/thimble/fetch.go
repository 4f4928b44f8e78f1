package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/thimble/thimble"
	"github.com/thimble/thimble/internal/jsonout"
)

func (a *app) fetchCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "fetch [MODEL]",
		Short: "Download and pack a model",
		Long: `Download smol, needle2 or needle3 and pack it into the cache, so that it opens offline.
With --out, also write one self-contained file to copy to a device or to embed in a program.`,
		Example: `  thimble fetch smol
  thimble fetch smol --out smol.thimble
  thimble call --model smol.thimble --tools home.json "lights off"`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeModel,
	}
	out := command.Flags().StringP("out", "o", "", "write the model to this `file`")
	command.RunE = func(command *cobra.Command, args []string) error {
		name := a.model.name
		if len(args) > 0 {
			if name = args[0]; command.Flags().Changed("model") && name != a.model.name {
				return usagef("name one model, not both %s and --model %s", name, a.model.name)
			}
		}
		err := checkOut(*out, a.model.adapter)
		switch {
		case err != nil:
		case *out == "":
			err = thimble.Fetch(command.Context(), name, a.modelOptions()...)
		default:
			err = thimble.Export(command.Context(), name, *out, a.modelOptions()...)
		}
		if err != nil {
			return err
		}
		if a.json {
			return jsonout.Write(a.stdout, map[string]string{"model": name, "out": *out})
		}
		a.printf("%s is in %s", name, cmp.Or(*out, "the cache"))
		return nil
	}
	return command
}
