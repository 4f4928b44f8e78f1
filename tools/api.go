// Package tools turns Go functions and JSON declarations into immutable tools.
package tools

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/thimble/thimble/internal/schema"
)

type holder = schema.Holder

// Tool is immutable and safe for concurrent use. The runtime reads it with schema.Of(t) and schema.DeclarationOf(t).
type Tool struct{ holder }

// Handler runs a tool on arguments that are valid and have their defaults.
type Handler func(ctx context.Context, arguments json.RawMessage) (any, error)

// Option adjusts a tool as it is made.
type Option func(*Tool)

// ErrNoHandler is returned by Call for a tool that is only declared.
var ErrNoHandler = errors.New("the tool has no handler")

// Violation is one way in which arguments fail a schema.
type Violation = schema.Violation

// ArgumentError says why arguments were refused.
type ArgumentError struct {
	Tool       string
	Violations []Violation
}

func (e *ArgumentError) Error() string { panic("unwritten") }

// New makes a tool from a function whose input is a struct.
func New[In, Out any](name, description string, fn func(context.Context, In) (Out, error), options ...Option) (*Tool, error) {
	panic("unwritten")
}

// NoInput adapts a function without input for New.
func NoInput[Out any](fn func(context.Context) (Out, error)) func(context.Context, struct{}) (Out, error) {
	panic("unwritten")
}

// Declare makes a tool without a handler whose parameters are the struct T. Prepare, then json.Unmarshal, gives a T.
func Declare[T any](name, description string, options ...Option) (*Tool, error) { panic("unwritten") }

// Raw makes a tool from a JSON Schema, which may be empty. The handler may be nil.
func Raw(name, description string, parameters []byte, handler Handler, options ...Option) (*Tool, error) {
	panic("unwritten")
}

// FromJSON reads one tool: bare, OpenAI-wrapped or MCP's.
func FromJSON(data []byte, options ...Option) (*Tool, error) { panic("unwritten") }

// ParseList reads a list of tools, one tool, or {"tools":[...]}. Duplicate names are an error.
func ParseList(data []byte) ([]*Tool, error) { panic("unwritten") }

// ReadFile is ParseList on a file.
func ReadFile(path string) ([]*Tool, error) { panic("unwritten") }

// CheckSet returns an error if a tool is nil or two share a name.
func CheckSet(set []*Tool) error { panic("unwritten") }

// Must panics on an error.
func Must(t *Tool, err error) *Tool { panic("unwritten") }

// WithHandler sets the function that Call runs.
func WithHandler(handler Handler) Option { panic("unwritten") }

// WithEnum limits a field, such as "room" or "lamps.room", to values known at run time.
func WithEnum[V any](field string, values ...V) Option { panic("unwritten") }

// WithThreshold sets the confidence that this tool's calls need.
func WithThreshold(confidence float64) Option { panic("unwritten") }

// WithTriggers sets Needle's case-insensitive trigger patterns.
func WithTriggers(patterns ...string) Option { panic("unwritten") }

// ReadOnly marks a tool that changes nothing.
func ReadOnly() Option { panic("unwritten") }

// With returns a copy of the tool with more options.
func (t *Tool) With(options ...Option) (*Tool, error) { panic("unwritten") }

// Name returns the tool's name.
func (t *Tool) Name() string { panic("unwritten") }

// Description returns the tool's description.
func (t *Tool) Description() string { panic("unwritten") }

// Parameters returns the JSON Schema of the arguments.
func (t *Tool) Parameters() json.RawMessage { panic("unwritten") }

// MarshalJSON writes OpenAI's function form.
func (t *Tool) MarshalJSON() ([]byte, error) { panic("unwritten") }

// Threshold returns the tool's own threshold, if it has one.
func (t *Tool) Threshold() (confidence float64, ok bool) { panic("unwritten") }

// IsReadOnly reports whether the tool is marked as changing nothing.
func (t *Tool) IsReadOnly() bool { panic("unwritten") }

// HasHandler reports whether Call can run the tool.
func (t *Tool) HasHandler() bool { panic("unwritten") }

// Triggered reports whether a request matches one of the tool's triggers.
func (t *Tool) Triggered(request string) bool { panic("unwritten") }

// Warnings lists the flaws that a JSON declaration was accepted with, such as a default that does not validate.
func (t *Tool) Warnings() []string { panic("unwritten") }

// Prepare fills in defaults and validates. Invalid arguments give an *ArgumentError.
func (t *Tool) Prepare(arguments json.RawMessage) (json.RawMessage, error) { panic("unwritten") }

// Call prepares the arguments and runs the handler. A panic in it comes back as an error.
func (t *Tool) Call(ctx context.Context, arguments json.RawMessage) (any, error) { panic("unwritten") }
