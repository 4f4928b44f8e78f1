package tools

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
)

// New makes a tool from a function, method or closure whose input is a struct. For one without input, see [NoInput].
//
// Fields are named, embedded and skipped as by encoding/json, and keep their order. A field is required unless it is a
// pointer or has omitempty, omitzero or a default. The tag doc describes it, and these tags are JSON Schema's keywords:
//
//	default, enum, const
//	minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf
//	minLength, maxLength, pattern, format
//	minItems, maxItems, uniqueItems
//
// An enum is a list with commas, or a JSON list. On a slice or a map, a tag that suits only its elements applies to
// them. A named type T can list its values or give its whole schema, with one of these methods:
//
//	func (T) EnumValues() []T
//	func (T) JSONSchema() json.RawMessage
//
// A tag that does not suit its field, or that contradicts another, is an error.
func New[In, Out any](name, description string, fn func(context.Context, In) (Out, error), options ...Option) (*Tool, error) {
	if fn == nil {
		return nil, toolError(name, errors.New("the function is nil"))
	}
	handler := func(ctx context.Context, arguments json.RawMessage) (any, error) {
		var in In
		if err := json.Unmarshal(arguments, &in); err != nil {
			return nil, err
		}
		out, err := fn(ctx, in)
		if err != nil {
			return nil, err
		}
		return out, nil
	}
	return Declare[In](name, description, append([]Option{WithHandler(handler)}, options...)...)
}

// NoInput adapts a function without input for [New].
func NoInput[Out any](fn func(context.Context) (Out, error)) func(context.Context, struct{}) (Out, error) {
	if fn == nil {
		return nil
	}
	return func(ctx context.Context, _ struct{}) (Out, error) { return fn(ctx) }
}

// Declare is [New] without a function: it makes a tool whose parameters are the struct T.
func Declare[T any](name, description string, options ...Option) (*Tool, error) {
	parameters, err := parametersOf(reflect.TypeFor[T]())
	if err != nil {
		return nil, toolError(name, err)
	}
	t := Tool{decodes: func(arguments []byte) error { return json.Unmarshal(arguments, new(T)) }}
	return t.finish(bare(name, description, parameters), false, options)
}
