package tools

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/thimble/thimble/internal/schema"
)

// deriver writes the JSON Schema of what encoding/json reads into a Go type. Only recursive types go in $defs.
type deriver struct {
	root        reflect.Type
	open        map[reflect.Type]bool // being derived
	names       map[reflect.Type]string
	definitions schema.Value
}

func parametersOf(t reflect.Type) (schema.Value, error) {
	d := deriver{root: pointee(t), open: map[reflect.Type]bool{}, names: map[reflect.Type]string{}}
	parameters, err := d.derive(t, "")
	if err != nil {
		return parameters, err
	}
	if kind := d.root.Kind(); kind != reflect.Struct && kind != reflect.Map {
		return parameters, fmt.Errorf("the input must be a struct, not %s", t)
	}
	if d.definitions.Exists() {
		parameters = parameters.With("$defs", d.definitions)
	}
	return parameters, nil
}

// pointee strips pointers. A named pointer type can be its own element, so it gives up after a few.
func pointee(t reflect.Type) reflect.Type {
	for i := 0; i < 8 && t.Kind() == reflect.Pointer; i++ {
		t = t.Elem()
	}
	return t
}

func typed(name string) schema.Value { return schema.Value{}.With("type", schema.Text(name)) }

func objectOf(properties []schema.Member) schema.Value {
	return typed("object").With("properties", schema.Value{Kind: schema.Object, Members: properties})
}

func fieldError(path string, err error) error {
	if err == nil || path == "" {
		return err
	}
	return fmt.Errorf("field %q: %w", path, err)
}

// pointer returns the JSON pointer at which a type's schema is to be found, and so asks for it to be defined there.
func (d *deriver) pointer(t reflect.Type) string {
	if t == d.root {
		return "#"
	}
	if d.names[t] == "" {
		name, _, _ := strings.Cut(t.Name(), "[")
		if name == "" || d.definitions.Get(name).Exists() {
			name += "_" + strconv.Itoa(len(d.names))
		}
		d.names[t], d.definitions = name, d.definitions.With(name, schema.Value{})
	}
	return "#/$defs/" + url.PathEscape(d.names[t])
}

func (d *deriver) reference(t reflect.Type) schema.Value {
	return schema.Value{}.With("$ref", schema.Text(d.pointer(t)))
}

func (d *deriver) derive(t reflect.Type, path string) (schema.Value, error) {
	if t = pointee(t); d.open[t] || d.names[t] != "" {
		return d.reference(t), nil
	}
	d.open[t] = t.Name() != "" || t.Kind() == reflect.Struct
	defer delete(d.open, t)
	s, err := d.describe(t, path)
	if err != nil {
		return s, err
	}
	if method := reflect.New(t).MethodByName("EnumValues"); method.IsValid() {
		enum, err := listedValues(method)
		if err != nil {
			return s, fieldError(path, fmt.Errorf("%s.EnumValues: %w", t, err))
		}
		s = s.With("enum", enum)
	}
	if name := d.names[t]; name != "" {
		d.definitions = d.definitions.With(name, s)
		return d.reference(t), nil
	}
	return s, nil
}

func listedValues(method reflect.Value) (schema.Value, error) {
	if m := method.Type(); m.NumIn() != 0 || m.NumOut() != 1 || m.Out(0).Kind() != reflect.Slice {
		return schema.Value{}, errors.New("must take nothing and return a slice")
	}
	var values []any
	for _, value := range method.Call(nil)[0].Seq2() {
		values = append(values, value.Addr().Interface())
	}
	return enumOf(values)
}

// describe returns the schema that a type gives for itself, or else the one that its kind has.
func (d *deriver) describe(t reflect.Type, path string) (schema.Value, error) {
	switch v := reflect.New(t).Interface().(type) {
	case interface{ JSONSchema() json.RawMessage }:
		s, err := d.adopt(t, v.JSONSchema())
		return s, fieldError(path, err)
	case *time.Time:
		return typed("string").With("format", schema.Text("date-time")), nil
	case *json.Number:
		return typed("number"), nil
	case *big.Int:
		return typed("integer"), nil
	case *json.RawMessage, *any:
		return schema.Value{Kind: schema.Object}, nil
	case encoding.TextUnmarshaler:
		return typed("string"), nil
	}
	// A type with an UnmarshalJSON of its own is taken to read what its kind does, unless it has JSONSchema.
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Bool:
		return typed("boolean"), nil
	case t.Kind() == reflect.String:
		return typed("string"), nil
	case zero.CanInt() || zero.CanUint():
		return integerOf(t), nil
	case zero.CanFloat():
		return typed("number"), nil
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Array:
		return d.list(t, path)
	case t.Kind() == reflect.Map:
		return d.dictionary(t, path)
	case t.Kind() == reflect.Struct:
		return d.record(t, path)
	}
	return schema.Value{}, fieldError(path, fmt.Errorf("%s cannot be read from JSON", t))
}

// adopt reads a type's own schema, and points its references at where it will lie.
func (d *deriver) adopt(t reflect.Type, text []byte) (schema.Value, error) {
	s, err := schema.ParseJSON(text)
	if err == nil && s.Kind != schema.Object {
		err = errors.New("must return an object")
	}
	if err != nil {
		return s, fmt.Errorf("%s.JSONSchema: %w", t, err)
	}
	return schema.Rewrite(s, func(node schema.Value) schema.Value {
		if rest, ok := strings.CutPrefix(node.Get("$ref").Text, "#"); ok {
			return node.With("$ref", schema.Text(d.pointer(t)+rest))
		}
		return node
	}), nil
}

func integer(n int64) schema.Value { return schema.Word(strconv.FormatInt(n, 10)) }

// integerOf bounds the narrow types. The width of int depends on the CPU, which a schema must not.
func integerOf(t reflect.Type) schema.Value {
	s := typed("integer")
	switch t.Kind() {
	case reflect.Int8, reflect.Int16, reflect.Int32:
		return s.With("minimum", integer(-1<<(t.Bits()-1))).With("maximum", integer(1<<(t.Bits()-1)-1))
	case reflect.Uint8, reflect.Uint16, reflect.Uint32:
		return s.With("minimum", integer(0)).With("maximum", integer(1<<t.Bits()-1))
	case reflect.Uint, reflect.Uint64, reflect.Uintptr:
		return s.With("minimum", integer(0))
	}
	return s
}

func (d *deriver) list(t reflect.Type, path string) (schema.Value, error) {
	if t.Kind() == reflect.Slice && t.Elem() == reflect.TypeFor[byte]() {
		return typed("string").With("contentEncoding", schema.Text("base64")), nil
	}
	items, err := d.derive(t.Elem(), path+"[]")
	s := typed("array").With("items", items)
	if t.Kind() == reflect.Array {
		s = s.With("minItems", integer(int64(t.Len()))).With("maxItems", integer(int64(t.Len())))
	}
	return s, err
}

func (d *deriver) dictionary(t reflect.Type, path string) (schema.Value, error) {
	values, err := d.derive(t.Elem(), path+".*")
	if err != nil {
		return values, err
	}
	keys, err := d.derive(t.Key(), path)
	if err != nil {
		return keys, err
	}
	s := typed("object").With("additionalProperties", values)
	switch kind := keys.Get("type").Text; {
	case kind == "integer":
		return s.With("propertyNames", quoted(keys)), nil
	case kind != "string":
		return s, fieldError(path, fmt.Errorf("%s cannot be a key in JSON", t.Key()))
	case len(keys.Members) > 1:
		return s.With("propertyNames", keys), nil
	}
	return s, nil
}

// quoted returns the schema of a scalar written inside a string: a map's key, or a field with the option "string".
func quoted(s schema.Value) schema.Value {
	pattern := map[string]string{
		"integer": `^-?(0|[1-9]\d*)$`, "number": `^-?(0|[1-9]\d*)(\.\d+)?$`, "boolean": `^(true|false)$`, "string": `^".*"$`,
	}[s.Get("type").Text]
	if pattern == "" {
		return s
	}
	enum := s.Get("enum")
	if !enum.Exists() {
		return typed("string").With("pattern", schema.Text(pattern))
	}
	texts := schema.Value{Kind: schema.Array}
	for _, v := range enum.Items {
		texts.Items = append(texts.Items, schema.Text(v.String()))
	}
	return typed("string").With("enum", texts)
}

func (d *deriver) record(t reflect.Type, path string) (schema.Value, error) {
	fields, err := fieldsOf(t)
	if err != nil {
		return schema.Value{}, fieldError(path, err)
	}
	var properties []schema.Member
	required := schema.Value{Kind: schema.Array}
	for _, f := range fields {
		at := schema.JoinKey(path, f.key)
		s, err := d.derive(f.Type, at)
		if err != nil {
			return s, err
		}
		if f.quoted {
			s = quoted(s)
		}
		if s, err = applyTags(s, f.Tag); err != nil {
			return s, fieldError(at, err)
		}
		properties = append(properties, schema.Member{Key: f.key, Value: s})
		if !f.optional && !s.Get("default").Exists() {
			required.Items = append(required.Items, schema.Text(f.key))
		}
	}
	if required.Items == nil {
		return objectOf(properties), nil
	}
	return objectOf(properties).With("required", required), nil
}
