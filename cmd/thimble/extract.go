package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/thimble/thimble"
)

func (a *app) extractCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "extract --schema FILE TEXT",
		Short: "Turn text into a record",
		Long: `Turn text, given as arguments or on stdin, into a record that is valid under a JSON Schema, and print it.

With --json the whole reply is printed, and the record is the arguments of its one call.`,
		Example: `  thimble extract --schema contact.json "Maya Okafor, maya@example.com"
  thimble extract --schema invoice.json < invoice.txt`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	var f requestFlags
	path := command.Flags().String("schema", "", "`file` with the JSON Schema of an object")
	_ = command.MarkFlagFilename("schema", "json")
	f.register(command.Flags())
	_ = command.Flags().MarkHidden("shortlist")
	command.RunE = func(command *cobra.Command, args []string) error {
		reply, err := a.extract(command.Context(), *path, &f, args)
		if a.json || err != nil {
			return a.printReply(reply, err)
		}
		if len(reply.Calls) == 0 {
			a.warn("no record: ", cmp.Or(reply.Explain(), "the text holds none."))
			return a.statusOf(reply)
		}
		var record bytes.Buffer
		if err := json.Indent(&record, reply.Calls[0].Arguments, "", "  "); err != nil {
			return err
		}
		a.printf("%s", record.String())
		a.printNotes(reply)
		return nil
	}
	return command
}

func (a *app) extract(ctx context.Context, path string, f *requestFlags, args []string) (*thimble.Reply, error) {
	if path == "" {
		return nil, usagef("give the record's JSON Schema with --schema FILE")
	}
	schema, err := readFile(path, path, maxFileBytes)
	if err != nil {
		return nil, err
	}
	text, err := a.requestText(ctx, args)
	if err != nil {
		return nil, err
	}
	options, err := f.options()
	if err != nil {
		return nil, err
	}
	m, err := a.openModel(ctx)
	if err != nil {
		return nil, err
	}
	defer m.Close()
	return thimble.ExtractJSON(ctx, m, schema, text, options...)
}
