package thimble

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/thimble/thimble/internal/schema"
	"github.com/thimble/thimble/tools"
)

const (
	recordName        = "extract"
	recordDescription = "Record the details that the text gives."
)

// Extract turns text into a T, whose tags are those of a tool's input. If no record is delivered,
// the error wraps [ErrNoRecord] and says why.
func Extract[T any](ctx context.Context, m *Model, text string, options ...Option) (record T, err error) {
	tool, err := tools.Declare[T](recordName, recordDescription)
	if err != nil {
		return record, badInput(CodeInvalidTool, "%v", err)
	}
	reply, err := extract(ctx, m, tool, text, options)
	if err != nil {
		return record, err
	}
	if len(reply.Calls) == 0 {
		return record, fmt.Errorf("%w: %s", ErrNoRecord, reply.Explain())
	}
	arguments, err := tool.Prepare(reply.Calls[0].Arguments)
	if err == nil {
		err = json.Unmarshal(arguments, &record)
	}
	return record, err
}

// ExtractJSON turns text into a record under the JSON Schema of an object. The record is the arguments
// of the reply's one call, delivered or withheld.
func ExtractJSON(ctx context.Context, m *Model, jsonSchema json.RawMessage, text string, options ...Option) (*Reply, error) {
	document, err := schema.ParseFile(jsonSchema)
	if err != nil {
		return nil, badInput(CodeInvalidTool, "the schema: %v", err)
	}
	tool, err := tools.Raw(recordName, cmp.Or(document.Get("description").Text, recordDescription), document.Append(nil), nil)
	if err != nil {
		return nil, badInput(CodeInvalidTool, "%v", err)
	}
	return extract(ctx, m, tool, text, options)
}

func extract(ctx context.Context, m *Model, tool *tools.Tool, text string, options []Option) (*Reply, error) {
	agent, err := NewAgent(m, []*tools.Tool{tool}, slices.Concat(options, []Option{
		WithToolChoice(ChooseTool(tool.Name())), func(s *settings) { s.extract = true },
	})...)
	if err != nil {
		return nil, err
	}
	return agent.Complete(ctx, text)
}
