package retrieval

import (
	"strings"
	"unicode/utf8"

	"github.com/thimble/thimble/internal/schema"
	"github.com/thimble/thimble/tools"
)

// The most bytes that an embedder reads, which bounds its time. Words are matched in the whole text.
const (
	maxEmbeddedDocument = 512 // as in tuning/head_data.py
	maxEmbeddedRequest  = 1024
)

// Document is a text to rank.
type Document struct {
	Name     string // unique in an index; its words count as well as those of Text
	Text     string
	Embedded string // what the embedder reads, if not Text
}

// ToolDocument describes a tool by its name, its description and its arguments' names, descriptions and choices.
func ToolDocument(tool *tools.Tool) Document {
	text := append(appendSpelled(make([]byte, 0, maxEmbeddedDocument), tool.Name()), ": "...)
	text = append(text, tool.Description()...)
	text = appendArguments(text, schema.Of(tool), map[*schema.Schema]bool{})
	return Document{Name: tool.Name(), Text: string(text)}
}

// appendArguments appends a line for each key of an object, at every depth. Schemas may be recursive.
func appendArguments(text []byte, object *schema.Schema, seen map[*schema.Schema]bool) []byte {
	if seen[object] || len(text) > schema.MaxSize { // references can spell far more than their schema does
		return text
	}
	seen[object] = true
	for _, alternative := range object.AnyOf {
		text = appendArguments(text, alternative, seen)
	}
	for _, property := range object.Properties {
		text = append(appendSpelled(append(text, '\n'), property.Name), ':')
		if property.Schema.Description != "" {
			text = append(append(text, ' '), property.Schema.Description...)
		}
		value := property.Schema
		if value.Items != nil && value.Types&^schema.TypeNull == schema.TypeArray {
			value = value.Items
		}
		separator := " "
		for _, choice := range value.Enum {
			if choice.Kind == schema.String {
				text, separator = appendSpelled(append(text, separator...), choice.Text), ", "
			}
		}
		if len(value.Properties)+len(value.AnyOf) > 0 {
			text = appendArguments(text, value, seen)
		}
	}
	return text
}

// appendSpelled appends getHTTPStatus or get_http.status as "get http status".
func appendSpelled(text []byte, name string) []byte {
	separator := ""
	for word := range splitWords(name) {
		text, separator = append(append(text, separator...), strings.ToLower(word)...), " "
	}
	return text
}

func (d Document) embedded() string {
	switch {
	case d.Embedded != "":
		return clip(d.Embedded, maxEmbeddedDocument)
	case d.Text != "":
		return clip(d.Text, maxEmbeddedDocument)
	}
	return clip(d.Name, maxEmbeddedDocument)
}

// clip returns at most n bytes of text, without splitting a character.
func clip(text string, n int) string {
	if len(text) <= n {
		return text
	}
	for back := 1; back < utf8.UTFMax && !utf8.RuneStart(text[n]); back++ {
		n--
	}
	return text[:n]
}
