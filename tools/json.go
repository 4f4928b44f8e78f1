package tools

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/thimble/thimble/internal/schema"
)

const maxFileSize = 32 << 20

func parse(data []byte) (schema.Value, error) {
	if len(data) > maxFileSize {
		return schema.Value{}, fmt.Errorf("the JSON is larger than %d MB", maxFileSize>>20)
	}
	return schema.ParseFile(data)
}

// Raw makes a tool from a JSON Schema of its arguments, for tools that are known only at run time.
// Empty parameters mean no arguments. The handler may be nil.
func Raw(name, description string, parameters []byte, handler Handler, options ...Option) (*Tool, error) {
	var document schema.Value
	if len(parameters) > 0 {
		var err error
		if document, err = parse(parameters); err != nil {
			return nil, toolError(name, err)
		}
	}
	return fromValue(bare(name, description, document), append([]Option{WithHandler(handler)}, options...))
}

// FromJSON reads one tool: a bare object with name, description and parameters, OpenAI's wrapper around one, or MCP's
// or Anthropic's form. It also reads the keys triggers and threshold, MCP's readOnlyHint, and type names such as int
// and List[str]. The text is UTF-8, or UTF-8 or UTF-16 after a byte order mark.
func FromJSON(data []byte, options ...Option) (*Tool, error) {
	document, err := parse(data)
	if err != nil {
		return nil, err
	}
	return fromValue(document, options)
}

// ParseList reads a list of tools, a single tool, or an object with the list under "tools". Each is as for [FromJSON].
func ParseList(data []byte) ([]*Tool, error) {
	document, err := parse(data)
	if err != nil {
		return nil, err
	}
	if list := document.Get("tools"); list.Kind == schema.Array {
		document = list
	}
	entries := document.Items
	if document.Kind != schema.Array {
		entries = []schema.Value{document}
	}
	if len(entries) > MaxTools {
		return nil, errTooMany()
	}
	set := make([]*Tool, len(entries))
	for i, entry := range entries {
		if set[i], err = fromValue(entry, nil); err != nil {
			if len(entries) > 1 {
				err = fmt.Errorf("entry %d: %w", i+1, err)
			}
			return nil, err
		}
	}
	if err := CheckSet(set); err != nil {
		return nil, err
	}
	return set, nil
}

// ReadFile is [ParseList] on a file.
func ReadFile(path string) ([]*Tool, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if err != nil {
		return nil, err
	}
	set, err := ParseList(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return set, nil
}

func fromValue(entry schema.Value, options []Option) (*Tool, error) {
	if entry.Kind != schema.Object {
		return nil, errors.New("a tool must be a JSON object")
	}
	if inner := entry.Get("function"); inner.Kind == schema.Object {
		for _, key := range [...]string{"triggers", "threshold"} {
			if entry.Get(key).Exists() && !inner.Get(key).Exists() {
				inner = inner.With(key, entry.Get(key))
			}
		}
		entry = inner
	}
	name := entry.Get("name")
	if name.Kind != schema.String {
		return nil, errors.New(`a tool needs a "name" that is a string`)
	}
	declaration, err := declarationOf(entry)
	if err != nil {
		return nil, toolError(name.Text, err)
	}
	own, err := optionsOf(entry)
	if err != nil {
		return nil, toolError(name.Text, err)
	}
	return new(Tool).finish(declaration, true, append(own, options...))
}

// declarationOf returns what a model may be shown of a tool, in the order in which it was written.
func declarationOf(entry schema.Value) (schema.Value, error) {
	declaration := schema.Value{Kind: schema.Object}
	hasParameters, stranger := false, ""
	for _, m := range entry.Members {
		switch m.Key {
		case "triggers", "threshold", "type", "title", "annotations", "outputSchema", "icons", "execution", "_meta", "cache_control":
			continue
		case "parameters", "inputSchema", "input_schema":
			if hasParameters {
				return declaration, fmt.Errorf("%q repeats the parameters", m.Key)
			}
			hasParameters, m = true, schema.Member{Key: "parameters", Value: schema.Rewrite(m.Value, standardType)}
		case "description":
			if m.Value.Kind != schema.String && m.Value.Kind != schema.Null {
				return declaration, errors.New("the description must be a string")
			}
		default:
			if (m.Value.Kind == schema.Object || m.Value.Kind == schema.Array) && !strings.HasPrefix(m.Key, "x-") {
				stranger = m.Key
			}
		}
		if m.Value.Kind != schema.Null {
			declaration.Members = append(declaration.Members, m)
		}
	}
	if stranger != "" && !hasParameters { // a misspelling must not make a tool without arguments
		return declaration, fmt.Errorf(`unknown key %q: the schema of the arguments goes under "parameters"`, stranger)
	}
	return declaration, nil
}

func optionsOf(entry schema.Value) (options []Option, _ error) {
	if entry.Get("annotations").Get("readOnlyHint").IsTrue() {
		options = append(options, ReadOnly())
	}
	if threshold := entry.Get("threshold"); threshold.Exists() && threshold.Kind != schema.Null {
		confidence, err := strconv.ParseFloat(threshold.String(), 64)
		if err != nil {
			return nil, errors.New("the threshold must be a number between 0 and 1")
		}
		options = append(options, WithThreshold(confidence))
	}
	if triggers := entry.Get("triggers"); triggers.Exists() && triggers.Kind != schema.Null {
		if triggers.Kind != schema.Array || slices.ContainsFunc(triggers.Items, func(v schema.Value) bool { return v.Kind != schema.String }) {
			return nil, errors.New("the triggers must be a list of strings")
		}
		var patterns []string
		for _, pattern := range triggers.Items {
			patterns = append(patterns, pattern.Text)
		}
		options = append(options, WithTriggers(patterns...))
	}
	return options, nil
}
