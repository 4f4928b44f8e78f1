package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/thimble/thimble"
	"github.com/thimble/thimble/tools"
)

// agentFlags say which tools an agent has, and how it answers.
type agentFlags struct {
	requestFlags
	files []string
	mcp   mcpFlags
}

func (a *app) agentFlags(command *cobra.Command) *agentFlags {
	f, flags := &agentFlags{}, command.Flags()
	flags.SortFlags = false
	flags.StringArrayVarP(&f.files, "tools", "t", nil, "JSON `file` of tools (repeatable)")
	_ = command.MarkFlagFilename("tools", "json")
	f.mcp.register(flags)
	f.register(flags)
	a.model.registerSinks(flags)
	return f
}

func (f *agentFlags) hasTools() bool { return len(f.files)+len(f.mcp.servers) > 0 }

// session is an agent with what must be closed after it.
type session struct {
	*thimble.Agent
	model   *thimble.Model
	options []thimble.Option
	servers mcpServers
}

func (s *session) close() {
	s.servers.close()
	if s.model != nil {
		s.model.Close()
	}
}

// openAgent is openSession for commands that need tools.
func (a *app) openAgent(ctx context.Context, f *agentFlags) (*session, error) {
	if !f.hasTools() {
		return nil, usagef("give the tools with --tools FILE or --mcp SERVER; \"thimble help\" shows a file")
	}
	return a.openSession(ctx, f)
}

// openSession reads the tools before it opens the model, so that a mistake in them does not wait for a download.
func (a *app) openSession(ctx context.Context, f *agentFlags) (_ *session, err error) {
	s := &session{}
	defer func() {
		if err != nil {
			s.close()
		}
	}()
	if s.options, err = f.options(); err != nil {
		return nil, err
	}
	var list []*tools.Tool
	for _, path := range f.files {
		read, err := tools.ReadFile(path)
		if err != nil {
			return nil, &thimble.InputError{Code: thimble.CodeInvalidTool, Message: err.Error()}
		}
		list = append(list, read...)
	}
	if s.servers, err = a.connect(ctx, &f.mcp); err != nil {
		return nil, err
	}
	for _, server := range s.servers {
		list = append(list, server.Tools()...)
	}
	if f.mcp.answers == nil { // this command runs no tool
		s.servers.close()
		s.servers = nil
	}
	if len(list) == 0 && f.hasTools() {
		return nil, usagef("no tools were found in what --tools and --mcp name")
	}
	if s.model, err = a.openModel(ctx); err != nil {
		return nil, err
	}
	s.Agent, err = thimble.NewAgent(s.model, list, s.options...)
	return s, err
}
