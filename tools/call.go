package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/thimble/thimble/internal/schema"
)

// Handler runs a tool on arguments that are valid and have their defaults.
type Handler func(ctx context.Context, arguments json.RawMessage) (any, error)

// ErrNoHandler is the error of calling a tool that is only declared.
var ErrNoHandler = errors.New("it has no function to run")

// Violation is one way in which arguments fail a schema.
type Violation struct {
	Path    string // such as "guests[0].name"; empty for the arguments as a whole
	Keyword string // such as "maximum" or "required"
	Message string // such as "must be at most 30"
}

// ArgumentError says why a tool's arguments were refused.
type ArgumentError struct {
	Tool       string
	Violations []Violation
}

func (e *ArgumentError) Error() string {
	texts := make([]string, len(e.Violations))
	for i, v := range e.Violations {
		texts[i] = schema.Violation{Path: v.Path, Message: v.Message}.Error()
	}
	return fmt.Sprintf("tool %q: %s", e.Tool, strings.Join(texts, "; "))
}

func (t *Tool) refuse(violations ...schema.Violation) error {
	err := &ArgumentError{Tool: t.Name()}
	for _, v := range violations {
		err.Violations = append(err.Violations, Violation{v.Path, v.Keyword, v.Message})
	}
	return err
}

// Prepare returns the arguments with their defaults filled in, or an *ArgumentError if they are not valid.
// Empty arguments stand for {}. For a tool made from a Go type, json.Unmarshal of the result gives a value of that type.
func (t *Tool) Prepare(arguments json.RawMessage) (json.RawMessage, error) {
	value := schema.Value{Kind: schema.Object}
	if text := bytes.TrimSpace(arguments); len(text) > 0 && string(text) != "null" {
		var err error
		if value, err = schema.ParseJSON(text); err != nil {
			return nil, t.refuse(schema.Violation{Keyword: "type", Message: "cannot be read: " + err.Error()})
		}
	}
	if value.Kind != schema.Object {
		return nil, t.refuse(schema.Violation{Keyword: "type", Message: "must be of type object"})
	}
	parameters := schema.Of(t)
	if filled := parameters.Fill(value); parameters.Allows(filled) {
		value = filled
	} else if !parameters.Allows(value) { // under oneOf, a default can spoil valid arguments
		return nil, t.refuse(parameters.Validate(filled)...)
	}
	arguments = value.Append(nil)
	if t.decodes == nil {
		return arguments, nil
	}
	// encoding/json ignores case, so an undeclared key could set a field without being checked.
	if path, found := undeclared(parameters, value, ""); found {
		return nil, t.refuse(schema.Unknown(path))
	}
	if err := t.decodes(arguments); err != nil {
		violation := schema.Violation{Keyword: "type", Message: "cannot be read: " + err.Error()}
		if mismatch := (*json.UnmarshalTypeError)(nil); errors.As(err, &mismatch) {
			violation.Path, violation.Message = mismatch.Field, "does not fit in Go's "+mismatch.Type.String()
		}
		return nil, t.refuse(violation)
	}
	return arguments, nil
}

// undeclared finds a key that the schema does not provide for.
func undeclared(s *schema.Schema, v schema.Value, path string) (at string, found bool) {
	s = s.Select(v)
	for i := 0; i < len(v.Items) && !found; i++ {
		at, found = undeclared(s.Item(i), v.Items[i], schema.JoinIndex(path, i))
	}
	for i := 0; i < len(v.Members) && !found; i++ {
		m := v.Members[i]
		if at, found = schema.JoinKey(path, m.Key), true; s.Member(m.Key) != nil {
			at, found = undeclared(s.Member(m.Key), m.Value, at)
		}
	}
	return at, found
}

// Call prepares the arguments and runs the tool's function, unless ctx is already done. The function's error is
// returned as it is, and its panic is returned as an error.
func (t *Tool) Call(ctx context.Context, arguments json.RawMessage) (result any, err error) {
	if t.handler == nil {
		return nil, toolError(t.Name(), ErrNoHandler)
	}
	defer func() {
		if cause := recover(); cause != nil {
			result, err = nil, fmt.Errorf("tool %q panicked: %v", t.Name(), cause)
		}
	}()
	if arguments, err = t.Prepare(arguments); err != nil {
		return nil, err
	}
	if err = ctx.Err(); err != nil {
		return nil, err
	}
	return t.handler(ctx, arguments)
}
