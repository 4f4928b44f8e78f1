package schema

import (
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Kind is the JSON type of a Value.
type Kind uint8

// The kinds of value. Absent is the zero Value, which Get returns for a missing key.
const (
	Absent Kind = iota
	Null
	Bool
	Number
	String
	Array
	Object
)

// Value is JSON with its keys in order and its numbers as written. Values share memory: treat them as read-only.
type Value struct {
	Kind    Kind
	Text    string   // a string's characters, or the spelling of a number, true, false or null
	Items   []Value  // of an array
	Members []Member // of an object
}

// Member is one key of an object, with its value.
type Member struct {
	Key   string
	Value Value
}

// Text returns a string value.
func Text(s string) Value { return Value{Kind: String, Text: s} }

// Boolean returns true or false as a value.
func Boolean(b bool) Value { return Value{Kind: Bool, Text: strconv.FormatBool(b)} }

// Exists reports whether v is a value at all.
func (v Value) Exists() bool { return v.Kind != Absent }

// IsTrue reports whether v is the literal true.
func (v Value) IsTrue() bool { return v.Kind == Bool && v.Text == "true" }

func (v Value) index(key string) int {
	for i := range v.Members {
		if v.Members[i].Key == key {
			return i
		}
	}
	return -1
}

// Get returns the value of a key, or the zero Value.
func (v Value) Get(key string) Value {
	if i := v.index(key); i >= 0 {
		return v.Members[i].Value
	}
	return Value{}
}

// With returns a copy of the object with a key replaced in place, or added at the end.
// Inlined at its sixty call sites, it would add tens of kilobytes to every application.
//
//go:noinline
func (v Value) With(key string, value Value) Value {
	members := append(make([]Member, 0, len(v.Members)+1), v.Members...)
	if i := v.index(key); i >= 0 {
		members[i].Value = value
	} else {
		members = append(members, Member{key, value})
	}
	return Value{Kind: Object, Members: members}
}

// Without returns a copy of the object that lacks the keys.
func (v Value) Without(keys ...string) Value {
	v.Members = slices.DeleteFunc(slices.Clone(v.Members), func(m Member) bool { return slices.Contains(keys, m.Key) })
	return v
}

// Equal is JSON Schema's equality: 1.0 equals 1, and the order of keys does not count.
func (v Value) Equal(w Value) bool {
	switch {
	case v.Kind != w.Kind:
		return false
	case v.Kind == Number:
		return v.Decimal().Compare(w.Decimal()) == 0
	case v.Kind == Array || v.Kind == Object:
		return len(v.Items) == len(w.Items) && len(v.Members) == len(w.Members) && v.identity() == w.identity()
	}
	return v.Text == w.Text
}

// identity returns a text that two values share exactly when they are equal.
func (v Value) identity() string { return string(v.appendIdentity(nil)) }

func (v Value) appendIdentity(dst []byte) []byte {
	switch v.Kind {
	case Number:
		return v.Decimal().appendIdentity(dst)
	case Array:
		dst = append(dst, '[')
		for _, item := range v.Items {
			dst = append(item.appendIdentity(dst), ',')
		}
		return append(dst, ']')
	case Object:
		members := slices.Clone(v.Members)
		sort.Slice(members, func(i, j int) bool { return members[i].Key < members[j].Key })
		dst = append(dst, '{')
		for _, m := range members {
			dst = append(m.Value.appendIdentity(AppendString(dst, m.Key)), ',')
		}
		return append(dst, '}')
	}
	return v.Append(dst)
}

// Append appends v as compact JSON in raw UTF-8, without HTML escaping. The zero Value is written as null.
func (v Value) Append(dst []byte) []byte {
	switch v.Kind {
	case Absent, Null:
		return append(dst, "null"...)
	case String:
		return AppendString(dst, v.Text)
	case Array:
		dst = append(dst, '[')
		for i, item := range v.Items {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = item.Append(dst)
		}
		return append(dst, ']')
	case Object:
		dst = append(dst, '{')
		for i, m := range v.Members {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = m.Value.Append(append(AppendString(dst, m.Key), ':'))
		}
		return append(dst, '}')
	}
	return append(dst, v.Text...)
}

// String returns v as compact JSON.
func (v Value) String() string { return string(v.Append(nil)) }

// MarshalJSON returns v as compact JSON.
func (v Value) MarshalJSON() ([]byte, error) { return v.Append(nil), nil }

// AppendString appends s in quotes, escaping only what JSON requires. Invalid UTF-8 becomes U+FFFD.
func AppendString(dst []byte, s string) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	for _, r := range s {
		if r >= ' ' && r != '"' && r != '\\' {
			dst = utf8.AppendRune(dst, r)
		} else if i := strings.IndexByte(escaped, byte(r)); i >= 0 {
			dst = append(dst, '\\', escapes[i])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', hex[r>>4], hex[r&15])
		}
	}
	return append(dst, '"')
}

const escapes, escaped = `"\/bfnrt`, "\"\\/\b\f\n\r\t"

// Unescape returns the character that a backslash and one letter stand for.
func Unescape(letter byte) (char byte, ok bool) {
	i := strings.IndexByte(escapes, letter)
	if i < 0 {
		return 0, false
	}
	return escaped[i], true
}
