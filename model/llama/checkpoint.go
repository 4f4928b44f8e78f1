package llama

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/thimble/thimble/internal/safetensors"
	"github.com/thimble/thimble/kernels"
)

// Checkpoint is what a packed model is made from.
type Checkpoint struct {
	Config      []byte            // config.json
	Tokenizer   []byte            // tokenizer.json
	Weights     *safetensors.File // with tied embeddings
	Adapter     *safetensors.File // LoRA at scale 1, under PEFT's names
	Calibration *safetensors.File // the mean square of each matrix's inputs, as tuning/calibrate.py writes it
	Head        []byte            // the retrieval head, or nothing
}

// reader reads a checkpoint's tensors, and keeps its first error.
type reader struct {
	Checkpoint
	config
	merged []string // the adapter's tensors that were used
	err    error
}

func newReader(c Checkpoint) (*reader, error) {
	r := &reader{Checkpoint: c}
	if err := json.Unmarshal(c.Config, &r.config); err != nil {
		return nil, fmt.Errorf("config.json: %w", err)
	}
	r.ReadsContext = c.Adapter.Metadata["reads_context"] == "true"
	if weights, ok := c.Adapter.Metadata["confidence"]; ok {
		if err := json.Unmarshal([]byte(weights), &r.Confidence); err != nil {
			return nil, fmt.Errorf("the adapter's confidence weights: %w", err)
		}
	}
	return r, r.check()
}

func (r *reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

// read fills dst from a tensor of the given shape, starting at an element.
func (r *reader) read(dst []float32, file *safetensors.File, name string, first int, shape ...int) []float32 {
	t, err := file.Tensor(name)
	if err == nil && !slices.Equal(t.Shape, shape) {
		err = fmt.Errorf("tensor %s has the shape %v, not %v", name, t.Shape, shape)
	}
	if err == nil {
		err = t.ReadFloats(dst, first)
	}
	if square := kernels.Dot(dst, dst); err == nil && square-square != 0 {
		err = fmt.Errorf("tensor %s holds values that are not finite", name)
	}
	r.fail(err)
	return dst
}

func (r *reader) norm(name string) []float32 {
	return r.read(make([]float32, r.Width), r.Weights, "model."+name+".weight", 0, r.Width)
}

// rows returns a function that reads whole rows of a matrix, from a first on, with the adapter merged.
func (r *reader) rows(name string, rows, cols int) func(dst []float32, first int) {
	base := func(dst []float32, first int) {
		r.read(dst, r.Weights, "model."+name+".weight", first*cols, rows, cols)
	}
	nameA, nameB := "base_model.model.model."+name+".lora_A.weight", "base_model.model.model."+name+".lora_B.weight"
	t, err := r.Adapter.Tensor(nameA)
	if err != nil || len(t.Shape) != 2 || t.Shape[0] < 1 || t.Shape[0] > cols {
		return base // checkAdapter reports what was passed over
	}
	rank := t.Shape[0]
	a := r.read(make([]float32, rank*cols), r.Adapter, nameA, 0, rank, cols)
	b := r.read(make([]float32, rows*rank), r.Adapter, nameB, 0, rows, rank)
	r.merged = append(r.merged, nameA, nameB)
	update := make([]float32, cols)
	return func(dst []float32, first int) {
		base(dst, first)
		for i := range len(dst) / cols {
			kernels.Combine(update, b[(first+i)*rank:][:rank], a, rank, cols)
			kernels.Add(dst[i*cols:][:cols], update)
		}
	}
}

// checkAdapter fails unless the whole adapter was merged.
func (r *reader) checkAdapter() {
	left := slices.DeleteFunc(slices.Clone(r.Adapter.Names()), func(name string) bool { return slices.Contains(r.merged, name) })
	if len(left) > 0 {
		r.fail(fmt.Errorf("the adapter has %d tensors that fit no matrix of this model: %s", len(left), strings.Join(left[:min(3, len(left))], ", ")))
	} else if len(r.merged) == 0 {
		r.fail(errors.New("the adapter has no tensors"))
	}
}
