package tools

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/thimble/thimble/internal/schema"
)

// tagKeywords are the tags that are read, in the order in which they are written into a schema, with the types of
// value that each suits.
var tagKeywords = [...]struct {
	name  string
	suits schema.Types
}{
	{"doc", schema.TypeAny},
	{"enum", scalars}, {"const", scalars},
	{"minimum", schema.TypeNumber}, {"maximum", schema.TypeNumber},
	{"exclusiveMinimum", schema.TypeNumber}, {"exclusiveMaximum", schema.TypeNumber}, {"multipleOf", schema.TypeNumber},
	{"minLength", schema.TypeString}, {"maxLength", schema.TypeString}, {"pattern", schema.TypeString}, {"format", scalars},
	{"minItems", schema.TypeArray}, {"maxItems", schema.TypeArray}, {"uniqueItems", schema.TypeArray},
	{"default", schema.TypeAny},
}

const scalars = schema.TypeString | schema.TypeNumber | schema.TypeBoolean

func applyTags(s schema.Value, tag reflect.StructTag) (schema.Value, error) {
	for _, keyword := range tagKeywords {
		text, ok := tag.Lookup(keyword.name)
		var err error
		if ok {
			s, err = applyTag(s, keyword.name, keyword.suits, text)
		} else if mentions(string(tag), keyword.name) {
			err = errors.New(`cannot be read: write tags as key:"value" with spaces between them, and double each backslash`)
		}
		if err != nil {
			return s, fmt.Errorf("tag %s %w", keyword.name, err)
		}
	}
	return s, nil
}

// mentions reports whether a tag has a key outside its quoted values. Lookup hides a malformed tag, such as
// pattern:"\d", which would lose a constraint without a word.
func mentions(tag, key string) bool {
	if !strings.Contains(tag, key) {
		return false
	}
	for i, between := range strings.Split(strings.ReplaceAll(strings.ReplaceAll(tag, `\\`, ""), `\"`, ""), `"`) {
		for _, word := range strings.Fields(between) {
			if i%2 == 0 && strings.HasPrefix(strings.TrimLeft(word, ",;"), key+":") {
				return true
			}
		}
	}
	return false
}

// declaredTypes returns the types that a schema names, or all of them.
func declaredTypes(s schema.Value) schema.Types {
	if types, err := schema.ParseTypes(s.Get("type")); err == nil {
		return types
	}
	return schema.TypeAny
}

func applyTag(s schema.Value, keyword string, suits schema.Types, text string) (_ schema.Value, err error) {
	if types := declaredTypes(s); !types.Has(suits) {
		for _, holder := range [...]string{"items", "additionalProperties"} {
			if elements := s.Get(holder); elements.Kind == schema.Object {
				elements, err = applyTag(elements, keyword, suits, text)
				return s.With(holder, elements), err
			}
		}
		return s, fmt.Errorf("does not suit a value of type %s", strings.Join(types.Names(), " or "))
	}
	var value schema.Value
	switch keyword {
	case "doc":
		keyword, value = "description", schema.Text(text)
	case "pattern", "format":
		value = schema.Text(text)
	case "enum":
		value, err = tagList(s, text)
	case "const", "default":
		value, err = tagValue(s, text)
	default:
		if value, err = schema.ParseJSON([]byte(text)); err != nil || value.Kind == schema.Bool && keyword != "uniqueItems" {
			return s, fmt.Errorf("cannot be %q", text)
		}
	}
	// The type's own bound, such as a uint8's, stays if it is the tighter one.
	if own := s.Get(keyword); own.Kind == schema.Number && value.Kind == schema.Number {
		order := value.Decimal().Compare(own.Decimal())
		if strings.HasPrefix(keyword, "min") && order < 0 || strings.HasPrefix(keyword, "max") && order > 0 {
			return s, nil
		}
	}
	return s.With(keyword, value), err
}

// tagValue reads one value of a schema from a tag: a string as it stands, anything else as JSON.
func tagValue(s schema.Value, text string) (schema.Value, error) {
	types := declaredTypes(s)
	if types == schema.TypeArray {
		return tagList(s.Get("items"), text)
	}
	value, err := schema.ParseJSON([]byte(text))
	switch {
	case types == schema.TypeString || types.Has(schema.TypeString) && (err != nil || !types.Has(value.Type())):
		return schema.Text(text), nil
	case err != nil:
		return value, fmt.Errorf("has %q, which is not of type %s", text, strings.Join(types.Names(), " or "))
	}
	return value, nil
}

// tagList reads a JSON list, or values between commas.
func tagList(item schema.Value, text string) (schema.Value, error) {
	list := schema.Value{Kind: schema.Array}
	if strings.HasPrefix(text, "[") {
		list, err := schema.ParseJSON([]byte(text))
		if err != nil {
			return list, fmt.Errorf("starts like a JSON list: %w", err)
		}
		return list, nil
	}
	for part := range strings.SplitSeq(text, ",") {
		if part = strings.TrimSpace(part); part == "" {
			continue
		}
		value, err := tagValue(item, part)
		if err != nil {
			return list, err
		}
		list.Items = append(list.Items, value)
	}
	return list, nil
}
