package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/thimble/thimble"
	"github.com/thimble/thimble/tools"
)

func (c *Client) list(ctx context.Context, transport *tap) error {
	var listed []*sdk.Tool
	for tool, err := range c.session.Tools(ctx, nil) {
		if err != nil {
			return err
		}
		if listed = append(listed, tool); len(listed) > thimble.MaxTools {
			return fmt.Errorf("it lists more than %d tools", thimble.MaxTools)
		}
	}
	schemas := transport.takeSchemas()
	for _, remote := range listed {
		readOnly := remote.Annotations != nil && remote.Annotations.ReadOnlyHint
		var options []tools.Option
		if readOnly {
			options = append(options, tools.ReadOnly())
		}
		description := cmp.Or(remote.Description, remote.Title)
		tool, err := tools.Raw(remote.Name, description, schemas[remote.Name], c.handler(remote.Name, readOnly), options...)
		if err != nil {
			c.skipped = append(c.skipped, c.explain(context.Background(), err))
			continue
		}
		c.tools = append(c.tools, tool)
	}
	return tools.CheckSet(c.tools)
}

func (c *Client) handler(name string, readOnly bool) tools.Handler {
	return func(ctx context.Context, arguments json.RawMessage) (any, error) {
		if !readOnly {
			if err := c.confirm(ctx, thimble.Call{Name: name, Arguments: arguments}); err != nil {
				return nil, fmt.Errorf("%w: %w", thimble.ErrDenied, err)
			}
		}
		ctx, cancel := c.withTimeout(ctx)
		defer cancel()
		result, err := c.session.CallTool(ctx, &sdk.CallToolParams{Name: name, Arguments: arguments})
		switch {
		case err != nil:
			return nil, c.explain(ctx, err)
		case result.IsError:
			return nil, c.redact(cmp.Or(textOf(result), "the tool failed without saying why"))
		case result.StructuredContent != nil:
			return result.StructuredContent, nil
		}
		text := textOf(result)
		if json.Valid([]byte(text)) && strings.ContainsAny(text[:1], "{[") {
			return json.RawMessage(text), nil
		}
		return text, nil
	}
}

func (c *Client) confirm(ctx context.Context, call thimble.Call) error {
	if c.options.Confirm == nil {
		return errors.New("the tool is not marked read-only, and mcp.Options.Confirm is not set")
	}
	return c.options.Confirm(ctx, call)
}

// textOf joins a result's parts. The models read only text, so other parts are named.
func textOf(result *sdk.CallToolResult) string {
	var parts []string
	for _, content := range result.Content {
		switch part := content.(type) {
		case *sdk.TextContent:
			parts = append(parts, part.Text)
		case *sdk.ImageContent:
			parts = append(parts, "["+part.MIMEType+"]")
		case *sdk.AudioContent:
			parts = append(parts, "["+part.MIMEType+"]")
		case *sdk.ResourceLink:
			parts = append(parts, part.URI)
		case *sdk.EmbeddedResource:
			if part.Resource != nil {
				parts = append(parts, cmp.Or(part.Resource.Text, part.Resource.URI))
			}
		}
	}
	return strings.Join(parts, "\n")
}
