// Package tools turns Go functions and JSON declarations into tools that a model can call.
//
//	type Thermostat struct {
//		Temperature int    `json:"temperature" doc:"Target in °C" minimum:"10" maximum:"30"`
//		Mode        string `json:"mode" enum:"heat,cool,auto" default:"auto"`
//	}
//
//	var setThermostat = tools.Must(tools.New("set_thermostat", "Set the thermostat.",
//		func(ctx context.Context, in Thermostat) (string, error) { ... }))
//
// A tool's JSON Schema is built once, when the tool is made, and needs no model. Each of its constraints is enforced,
// or the tool is refused with an error that names the tool, the field and the keyword. [New] lists the struct tags;
// [ParseList] reads tools from JSON.
package tools

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/thimble/thimble/internal/schema"
)

// MaxTools bounds the tools of one set or file.
const MaxTools = 10_000

// Limits on a tool's name in bytes, and on its triggers.
const (
	maxNameLength = 128
	maxTriggers   = 64
)

// holder hides the compiled schema from users. The runtime reads it with schema.Of and schema.DeclarationOf.
type holder = schema.Holder

// Tool is a name, a description and a schema of arguments, usually with a function to run. It cannot be changed, and
// is safe for concurrent use if its function is.
type Tool struct {
	holder
	handler      Handler
	decodes      func(arguments []byte) error // set if the schema comes from a Go type
	triggers     []*schema.Pattern
	threshold    float64
	hasThreshold bool
	readOnly     bool
	warnings     []string
}

// Must returns the tool, or panics with the error. It suits package variables.
func Must(t *Tool, err error) *Tool {
	if err != nil {
		panic(err)
	}
	return t
}

func toolError(name string, err error) error { return fmt.Errorf("tool %q: %w", name, err) }

// bare returns a tool's declaration. Parameters may be absent.
func bare(name, description string, parameters schema.Value) schema.Value {
	declaration := schema.Value{}.With("name", schema.Text(name)).With("description", schema.Text(description))
	if parameters.Exists() {
		return declaration.With("parameters", parameters)
	}
	return declaration
}

// finish compiles a new tool's declaration and applies its options. If lenient, a default or an enum value that does
// not validate is a warning: published JSON has many, and the user may not be its author.
func (t *Tool) finish(declaration schema.Value, lenient bool, options []Option) (*Tool, error) {
	name := declaration.Get("name").Text
	if err := checkName(name); err != nil {
		return nil, err
	}
	if err := t.compile(declaration, lenient); err != nil {
		return nil, toolError(name, err)
	}
	return t.With(options...)
}

func checkName(name string) error {
	switch {
	case strings.TrimSpace(name) == "":
		return errors.New("a tool needs a name")
	case len(name) > maxNameLength:
		return fmt.Errorf("tool %.40q...: the name is longer than %d bytes", name, maxNameLength)
	case !utf8.ValidString(name) || strings.ContainsAny(name, `"\`) || strings.ContainsFunc(name, unicode.IsControl):
		return toolError(name, errors.New("the name must be UTF-8 without quotes, backslashes or control characters"))
	}
	return nil
}

func (t *Tool) compile(declaration schema.Value, lenient bool) error {
	if len(declaration.Get("description").Text) > schema.MaxSize {
		return fmt.Errorf("the description is longer than %d bytes", schema.MaxSize)
	}
	parameters := declaration.Get("parameters")
	if !parameters.Exists() {
		parameters = objectOf(nil)
	}
	compiled, err := schema.Compile(parameters)
	if err != nil {
		return err
	}
	if parameters.Kind != schema.Object || !compiled.Types.Has(schema.TypeObject) {
		return errors.New(`the parameters must be a schema of type "object"`)
	}
	var warnings []string
	for _, p := range compiled.Problems() {
		if accepted := slices.Contains(t.warnings, p.Err.Error()); !accepted && (!lenient || !p.Stray) {
			return p.Err
		}
		warnings = append(warnings, p.Err.Error())
	}
	t.holder, t.warnings = schema.Hold(compiled, declaration), warnings
	return nil
}

// CheckSet returns an error if tools cannot be offered together: one is nil, two share a name, or there are too many.
func CheckSet(set []*Tool) error {
	if len(set) > MaxTools {
		return errTooMany()
	}
	names := make(map[string]bool, len(set))
	for i, t := range set {
		if t == nil || schema.Of(t) == nil {
			return fmt.Errorf("tool %d of %d is nil or was not made by package tools", i+1, len(set))
		}
		if names[t.Name()] {
			return toolError(t.Name(), errors.New("duplicate name"))
		}
		names[t.Name()] = true
	}
	return nil
}

func errTooMany() error { return fmt.Errorf("there are more than %d tools", MaxTools) }

// Name returns the tool's name.
func (t *Tool) Name() string { return schema.DeclarationOf(t).Get("name").Text }

// Description returns what the model is told that the tool does.
func (t *Tool) Description() string { return schema.DeclarationOf(t).Get("description").Text }

// Parameters returns a copy of the JSON Schema of the arguments: compact, and in declared order.
func (t *Tool) Parameters() json.RawMessage { return schema.Of(t).Source.Append(nil) }

// MarshalJSON writes the tool in OpenAI's function form.
func (t *Tool) MarshalJSON() ([]byte, error) {
	if schema.Of(t) == nil {
		return nil, errors.New("the tool was not made by package tools")
	}
	return typed("function").With("function", bare(t.Name(), t.Description(), schema.Of(t).Source)).MarshalJSON()
}

// Threshold returns the confidence that the tool asks of its calls, if it asks for its own.
func (t *Tool) Threshold() (confidence float64, ok bool) { return t.threshold, t.hasThreshold }

// IsReadOnly reports whether the tool is marked as changing nothing.
func (t *Tool) IsReadOnly() bool { return t.readOnly }

// HasHandler reports whether Call has a function to run.
func (t *Tool) HasHandler() bool { return t.handler != nil }

// Triggered reports whether a request matches one of the tool's triggers.
func (t *Tool) Triggered(request string) bool {
	return slices.ContainsFunc(t.triggers, func(p *schema.Pattern) bool { return p.Match(request) })
}

// Warnings lists the defaults and enum values of a JSON declaration that do not validate, and so are never used.
func (t *Tool) Warnings() []string { return slices.Clone(t.warnings) }
