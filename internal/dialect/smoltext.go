package dialect

import (
	"cmp"
	"slices"

	"github.com/thimble/thimble/internal/schema"
	"github.com/thimble/thimble/tools"
)

// longestText is more bytes than the tokens of one tool's place can spell. Shared references can
// multiply a schema's text, so writing stops there.
const longestText = 128 << 10

// smolText is the text that the adapter was trained on. Descriptions come first, so that the name and
// keys after them carry their meaning. Bounds and patterns are not shown.
func smolText(tool *tools.Tool) string {
	parameters := schema.Of(tool)
	var w typeWriter
	w.write("Tool: ", tool.Description(), "\n")
	for _, p := range parameters.Properties {
		if p.Schema.Description != "" && len(w.text) <= longestText {
			w.write(p.Name, ": ", p.Schema.Description, "\n")
		}
	}
	w.write(`{"name":"`, tool.Name(), `","arguments":`)
	if parameters.AnyOf != nil {
		w.schema(parameters)
	} else {
		w.inside = append(w.inside, parameters)
		w.object(parameters)
	}
	w.write("}\n")
	return string(w.text)
}

type typeWriter struct {
	text   []byte
	inside []*schema.Schema
}

func (w *typeWriter) write(texts ...string) {
	for _, text := range texts {
		w.text = append(w.text, text...)
	}
}

func (w *typeWriter) separate(i int, separator string) {
	if i > 0 {
		w.write(separator)
	}
}

func (w *typeWriter) schema(s *schema.Schema) {
	if len(w.text) > longestText {
		return
	}
	kind := kindOf(s)
	if slices.Contains(w.inside, s) {
		w.write(kind)
		return
	}
	w.inside = append(w.inside, s)
	switch options := optionsOf(s); {
	case len(options) > 0:
		for i, option := range options {
			w.separate(i, "|")
			w.text = option.Append(w.text)
		}
	case s.AnyOf != nil && !s.Source.Get("type").Exists():
		for i, alternative := range s.AnyOf {
			w.separate(i, "|")
			w.schema(alternative)
		}
	case kind == "array" && s.Alternatives()[0].Items != nil:
		w.write("[")
		w.schema(s.Alternatives()[0].Items)
		w.write("]")
	case kind == "object":
		w.object(s.Alternatives()[0])
	default:
		w.write(cmp.Or(s.Format, kind))
	}
	w.inside = w.inside[:len(w.inside)-1]
}

func (w *typeWriter) object(s *schema.Schema) {
	w.write("{")
	for i, p := range s.Properties {
		w.separate(i, ",")
		w.write(`"`, p.Name, `":`)
		w.schema(p.Schema)
		if !p.Required {
			w.write("?")
		}
	}
	w.write("}")
}

// optionsOf returns an enum as it was written, or else the resolved values apart from null.
func optionsOf(s *schema.Schema) []schema.Value {
	if written := s.Source.Get("enum"); written.Exists() {
		return written.Items
	}
	return slices.DeleteFunc(slices.Clone(s.Enum), func(v schema.Value) bool { return v.Kind == schema.Null })
}

// kindOf names the first type of a schema that is not null.
func kindOf(s *schema.Schema) string {
	for _, written := range s.Source.Get("type").Items {
		if written.Text != "null" {
			return written.Text
		}
	}
	if names := s.Types.Names(); len(names) > 0 && s.Types != schema.TypeAny {
		return names[0]
	}
	return "any"
}
