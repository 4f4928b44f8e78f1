package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ParseFile is ParseJSON for a file as users save it: UTF-8, or UTF-8 or UTF-16 after a byte order mark.
func ParseFile(data []byte) (Value, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return Value{}, err
	}
	return ParseJSON(text)
}

// ParseJSON reads one JSON value. It refuses duplicate keys, invalid UTF-8 and input past the limits.
// The result does not share memory with data.
func ParseJSON(data []byte) (Value, error) {
	p := parser{text: string(data)}
	if !utf8.Valid(data) || !json.Valid(data) {
		return Value{}, p.syntaxError(data)
	}
	return p.value(0)
}

// parser builds a Value from text that encoding/json has found well formed.
type parser struct {
	text   string
	at     int
	values int
}

func (p *parser) errorf(format string, args ...any) error {
	before := p.text[:p.at]
	column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
	return fmt.Errorf("line %d, column %d: %w", strings.Count(before, "\n")+1, column, fmt.Errorf(format, args...))
}

func (p *parser) syntaxError(data []byte) error {
	if len(bytes.TrimSpace(data)) == 0 {
		return errors.New("empty input where JSON was expected")
	}
	for p.at < len(data) {
		r, size := utf8.DecodeRune(data[p.at:])
		if r == 0 || r == utf8.RuneError && size == 1 {
			return p.errorf("byte %#02x is not UTF-8 text; save it as UTF-8", data[p.at])
		}
		p.at += size
	}
	err := json.Unmarshal(data, new(json.RawMessage))
	if syntax := (*json.SyntaxError)(nil); errors.As(err, &syntax) {
		p.at = int(max(syntax.Offset-1, 0))
	}
	return p.errorf("invalid JSON: %w", err)
}

// next returns the first byte of the next value or closing bracket.
func (p *parser) next() byte {
	for c := p.text[p.at]; c <= ' ' || c == ',' || c == ':'; c = p.text[p.at] {
		p.at++
	}
	return p.text[p.at]
}

func (p *parser) value(depth int) (Value, error) {
	first := p.next()
	if p.values++; p.values > MaxValues {
		return Value{}, p.errorf("JSON has more than %d values", MaxValues)
	}
	switch {
	case first == '"':
		text, err := p.string()
		return Text(text), err
	case first != '[' && first != '{':
		return p.word()
	case depth == MaxDepth:
		return Value{}, p.errorf("JSON is nested more than %d deep", MaxDepth)
	case first == '[':
		return p.array(depth)
	}
	return p.object(depth)
}

func (p *parser) array(depth int) (Value, error) {
	v := Value{Kind: Array}
	for p.at++; p.next() != ']'; {
		item, err := p.value(depth + 1)
		if err != nil {
			return Value{}, err
		}
		v.Items = append(v.Items, item)
	}
	p.at++
	return v, nil
}

func (p *parser) object(depth int) (Value, error) {
	v := Value{Kind: Object}
	seen := map[string]struct{}{}
	for p.at++; p.next() != '}'; {
		start := p.at
		key, err := p.string()
		if err != nil {
			return Value{}, err
		}
		if _, again := seen[key]; again {
			p.at = start
			return Value{}, p.errorf("duplicate key %q", key)
		}
		seen[key] = struct{}{}
		member, err := p.value(depth + 1)
		if err != nil {
			return Value{}, err
		}
		v.Members = append(v.Members, Member{key, member})
	}
	p.at++
	return v, nil
}

func (p *parser) string() (string, error) {
	start, plain := p.at, true
	for p.at++; p.text[p.at] != '"'; p.at++ {
		if p.text[p.at] == '\\' {
			p.at++
			plain = false
		}
	}
	p.at++
	if plain {
		return p.text[start+1 : p.at-1], nil
	}
	var text string
	err := json.Unmarshal([]byte(p.text[start:p.at]), &text)
	return text, err
}

// word reads a number, true, false or null.
func (p *parser) word() (Value, error) {
	text := p.text[p.at:]
	if end := strings.IndexAny(text, ",]} \t\r\n"); end >= 0 {
		text = text[:end]
	}
	v := Word(text)
	if v.Kind == Number {
		if len(text) > MaxNumberLength {
			return Value{}, p.errorf("a number is longer than %d bytes", MaxNumberLength)
		}
		if !v.Decimal().InRange() {
			return Value{}, p.errorf("the number %s has a power of ten beyond %d", text, MaxExponent)
		}
	}
	p.at += len(text)
	return v, nil
}

// Word returns the value of a well-formed number, true, false or null.
func Word(text string) Value {
	switch text {
	case "null":
		return Value{Kind: Null, Text: text}
	case "true", "false":
		return Value{Kind: Bool, Text: text}
	}
	return Value{Kind: Number, Text: text}
}
