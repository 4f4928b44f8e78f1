package convert

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nlpodyssey/gopickle/types"

	"github.com/thimble/thimble/internal/safetensors"
)

var errBadArray = errors.New("a NumPy array's shape, type and bytes do not agree")

// function is what a pickle calls in place of a NumPy function.
type function func(args ...any) (any, error)

func (f function) Call(args ...any) (any, error) { return f(args...) }

func findClass(module, name string) (any, error) {
	class := fmt.Sprintf("%.100s.%.100s", module, name)
	switch strings.Replace(class, "numpy.core.", "numpy._core.", 1) {
	case "numpy.dtype":
		return function(newDType), nil
	case "numpy._core.multiarray._reconstruct":
		return function(func(...any) (any, error) { return new(ndarray), nil }), nil
	case "numpy._core.multiarray.scalar":
		return function(scalar), nil
	case "numpy._core.numeric._frombuffer":
		return function(fromBuffer), nil
	}
	return &object{class: class}, nil
}

// object stands for any other class, and for what calling it would give. It keeps its state and does nothing.
type object struct {
	class string
	state any
}

func (o *object) Call(...any) (any, error)  { return &object{class: o.class}, nil }
func (o *object) PyNew(...any) (any, error) { return o.Call() }

func (o *object) PySetState(state any) error {
	o.state = state
	return nil
}

// dtype has the name that safetensors gives a type, or none for a type that weights do not have.
type dtype struct{ name string }

func newDType(args ...any) (any, error) {
	if len(args) == 0 {
		return nil, errBadArray
	}
	code, _ := args[0].(string)
	if class, ok := args[0].(*object); ok {
		code = class.class
	}
	names := map[string]string{"f2": safetensors.F16, "f4": safetensors.F32, "ml_dtypes.bfloat16": safetensors.BF16}
	return &dtype{names[code]}, nil
}

// PySetState takes (version, byte order, ...).
func (d *dtype) PySetState(state any) error {
	if fields, ok := state.(*types.Tuple); !ok || fields.Len() < 2 || fields.Get(1) == ">" {
		d.name = ""
	}
	return nil
}

// ndarray is a NumPy array. Its floats are nil if its elements are of another type.
type ndarray struct{ floats *array }

// PySetState takes (version, shape, dtype, whether in Fortran order, bytes).
func (n *ndarray) PySetState(state any) error {
	fields, ok := state.(*types.Tuple)
	if !ok || fields.Len() != 5 {
		return errBadArray
	}
	return n.set(fields.Get(1), fields.Get(2), fields.Get(4), fields.Get(3) == true)
}

// fromBuffer takes (bytes, dtype, shape, order), as protocol 5 writes an array.
func fromBuffer(args ...any) (any, error) {
	if len(args) < 4 || args[3] != "C" && args[3] != "F" {
		return new(ndarray), nil
	}
	n := new(ndarray)
	return n, n.set(args[2], args[1], args[0], args[3] == "F")
}

// scalar takes (dtype, bytes).
func scalar(args ...any) (any, error) {
	if len(args) != 2 {
		return nil, errBadArray
	}
	n := new(ndarray)
	return n, n.set(&types.Tuple{}, args[0], args[1], false)
}

func (n *ndarray) set(shapeValue, typeValue, content any, fortran bool) error {
	elementType, _ := typeValue.(*dtype)
	if elementType == nil || elementType.name == "" {
		return nil
	}
	var raw []byte
	if bytes, ok := content.(*payload); ok {
		raw = *bytes
	}
	lengths, ok := shapeValue.(*types.Tuple)
	if !ok || lengths.Len() > maxNesting {
		return errBadArray
	}
	name, shape, count := elementType.name, []int{}, 1
	for _, value := range *lengths {
		length, ok := value.(int)
		if !ok || length < 0 || length > 0 && count > max(len(raw), 1)/length {
			return errBadArray
		}
		shape, count = append(shape, length), count*length
	}
	size := safetensors.FloatSize(name)
	if len(raw)%size != 0 || count != len(raw)/size {
		return errBadArray
	}
	n.floats = &array{shape, name, func(dst []float32, first int) error {
		if !fortran {
			safetensors.DecodeFloats(dst, raw[first*size:][:len(dst)*size], name)
			return nil
		}
		for i := range dst {
			safetensors.DecodeFloats(dst[i:], raw[columnMajor(first+i, shape)*size:][:size], name)
		}
		return nil
	}}
	return nil
}

// columnMajor returns where Fortran order keeps the element with a row-major index.
func columnMajor(index int, shape []int) (at int) {
	for _, length := range slices.Backward(shape) {
		at, index = at*length+index%length, index/length
	}
	return at
}
