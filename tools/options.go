package tools

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/thimble/thimble/internal/schema"
)

// Option adjusts a tool as it is made, or the copy that [Tool.With] makes.
type Option struct{ apply func(*Tool) error }

// With returns a copy of the tool with more options.
func (t *Tool) With(options ...Option) (*Tool, error) {
	changed := *t
	for _, option := range options {
		if option.apply == nil {
			continue
		}
		if err := option.apply(&changed); err != nil {
			return nil, toolError(t.Name(), err)
		}
	}
	return &changed, nil
}

// WithHandler sets the function that Call runs. It gives life to a tool that was read from JSON.
func WithHandler(handler Handler) Option {
	return Option{func(t *Tool) error {
		t.handler = handler
		return nil
	}}
}

// ReadOnly marks a tool that changes nothing, as MCP's readOnlyHint does.
func ReadOnly() Option {
	return Option{func(t *Tool) error {
		t.readOnly = true
		return nil
	}}
}

// WithThreshold sets the confidence, from 0 to 1, below which this tool's calls are withheld.
func WithThreshold(confidence float64) Option {
	return Option{func(t *Tool) error {
		t.threshold, t.hasThreshold = confidence, true
		if 0 <= confidence && confidence <= 1 {
			return nil
		}
		return fmt.Errorf("threshold %v is not between 0 and 1", confidence)
	}}
}

// WithTriggers sets Needle's triggers: ECMAScript regular expressions, matched against a request without regard to case.
func WithTriggers(patterns ...string) Option {
	return Option{func(t *Tool) (err error) {
		if len(patterns) > maxTriggers {
			return fmt.Errorf("there are more than %d triggers", maxTriggers)
		}
		t.triggers = make([]*schema.Pattern, len(patterns))
		for i, pattern := range patterns {
			if t.triggers[i], err = schema.CompilePattern(pattern, true); err != nil {
				return fmt.Errorf("trigger %.80q %w", pattern, err)
			}
		}
		return nil
	}}
}

// WithEnum limits a field to values that are known only at run time, replacing any enum that it had. The field is
// named as in JSON, with dots for nesting, such as "lamps.room". On a list, it limits the items.
func WithEnum[V any](field string, values ...V) Option {
	return Option{func(t *Tool) error {
		enum, err := enumOf(values)
		parameters := schema.Of(t).Source
		if err == nil {
			parameters, err = setEnum(parameters, strings.Split(field, "."), enum)
		}
		if err != nil {
			return fmt.Errorf("field %q: %w", field, err)
		}
		return t.compile(schema.DeclarationOf(t).With("parameters", parameters), false)
	}}
}

// enumOf returns Go values as a JSON list.
func enumOf[V any](values []V) (schema.Value, error) {
	if len(values) == 0 {
		return schema.Value{}, errors.New("enum has no values")
	}
	boxed := make([]any, len(values)) // a slice of uint8 would be written in base64
	for i := range values {
		boxed[i] = &values[i]
	}
	data, err := json.Marshal(boxed)
	if err != nil {
		return schema.Value{}, err
	}
	return schema.ParseJSON(data)
}

func setEnum(node schema.Value, path []string, enum schema.Value) (_ schema.Value, err error) {
	isNull := func(v schema.Value) bool { return v.Text == "null" }
	if branches := node.Get("anyOf"); branches.Exists() {
		branches.Items = slices.Clone(branches.Items)
		for i := 0; i < len(branches.Items) && err == nil; i++ {
			if !isNull(branches.Items[i].Get("type")) {
				branches.Items[i], err = setEnum(branches.Items[i], path, enum)
			}
		}
		return node.With("anyOf", branches), err
	}
	if items := node.Get("items"); items.Kind == schema.Object {
		items, err = setEnum(items, path, enum)
		return node.With("items", items), err
	}
	if len(path) == 0 {
		if slices.ContainsFunc(node.Get("type").Items, isNull) {
			enum.Items = append(slices.Clip(enum.Items), schema.Word("null"))
		}
		return node.With("enum", enum), nil
	}
	properties := node.Get("properties")
	if !properties.Get(path[0]).Exists() {
		if node.Get("$ref").Exists() {
			return node, errors.New("an enum cannot be set behind a $ref")
		}
		return node, errors.New("there is no such field")
	}
	field, err := setEnum(properties.Get(path[0]), path[1:], enum)
	return node.With("properties", properties.With(path[0], field)), err
}
