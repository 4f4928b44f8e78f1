package convert

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/x448/float16"
	"gorgonia.org/tensor"

	"github.com/thimble/thimble/internal/safetensors"
	"github.com/thimble/thimble/model/cact"
)

const adapterPrefix = "lora/"

// adapter is a LoRA adapter: a matrix of shape [layers, inputs, outputs] gains scale * A @ B in each layer.
type adapter struct {
	factors     map[string][2]*array // A and B, by the matrix's path
	scale       float32
	trainedBits string // the widths that it was trained through, if any
}

// adapt reads an adapter, all of which must fit the checkpoint.
func (c *checkpoint) adapt(data []byte) error {
	file, err := readArchive(data)
	if err != nil {
		return err
	}
	a := &adapter{factors: make(map[string][2]*array), scale: float32(math.NaN())}
	var bits float64
	if err := errors.Join(file.field("scale", &a.scale), file.field("qat_bits", &bits), file.field("qat_bits_map", &a.trainedBits)); err != nil {
		return err
	}
	if !file.has(adapterPrefix) || math.IsNaN(float64(a.scale)) {
		return errors.New("it is not a Needle LoRA adapter: it lacks lora arrays or a scale")
	}
	if a.trainedBits == "" && bits != 0 {
		a.trainedBits = strconv.FormatFloat(bits, 'g', -1, 64)
	}
	for _, name := range slices.Sorted(maps.Keys(file.arrays)) {
		pair := name[:max(strings.LastIndex(name, "/"), 0)]
		path := strings.TrimPrefix(pair, adapterPrefix)
		target := c.arrays[path]
		if target == nil || len(target.shape) != 3 || !strings.HasPrefix(path, blockPrefix) || !strings.HasSuffix(path, "/kernel") {
			return fmt.Errorf("%s is not for a layer's matrix in this checkpoint", name)
		}
		layers, rank := target.shape[0], max(file.axis(pair+"/A", 0), 1)
		left, errLeft := file.array(pair+"/A", layers, target.shape[1], rank)
		right, errRight := file.array(pair+"/B", layers, rank, target.shape[2])
		if err := errors.Join(errLeft, errRight); err != nil {
			return err
		}
		a.factors[path] = [2]*array{left, right}
	}
	if c.config.Generation == 3 { // tuning leaves this head behind, so Needle 3's exporter drops it
		c.config.ProbeHeads = slices.DeleteFunc(c.config.ProbeHeads, func(h cact.ProbeHead) bool { return h.Name == cact.ConfidenceHead })
	}
	c.adapter = a
	return nil
}

// merge adds the adapter to one layer's weights, rounding to the checkpoint's type at each step as Needle does.
func (a *adapter) merge(weights []float32, dtype, path string, layer int) error {
	factors, ok := a.factors[path]
	if !ok {
		return nil
	}
	var matrices [2]*tensor.Dense
	for i, factor := range factors {
		values, err := factor.part(layer, factor.shape[0])
		if err != nil {
			return err
		}
		matrices[i] = tensor.New(tensor.WithShape(factor.shape[1:]...), tensor.WithBacking(values))
	}
	product, err := matrices[0].MatMul(matrices[1])
	if err != nil {
		return fmt.Errorf("merge %s: %w", path, err)
	}
	for i, change := range product.Float32s() {
		weights[i] = round(weights[i]+round(a.scale*change, dtype), dtype)
	}
	return nil
}

func round(value float32, dtype string) float32 {
	switch {
	case dtype == safetensors.F16:
		return float16.Fromfloat32(value).Float32()
	case dtype == safetensors.BF16 && !math.IsNaN(float64(value)):
		bits := math.Float32bits(value)
		return math.Float32frombits((bits + 0x7FFF + bits>>16&1) &^ 0xFFFF) // to nearest, ties to even
	}
	return value
}
