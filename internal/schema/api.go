package schema

import "regexp"

type rule struct{}

// Pattern is a compiled ECMAScript regular expression.
type Pattern struct{ *regexp.Regexp }

// ParseJSON reads one JSON value. It refuses duplicate keys, invalid UTF-8 and input past the limits.
func ParseJSON(data []byte) (Value, error) { panic("unwritten") }

// ParseFile is ParseJSON for a file as users save it: UTF-8, or UTF-8 or UTF-16 after a byte order mark.
func ParseFile(data []byte) (Value, error) { panic("unwritten") }

// Compile reads a JSON Schema.
func Compile(document Value) (*Schema, error) { panic("unwritten") }

// Rewrite returns a copy of a schema document in which edit has replaced every subschema that is an object, innermost first.
func Rewrite(document Value, edit func(Value) Value) Value { panic("unwritten") }

// Problem is a contradiction in a schema.
type Problem struct{}

// Violation is one way in which a value fails its schema.
type Violation struct {
	Path    string // such as "guests[0].name"; empty for the whole value. For "required", the missing key.
	Keyword string // such as "maximum"
	Message string // such as "must be at most 30"
	Value   Value  // what was found; absent for a missing key
}

// Error returns the path and the message.
func (v Violation) Error() string { panic("unwritten") }

// Validate returns the ways in which v fails the schema, or nil. A null that a required key does not allow is
// reported as "required".
func (s *Schema) Validate(v Value) []Violation { panic("unwritten") }

// Allows reports whether v is valid.
func (s *Schema) Allows(v Value) bool { panic("unwritten") }

// Select returns the first alternative that allows v, or else the first of v's type, or else s. Walkers call it at each value.
func (s *Schema) Select(v Value) *Schema { panic("unwritten") }

// Fill returns v with defaults for its missing keys, at every depth, and with integers such as 21.0 spelled as 21.
func (s *Schema) Fill(v Value) Value { panic("unwritten") }

// JoinKey returns the path of an object's member.
func JoinKey(path, key string) string { panic("unwritten") }

// JoinIndex returns the path of an array's item.
func JoinIndex(path string, i int) string { panic("unwritten") }
