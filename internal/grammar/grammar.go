// Package grammar follows a model's answer byte by byte: [] or [{"name":"f","arguments":{...}},...], with no white space.
//
// Structure (syntax, names, keys, types) is forced: a token that departs from it is Refused. Constraints on values
// (enums, bounds, lengths, patterns) are never forced, since that would turn "40" into 30. A token that departs from one
// Breaks it. Such a token can still be accepted: the value is then held to its bare type alone, the answer can be
// finished, and Violations tells what the model wanted and which keyword forbids it.
//
// Until a Matcher is Done, some byte is always accepted. Once it is Done the text is valid JSON in valid UTF-8, and if
// there are no Violations, every call validates.
package grammar

import "github.com/thimble/thimble/internal/schema"

// Limits that end a runaway answer. A schema that asks for longer strings or arrays raises those two. Going past a
// limit is a Violation with the keyword Limit, after which only what closes the answer is accepted.
const (
	MaxNumberLength   = 40      // bytes
	MaxStringLength   = 4096    // characters
	MaxItems          = 64      // items in an array, undeclared keys in an object, calls in an answer
	MaxDepth          = 32      // nested arrays and objects
	MaxAnswerLength   = 1 << 16 // bytes
	maxStray          = 128     // characters of a string after it broke a constraint
	maxExponentLength = 2       // digits
)

// Limit is the keyword of a Violation of the limits above.
const Limit = "limit"

// Tool is one tool's part of the grammar. It is read-only and can be shared.
type Tool struct {
	name      string
	arguments *schema.Schema
}

// Compile returns the grammar of calls to one tool. The name and the schema's keys are as the model spells them.
func Compile(name string, parameters *schema.Schema) *Tool {
	return &Tool{name: name, arguments: parameters}
}

// Options shape an answer. For a tool choice of none, offer no tools; for a name, offer that tool and set Required.
type Options struct {
	Required bool // [] is refused, if any tool is offered
	MaxCalls int  // a further call is refused; 0 leaves only MaxItems
	Unsaid   bool // null Fits as the value of a required key, and is listed by Violations as "required"
}

// Verdict is the grammar's opinion of some bytes.
type Verdict uint8

// The verdicts, from worst to best.
const (
	Refused Verdict = iota // not the structure of an answer
	Breaks                 // well formed, but these bytes are where a value leaves its constraints
	Fits
)

// Violation is a value that its schema does not allow. Value is absent if the value has not ended.
type Violation struct {
	Call int // index in the answer
	Tool int // index among the offered tools
	schema.Violation
}

// Place is a part of an answer.
type Place uint8

// The places.
const (
	Between    Place = iota // punctuation and fixed text
	InName                  // after the opening quote of a tool's name
	InKey                   // after the opening quote of a key
	ValueStart              // the next byte starts a value, or closes an empty array
	InValue                 // inside a string, number, true, false or null
)

// Position says where the next byte falls.
type Position struct {
	Place  Place
	Call   int            // index in the answer
	Tool   int            // index among the offered tools, or -1 until the name has ended
	Schema *schema.Schema // of the value, at ValueStart and InValue
	Start  int            // offset in Text of the name, key or value, counting its opening quote
}
