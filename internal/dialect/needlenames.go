package dialect

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/thimble/thimble/internal/schema"
	"github.com/thimble/thimble/tools"
)

// Spell puts names in snake case. Tools that then collide are numbered in the order of their own names.
func (d *needle) Spell(set []*tools.Tool) ([]*Tool, error) {
	spelled := make([]*Tool, len(set))
	sharing := make(map[string][]*Tool, len(set))
	for i, source := range set {
		spelled[i] = &Tool{Source: source, Name: snakeCase(source.Name()), spell: spellForNeedle}
		sharing[spelled[i].Name] = append(sharing[spelled[i].Name], spelled[i])
	}
	for _, group := range sharing {
		if len(group) > 1 {
			slices.SortFunc(group, func(a, b *Tool) int { return strings.Compare(a.Source.Name(), b.Source.Name()) })
			for i, tool := range group {
				tool.Name += "__" + strconv.Itoa(i+1)
			}
		}
	}
	room := d.info.Context - d.Traits().Budget
	for _, tool := range spelled {
		// A token has at least one byte, so a small tool need not be spelled yet.
		size := len(tool.Name) + len(tool.Source.Description()) + len(tool.Source.Parameters())
		if size > room/2 && len(d.vocabulary.Encode(nil, tool.Text())) > room {
			return nil, tooLong(tool.Source, d.info.Family, room)
		}
	}
	return spelled, nil
}

func spellForNeedle(t *Tool) {
	declaration := schema.DeclarationOf(t.Source).With("name", schema.Text(t.Name))
	parameters := schema.Of(t.Source)
	if document, toModel, toSource := snakeKeys(declaration.Get("parameters")); len(toModel) > 0 {
		// A reference through a renamed key no longer resolves. Such a tool keeps its keys.
		if compiled, err := schema.Compile(document); err == nil {
			declaration, parameters = declaration.With("parameters", document), compiled
			t.toModel, t.toSource = toModel, toSource
		}
	}
	t.text = declaration.String()
	t.compile(parameters)
}

// snakeKeys returns a schema with its keys in snake case, and the keys that changed, each way.
// Of keys that collide, the first keeps the plain name.
func snakeKeys(document schema.Value) (renamed schema.Value, toModel, toSource map[string]string) {
	toModel, toSource = map[string]string{}, map[string]string{}
	spelled, uses := map[string]string{}, map[string]int{}
	spell := func(key string) string {
		if name, ok := spelled[key]; ok {
			return name
		}
		name := snakeCase(key)
		if uses[name]++; uses[name] > 1 {
			name += "__" + strconv.Itoa(uses[name])
		}
		if spelled[key] = name; name != key {
			toModel[key], toSource[name] = name, key
		}
		return name
	}
	renamed = schema.Rewrite(document, func(s schema.Value) schema.Value {
		if properties := s.Get("properties"); properties.Kind == schema.Object {
			properties.Members = slices.Clone(properties.Members)
			for i, member := range properties.Members {
				properties.Members[i].Key = spell(member.Key)
			}
			s = s.With("properties", properties)
		}
		if required := s.Get("required"); required.Kind == schema.Array {
			required.Items = slices.Clone(required.Items)
			for i, key := range required.Items {
				required.Items[i] = schema.Text(spell(key.Text))
			}
			s = s.With("required", required)
		}
		return s
	})
	return renamed, toModel, toSource
}

// rename returns v with the keys that s declares replaced through names. The keys of a map stay as they are.
func rename(v schema.Value, s *schema.Schema, names map[string]string) schema.Value {
	if len(names) == 0 || s == nil {
		return v
	}
	s = s.Select(v)
	v.Items, v.Members = slices.Clone(v.Items), slices.Clone(v.Members)
	for i, item := range v.Items {
		v.Items[i] = rename(item, s.Item(i), names)
	}
	for i, member := range v.Members {
		v.Members[i].Value = rename(member.Value, s.Member(member.Key), names)
		if name, ok := names[member.Key]; ok && s.Property(member.Key) != nil {
			v.Members[i].Key = name
		}
	}
	return v
}

// renamePath renames the keys in a path such as guests[0].first_name.
func renamePath(path string, names map[string]string) string {
	steps := strings.Split(path, ".")
	for i, step := range steps {
		key, _, _ := strings.Cut(step, "[")
		steps[i] = cmp.Or(names[key], key) + step[len(key):]
	}
	return strings.Join(steps, ".")
}

// snakeCase breaks a name at changes of case and at what is neither letter nor digit.
// A name outside ASCII, or with nothing to keep, stays as it is.
func snakeCase(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII }) {
		return name
	}
	var words []string
	for run := range strings.FieldsFuncSeq(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		start := 0
		upper := func(i int) bool { return unicode.IsUpper(rune(run[i])) }
		for i := 1; i < len(run); i++ {
			if upper(i) && (!upper(i-1) || i+1 < len(run) && unicode.IsLower(rune(run[i+1]))) {
				words, start = append(words, run[start:i]), i
			}
		}
		words = append(words, run[start:])
	}
	if len(words) == 0 {
		return name
	}
	return strings.ToLower(strings.Join(words, "_"))
}
