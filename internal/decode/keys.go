package decode

import (
	"slices"
	"strings"

	"github.com/thimble/thimble/internal/grammar"
	"github.com/thimble/thimble/internal/schema"
)

// keysLeft returns the properties that the key being written is likely to be one of. Models write keys in declared order, so
// they are those after the last that was used. If the key has begun, they are all but those that it is known to repeat.
func (c *Calls) keysLeft(at grammar.Position) []schema.Property {
	begun, choices := string(c.matcher.Text()[at.Start+1:]), c.matcher.Choices(nil)
	properties := c.enclosing(at).Properties
	isUsed := func(p schema.Property) bool {
		after, ok := strings.CutPrefix(p.Name, begun)
		return ok && !slices.Contains(choices, after+`"`)
	}
	for i, p := range slices.Backward(properties) {
		if begun == "" && isUsed(p) {
			return properties[i+1:]
		}
	}
	return slices.DeleteFunc(slices.Clone(properties), isUsed)
}

// enclosing returns the schema of the object whose key is being written, or an empty one.
func (c *Calls) enclosing(at grammar.Position) *schema.Schema {
	s := c.job.Tools[at.Tool].Parameters
	for step := range strings.FieldsFuncSeq(c.matcher.Path(), func(r rune) bool { return r == '.' || r == '[' }) {
		if s = s.Alternatives()[0]; strings.HasSuffix(step, "]") {
			s = s.Items
		} else {
			s = s.Member(step)
		}
		if s == nil {
			return new(schema.Schema)
		}
	}
	return s.Alternatives()[0]
}
