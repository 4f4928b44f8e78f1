// Package convert makes .cact files from Needle checkpoints, and from random numbers.
package convert

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/thimble/thimble/internal/store"
	"github.com/thimble/thimble/model/cact"
	"github.com/thimble/thimble/tokenizer"
)

// Options say how to build a model. The zero value of each keeps what Needle's own exporter does.
type Options struct {
	// Tokenizer is the path of a SentencePiece .model, or of a .cact to take the tokenizer from.
	// A checkpoint has none of its own.
	Tokenizer string
	// Adapter is the path of a LoRA adapter to merge.
	Adapter string
	// Bits is a width (1, ternary, 2, 3 or 4), or widths by the start of a name: "embedding=4,mhc=4,default=2".
	Bits string
	// Depth is the number of layers of Needle 3 to keep.
	Depth int
}

// File converts a Needle 2 or Needle 3 checkpoint, a pickle or safetensors, and returns the .cact file.
// It runs no code from a pickle. Given a .cact file, it only cuts that to Options.Depth.
func File(path string, options Options) ([]byte, error) {
	input, err := store.Map(path)
	if err != nil {
		return nil, err
	}
	defer input.Close()
	read := fromCheckpoint
	if cact.Generation(input.Bytes()) != 0 {
		read = fromModel
	}
	model, err := read(input.Bytes(), options)
	if err != nil {
		return nil, fmt.Errorf("convert %s: %w", path, err)
	}
	return marshal(model)
}

func fromModel(data []byte, options Options) (*cact.File, error) {
	if options.Depth == 0 || options != (Options{Depth: options.Depth}) {
		return nil, errors.New("it is a .cact file already, of which only the depth can be changed")
	}
	model, err := cact.Parse(data)
	if err != nil {
		return nil, err
	}
	return model.Rung(options.Depth)
}

func fromCheckpoint(data []byte, options Options) (*cact.File, error) {
	c, err := readCheckpoint(data)
	if err != nil {
		return nil, err
	}
	layers, err := c.ladder(options.Depth)
	if err != nil {
		return nil, err
	}
	if options.Tokenizer == "" {
		return nil, fmt.Errorf("a checkpoint has no tokenizer: give its SentencePiece .model, or needle%d.cact", c.config.Generation)
	}
	vocabulary, err := readTokenizer(options.Tokenizer, &c.config)
	if err != nil {
		return nil, err
	}
	if options.Adapter != "" {
		file, err := store.Map(options.Adapter)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		if err := c.adapt(file.Bytes()); err != nil {
			return nil, fmt.Errorf("adapter %s: %w", options.Adapter, err)
		}
	}
	widths, err := c.widths(options.Bits)
	if err != nil {
		return nil, err
	}
	model, err := build(c.config, vocabulary, widths, c.values)
	if err != nil {
		return nil, err
	}
	model = model.Keep(layers)
	budget := windowBudget(&model.Config)
	model.Config.KVWindow = min(budget, cmp.Or(model.Config.KVWindow, budget))
	return model, nil
}

// ladder returns the layers to keep. A checkpoint that was itself cut carries the order of its parent's ladder.
func (c *checkpoint) ladder(depth int) ([]int, error) {
	layers, err := c.config.Ladder(depth)
	order := c.settings.LadderOrder
	if err != nil || len(order) == 0 {
		return layers, err
	}
	if all, _ := c.config.Ladder(0); !slices.Equal(slices.Sorted(slices.Values(order)), all) {
		return nil, fmt.Errorf("its ladder_order %v does not list each layer once", order)
	}
	return slices.Sorted(slices.Values(order[:len(layers)])), nil
}

func build(config cact.Config, vocabulary []byte, widths widths, values func(cact.Slot) ([]float32, error)) (*cact.File, error) {
	return cact.Build(config, vocabulary, func(slot cact.Slot) ([]float32, cact.Width, error) {
		content, err := values(slot)
		return content, widths.of(slot.Name), err
	})
}

// marshal returns a model's bytes, having checked that they load.
func marshal(model *cact.File) ([]byte, error) {
	var out bytes.Buffer
	if err := model.Write(&out); err != nil {
		return nil, err
	}
	if _, err := cact.Parse(out.Bytes()); err != nil {
		return nil, err
	}
	if _, err := tokenizer.LoadSentencePiece(model.Tokenizer); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}
