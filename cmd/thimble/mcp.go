package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/pflag"

	"github.com/thimble/thimble"
	"github.com/thimble/thimble/mcp"
)

// Secrets come from these variables or from files, never from flags, which the process list shows.
const (
	mcpTokenVariable = "THIMBLE_MCP_TOKEN"
	apiKeyVariable   = "THIMBLE_API_KEY"
)

type mcpFlags struct {
	servers, tokenFiles []string
	timeout             time.Duration
	maxSteps            int
	yes, dryRun         bool
	answers             *lineReader // to questions; nil for commands that run no tool
}

func (f *mcpFlags) register(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.servers, "mcp", nil, "take tools from an MCP `server`: a URL, or a command line (repeatable)")
	flags.StringArrayVar(&f.tokenFiles, "mcp-token-file", nil, "`file` with the token of an --mcp URL, one for each in order (default $"+mcpTokenVariable+")")
	flags.DurationVar(&f.timeout, "mcp-timeout", mcp.DefaultTimeout, "time allowed to connect to an MCP server, and for each call")
}

// registerRunning adds the flags of commands that run tools.
func (f *mcpFlags) registerRunning(flags *pflag.FlagSet) {
	flags.BoolVarP(&f.yes, "yes", "y", false, "run MCP tools that are not marked read-only without asking")
	flags.IntVar(&f.maxSteps, "max-steps", thimble.DefaultMaxSteps, "most rounds of calls for a request, when the model reads results")
	flags.BoolVar(&f.dryRun, "dry-run", false, "print the calls to MCP tools, and run none")
}

// answerer is an agent or a conversation.
type answerer interface {
	Complete(ctx context.Context, request string, options ...thimble.Option) (*thimble.Reply, error)
	Run(ctx context.Context, request string, options ...thimble.Option) (*thimble.Reply, error)
}

// answer also runs the calls, if there are servers to run them.
func (f *mcpFlags) answer(ctx context.Context, by answerer, request string) (*thimble.Reply, error) {
	if len(f.servers) == 0 || f.dryRun {
		return by.Complete(ctx, request)
	}
	return by.Run(ctx, request, thimble.WithMaxSteps(f.maxSteps))
}

type mcpServers []*mcp.Client

func (servers mcpServers) close() {
	for _, server := range servers {
		server.Close() // how a server exits does not change the answer
	}
}

// connect returns the servers that it reached, also with an error.
func (a *app) connect(ctx context.Context, f *mcpFlags) (servers mcpServers, err error) {
	tokens, err := f.tokens()
	if err != nil {
		return nil, err
	}
	for _, name := range f.servers {
		options := mcp.Options{Timeout: f.timeout, Confirm: mcp.Always}
		if !f.yes {
			options.Confirm = func(ctx context.Context, call thimble.Call) error { return a.confirm(ctx, f.answers, call) }
		}
		var server *mcp.Client
		if isURL(name) {
			options.Token, tokens = tokens[0], tokens[1:]
			server, err = mcp.Dial(ctx, name, options)
		} else {
			server, err = a.startServer(ctx, name, options)
		}
		if errors.Is(err, mcp.ErrUnauthorized) {
			err = fmt.Errorf("%w; tokens come from %s or --mcp-token-file", err, mcpTokenVariable)
		}
		if err != nil {
			return servers, err
		}
		servers = append(servers, server)
		for _, reason := range server.Skipped() {
			a.warn("a tool is left out: ", reason)
		}
	}
	return servers, nil
}

func isURL(server string) bool {
	scheme, _, found := strings.Cut(server, "://")
	return found && !strings.ContainsAny(scheme, " /")
}

// tokens returns one for each URL. No server is ever sent a token that may be another's.
func (f *mcpFlags) tokens() ([]string, error) {
	tokens := make([]string, len(slices.DeleteFunc(slices.Clone(f.servers), func(s string) bool { return !isURL(s) })))
	paths := f.tokenFiles
	switch {
	case len(paths) > 0 && len(paths) != len(tokens):
		return nil, usagef(`there are %d --mcp URLs and %d --mcp-token-file flags; give one for each, in order, with "" for no token`, len(tokens), len(paths))
	case len(paths) == 0 && len(tokens) > 1 && os.Getenv(mcpTokenVariable) != "":
		return nil, usagef("%s is for one server; with several URLs, give --mcp-token-file for each", mcpTokenVariable)
	case len(paths) == 0 && len(tokens) == 1:
		tokens[0] = strings.TrimSpace(os.Getenv(mcpTokenVariable))
	}
	for i, path := range paths {
		if path == "" {
			continue
		}
		var err error
		if tokens[i], err = readSecret("--mcp-token-file", path); err != nil {
			return nil, err
		}
	}
	return tokens, nil
}

func (a *app) startServer(ctx context.Context, commandLine string, options mcp.Options) (*mcp.Client, error) {
	words, err := splitWords(commandLine)
	if err != nil {
		return nil, err
	}
	address, _, _ := strings.Cut(words[0], "/")
	if parsed, err := url.Parse("//" + address); err == nil && parsed.Port() != "" {
		return nil, usagef("--mcp %s: a URL starts with http:// or https://", parsed.Host)
	}
	command := exec.Command(words[0], words[1:]...)
	command.Stderr = a.stderr
	command.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return strings.EqualFold(name, mcpTokenVariable) || strings.EqualFold(name, apiKeyVariable)
	})
	return mcp.Start(ctx, command, options)
}

// splitWords splits a command line at spaces outside quotes. Nothing is expanded,
// and a backslash is an ordinary character, as Windows paths need.
func splitWords(line string) ([]string, error) {
	var words []string
	var quote rune
	inWord := false
	for _, r := range line {
		if quote == 0 && unicode.IsSpace(r) {
			inWord = false
			continue
		}
		if !inWord {
			words, inWord = append(words, ""), true
		}
		switch {
		case quote == 0 && (r == '"' || r == '\''):
			quote = r
		case r == quote:
			quote = 0
		default:
			words[len(words)-1] += string(r)
		}
	}
	if quote != 0 || len(words) == 0 {
		return nil, usagef("--mcp needs a URL, or a command line whose quotes are closed")
	}
	return words, nil
}

// confirm asks on stderr whether a call may run. Only "y" or "yes" lets it.
func (a *app) confirm(ctx context.Context, answers *lineReader, call thimble.Call) error {
	fmt.Fprintf(a.stderr, "Run %s? [y/N] ", printable(formatCall(call)))
	answer, ok := answers.next(ctx)
	if !ok || !isTerminal(a.stdin) {
		fmt.Fprintln(a.stderr)
	}
	switch strings.ToLower(answer) {
	case "y", "yes":
		return nil
	case "", "n", "no":
	default:
		if !isTerminal(a.stdin) {
			answers.unread(answer) // a script's next request
			ok = false
		}
	}
	if !ok {
		return errors.New("nobody answered; --yes runs tools without asking")
	}
	return errors.New("the answer was no")
}
