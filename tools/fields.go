package tools

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"
)

// field is a struct field that encoding/json reads.
type field struct {
	reflect.StructField
	key      string
	depth    int // of embedding
	tagged   bool
	optional bool
	quoted   bool
}

// fieldsOf lists a struct's fields in order, with those of embedded structs in their place. As in encoding/json, the
// least embedded field with a key hides the others, and a tagged one wins a tie. A tie that remains is an error, where
// encoding/json would drop both fields.
func fieldsOf(t reflect.Type) ([]field, error) {
	all, err := collectFields(t, nil, false)
	if err != nil {
		return nil, err
	}
	var visible []field
	for i, f := range all {
		hides := func(g field) bool {
			return g.key == f.key && (g.depth < f.depth || g.depth == f.depth && g.tagged && !f.tagged)
		}
		if slices.ContainsFunc(all, hides) {
			continue
		}
		for _, g := range all[i+1:] {
			if g.key == f.key && g.depth == f.depth && g.tagged == f.tagged {
				return nil, fmt.Errorf("duplicate name %q, of the fields %s and %s", f.key, f.Name, g.Name)
			}
		}
		visible = append(visible, f)
	}
	return visible, nil
}

func collectFields(t reflect.Type, within []reflect.Type, optional bool) ([]field, error) {
	if slices.Contains(within, t) {
		return nil, nil
	}
	var fields []field
	for i := range t.NumField() {
		f := t.Field(i)
		isPointer, isStruct := f.Type.Kind() == reflect.Pointer, pointee(f.Type).Kind() == reflect.Struct
		if f.Tag.Get("json") == "-" || !f.IsExported() && (!f.Anonymous || !isStruct) {
			continue
		}
		if !f.IsExported() && isPointer {
			return nil, fmt.Errorf("encoding/json cannot set the embedded pointer to the unexported %s", f.Type.Elem())
		}
		options := strings.Split(f.Tag.Get("json"), ",")
		key, options := options[0], options[1:]
		if strings.ContainsFunc(key, invalidInKey) {
			return nil, fmt.Errorf("encoding/json does not accept the name %q, of the field %s", key, f.Name)
		}
		if f.Anonymous && isStruct && key == "" {
			embedded, err := collectFields(pointee(f.Type), append(within, t), optional || isPointer)
			if err != nil {
				return nil, err
			}
			fields = append(fields, embedded...)
			continue
		}
		fields = append(fields, field{
			StructField: f, key: cmp.Or(key, f.Name), depth: len(within), tagged: key != "",
			optional: optional || isPointer || slices.Contains(options, "omitempty") || slices.Contains(options, "omitzero"),
			quoted:   !isStruct && pointee(f.Type).Kind() != reflect.Slice && slices.Contains(options, "string"),
		})
	}
	return fields, nil
}

func invalidInKey(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("!#$%&()*+-./:;<=>?@[]^_{|}~ ", r)
}
