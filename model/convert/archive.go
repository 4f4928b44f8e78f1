package convert

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/thimble/thimble/internal/safetensors"
)

// archive is a checkpoint or an adapter, whichever format it came in.
type archive struct {
	fields map[string]string // JSON
	arrays map[string]*array // by path, such as "stack/final_norm/scale"
}

// array is a row-major tensor that is read on demand.
type array struct {
	shape []int
	dtype string
	read  func(dst []float32, first int) error
}

func readArchive(data []byte) (*archive, error) {
	switch {
	case len(data) > 8 && data[8] == '{' && data[7] == 0 && data[4] == 0:
		return readSafetensors(data)
	case len(data) > 0 && data[0] == opProtocol:
		return readPickle(data)
	}
	return nil, fmt.Errorf("it is neither safetensors nor a pickle: it starts with %q", data[:min(len(data), 16)])
}

func readSafetensors(data []byte) (*archive, error) {
	file, err := safetensors.Open(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	a := &archive{file.Metadata, make(map[string]*array)}
	for _, name := range file.Names() {
		tensor, err := file.Tensor(name)
		if err != nil {
			return nil, err
		}
		if safetensors.FloatSize(tensor.DType) != 0 {
			a.arrays[name] = &array{tensor.Shape, tensor.DType, tensor.ReadFloats}
		}
	}
	return a, nil
}

// field decodes a field into dst, which keeps its value if the field is absent.
func (a *archive) field(name string, dst any) error {
	if a.fields[name] == "" {
		return nil
	}
	if err := json.Unmarshal([]byte(a.fields[name]), dst); err != nil {
		return fmt.Errorf("its %s: %w", name, err)
	}
	return nil
}

var errNoArray = errors.New("it has no float16, bfloat16 or float32 array")

// array returns the array at path, which must have the given shape.
func (a *archive) array(path string, shape ...int) (*array, error) {
	found := a.arrays[path]
	if found == nil {
		return nil, fmt.Errorf("%w %s", errNoArray, path)
	}
	if !slices.Equal(found.shape, shape) {
		return nil, fmt.Errorf("%s has the shape %v, where the model's configuration needs %v", path, found.shape, shape)
	}
	return found, nil
}

// axis returns the length of an array's axis, counted from the last, or 0 if there is none.
func (a *archive) axis(path string, fromLast int) int {
	if found := a.arrays[path]; found != nil && fromLast < len(found.shape) {
		return found.shape[len(found.shape)-1-fromLast]
	}
	return 0
}

// part reads one of the equal parts that an array is cut into.
func (a *array) part(index, parts int) ([]float32, error) {
	values := make([]float32, elements(a.shape)/parts)
	return values, a.read(values, index*len(values))
}

func elements(shape []int) int {
	count := 1
	for _, n := range shape {
		count *= n
	}
	return count
}
