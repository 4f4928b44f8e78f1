package main

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thimble/thimble/internal/jsonout"
	"github.com/thimble/thimble/server"
)

type serveFlags struct {
	options       server.Options
	host, keyFile string
	port          uint16
	verbose       bool
}

func (a *app) serveCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "serve",
		Short: "Serve OpenAI's and Needle's HTTP APIs, and a playground",
		Long: `Serve /v1/chat/completions, /v1/embeddings, /v1/models, /complete and /reset, and a playground at /.

--tools and --mcp give the tools for requests that bring none. The server proposes calls and never runs one.
Any address but loopback needs an API key, from $` + apiKeyVariable + ` or --api-key-file.`,
		Example: `  thimble serve --tools home.json
  curl localhost:8080/call -d '{"input": "turn off the bedroom lights"}'
  thimble serve --host 0.0.0.0 --api-key-file key.txt`,
		Args: cobra.NoArgs,
	}
	var s serveFlags
	flags := command.Flags()
	flags.StringVar(&s.host, "host", "127.0.0.1", "`address` to listen on")
	flags.Uint16VarP(&s.port, "port", "p", 8080, "`port` to listen on; 0 picks a free one")
	flags.StringVar(&s.keyFile, "api-key-file", "", "`file` with the key that clients must send (default $"+apiKeyVariable+")")
	flags.StringSliceVar(&s.options.Hosts, "allow-host", nil, "another `name` that clients reach the server by (repeatable)")
	flags.Int64Var(&s.options.MaxBody, "max-body", server.DefaultMaxBody, "most `bytes` in a request")
	flags.IntVar(&s.options.MaxQueue, "max-queue", server.DefaultMaxQueue, "most requests running or waiting")
	flags.DurationVar(&s.options.Timeout, "timeout", server.DefaultTimeout, "time allowed for a request")
	flags.BoolVar(&s.verbose, "verbose", false, "log every request, not only those that fail")
	f := a.agentFlags(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		options, err := a.serverOptions(&s)
		if err != nil {
			return err
		}
		// Binding first reports a refused or busy address before a download.
		listener, err := server.Listen(net.JoinHostPort(strings.Trim(s.host, "[]"), strconv.Itoa(int(s.port))), options)
		if errors.Is(err, server.ErrNeedsKey) {
			return usagef("%v; set %s or give --api-key-file", err, apiKeyVariable)
		} else if err != nil {
			return fmt.Errorf("%w; --host and --port choose the address", err)
		}
		defer listener.Close()
		agent, err := a.openSession(command.Context(), f)
		if err != nil {
			return err
		}
		defer agent.close()
		options.Tools, options.Agent = agent.Tools(), agent.options
		handler, err := server.New(agent.model, options)
		if err != nil {
			return err
		}
		if url := "http://" + listener.Addr().String(); a.json {
			_ = jsonout.Write(a.stdout, map[string]string{"url": url, "model": options.Name})
		} else {
			a.printf("%s is at %s/ (the playground) and %[2]s/v1 (OpenAI's API)", options.Name, url)
		}
		return handler.Serve(command.Context(), listener)
	}
	return command
}

func (a *app) serverOptions(s *serveFlags) (options server.Options, err error) {
	options = s.options
	if options.MaxBody <= 0 || options.MaxQueue <= 0 || options.Timeout <= 0 {
		return options, usagef("--max-body, --max-queue and --timeout must be above 0")
	}
	options.Name = strings.TrimSuffix(filepath.Base(a.model.name), filepath.Ext(a.model.name))
	options.Logger = a.logger(slog.LevelWarn)
	if s.verbose {
		options.Logger = a.logger(slog.LevelDebug)
	}
	options.APIKey = strings.TrimSpace(os.Getenv(apiKeyVariable))
	if s.keyFile != "" {
		options.APIKey, err = readSecret("--api-key-file", s.keyFile)
	}
	return options, err
}
