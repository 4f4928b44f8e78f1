// Package mcp takes tools from Model Context Protocol servers, over stdio or HTTP.
//
//	home, err := mcp.Dial(ctx, "http://homeassistant.local:8123/api/mcp", mcp.Options{Token: token, Confirm: ask})
//	defer home.Close()
//	agent, err := thimble.NewAgent(model, home.Tools())
//
// A tool that its server does not mark read-only runs only when [Options.Confirm] agrees.
package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/thimble/thimble"
	"github.com/thimble/thimble/internal/version"
	"github.com/thimble/thimble/tools"
)

// DefaultTimeout is the default of [Options.Timeout].
const DefaultTimeout = time.Minute

// Options sets how a server is reached, and which of its tools may run.
type Options struct {
	// Token is the bearer token for [Dial]. It goes only to the URL's own scheme, host and port, and into no error.
	Token string
	// Confirm is asked before each call to a tool that is not marked read-only, and denies it with an error.
	// When it is nil, all such calls are denied. See [Always].
	Confirm func(ctx context.Context, call thimble.Call) error
	// Timeout bounds connecting, and each call.
	Timeout time.Duration
}

// Always is an [Options.Confirm] that agrees to every call.
func Always(context.Context, thimble.Call) error { return nil }

// Client is a connection to one server. It is safe for concurrent use.
type Client struct {
	name    string   // for errors
	secrets []string // never in errors
	options Options
	session *sdk.ClientSession
	hangUp  context.CancelFunc
	tools   []*tools.Tool
	skipped []error
}

// Start runs a server as a child process and lists its tools. The command's Stdin and Stdout must be unset.
func Start(ctx context.Context, command *exec.Cmd, options Options) (*Client, error) {
	c := &Client{name: filepath.Base(command.Path), options: options} // its arguments may hold keys
	command.WaitDelay = cmp.Or(command.WaitDelay, time.Second)        // a grandchild may keep stderr open
	return c.connect(ctx, &tap{Transport: &sdk.CommandTransport{Command: command, TerminateDuration: 2 * time.Second}})
}

func (c *Client) connect(ctx context.Context, transport *tap) (*Client, error) {
	c.options.Timeout = cmp.Or(c.options.Timeout, DefaultTimeout)
	ctx, cancel := c.withTimeout(ctx)
	defer cancel()
	// An event stream lives as long as the context that opened it, so ctx may end it only while connecting.
	lifetime, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	c.hangUp = hangUp
	defer context.AfterFunc(ctx, hangUp)()

	identity := &sdk.Implementation{Name: "thimble", Version: version.String()}
	session, err := sdk.NewClient(identity, &sdk.ClientOptions{Capabilities: &sdk.ClientCapabilities{}}).Connect(lifetime, transport, nil)
	if err != nil {
		hangUp()
		return nil, c.explain(ctx, err)
	}
	c.session = session
	if err := c.list(ctx, transport); err != nil {
		_ = c.Close()
		return nil, c.explain(ctx, err)
	}
	return c, nil
}

// Tools returns the tools that the server had when it was connected, in its order.
func (c *Client) Tools() []*tools.Tool { return slices.Clone(c.tools) }

// Skipped says which of the server's tools were left out, and why: each has a schema that Thimble cannot enforce.
func (c *Client) Skipped() []error { return slices.Clone(c.skipped) }

// Close ends the connection, and the server if [Start] ran it. Calls to its tools then fail.
func (c *Client) Close() error {
	defer c.hangUp()
	if err := c.session.Close(); err != nil {
		return c.explain(context.Background(), err)
	}
	return nil
}

func (c *Client) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, c.options.Timeout, fmt.Errorf("no answer within %v: %w", c.options.Timeout, context.DeadlineExceeded))
}

// explain names the server in an error. It keeps only the text of err, whose fields may hold the URL.
func (c *Client) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return fmt.Errorf("MCP server %s: %w", c.name, context.Cause(ctx))
	}
	return fmt.Errorf("MCP server %s: %w", c.name, c.redact(err.Error()))
}

func (c *Client) redact(message string) error {
	for _, secret := range c.secrets {
		message = strings.ReplaceAll(message, secret, "[hidden]")
	}
	return errors.New(message)
}
