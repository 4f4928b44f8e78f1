package tools

import (
	"slices"
	"strings"

	"github.com/thimble/thimble/internal/schema"
)

// standardType rewrites a subschema's type from the names that Needle also accepts, such as int and List[str].
func standardType(node schema.Value) schema.Value {
	written := node.Get("type")
	if written.Kind == schema.Array {
		written.Items = slices.Clone(written.Items)
		for i, name := range written.Items {
			if name.Kind == schema.String {
				written.Items[i].Text = standardName(name.Text)
			}
		}
		return node.With("type", written)
	}
	if written.Kind != schema.String || len(written.Text) > maxNameLength {
		return node
	}
	outer, inner, generic := strings.Cut(written.Text, "[")
	switch name := standardName(outer); {
	case name == written.Text:
		return node
	case !generic || name == "object":
		return node.With("type", schema.Text(name))
	case name != "array":
		return node // Compile refuses it by name
	case !node.Get("items").Exists():
		node = node.With("items", standardType(typed(strings.TrimSuffix(inner, "]"))))
	}
	return node.With("type", schema.Text("array"))
}

func standardName(name string) string {
	switch lower := strings.ToLower(name); lower {
	case "string", "str", "any":
		return "string"
	case "integer", "int", "long":
		return "integer"
	case "number", "float", "double":
		return "number"
	case "boolean", "bool":
		return "boolean"
	case "array", "list", "tuple":
		return "array"
	case "object", "dict":
		return "object"
	case "null":
		return lower
	}
	return name
}
