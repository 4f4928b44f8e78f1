// Package llama runs and packs SmolLM2, a Llama-style transformer.
package llama

import (
	"errors"
	"fmt"

	"github.com/thimble/thimble/internal/packfile"
	"github.com/thimble/thimble/kernels"
	"github.com/thimble/thimble/model"
	"github.com/thimble/thimble/tokenizer"
)

// group is how many columns share a rotation and a scale.
const group = 64

// config is the geometry, under the names of Hugging Face's config.json.
type config struct {
	Vocab   int     `json:"vocab_size"`
	Width   int     `json:"hidden_size"`
	Inner   int     `json:"intermediate_size"`
	Layers  int     `json:"num_hidden_layers"`
	Heads   int     `json:"num_attention_heads"`
	KVHeads int     `json:"num_key_value_heads"`
	Context int     `json:"max_position_embeddings"`
	Theta   float32 `json:"rope_theta"`
	Epsilon float32 `json:"rms_norm_eps"`

	// From the adapter's metadata.
	ReadsContext bool      `json:"reads_context,omitempty"`
	Confidence   []float64 `json:"confidence,omitempty"`
}

func (c *config) headSize() int { return c.Width / c.Heads }
func (c *config) kvWidth() int  { return c.KVHeads * c.headSize() }

func (c *config) check() error {
	for _, size := range []int{c.Vocab, c.Width, c.Inner, c.Layers, c.Heads, c.KVHeads, c.Context} {
		if size < 1 || size > 1<<18 {
			return fmt.Errorf("the geometry has a size of %d", size)
		}
	}
	head := c.headSize()
	if c.Width%group != 0 || c.Inner%group != 0 || c.Width%c.Heads != 0 || c.Heads%c.KVHeads != 0 ||
		head < 8 || head > kernels.MaxHead || head&(head-1) != 0 {
		return errors.New("the geometry's widths and heads do not fit each other")
	}
	return nil
}

// layer is one block. The columns of each matrix were scaled to even out their inputs before rounding,
// and whatever makes those inputs (a norm, mixScale, the rows of up) undoes that.
type layer struct {
	attentionNorm []float32         // [width]
	qkv           []*kernels.Matrix // [width, width], and twice [kvWidth, width]
	mixScale      []float32         // [width]
	out           []*kernels.Matrix // [width, width]
	mlpNorm       []float32         // [width]
	gateUp        []*kernels.Matrix // twice [inner, width]
	down          []*kernels.Matrix // [width, inner]
}

// Model is a packed SmolLM2.
type Model struct {
	model.Base
	config

	// A token's embedding is its row times embeddingScale, plus embeddingMean. The logits leave the mean out,
	// which shifts them all alike.
	embedding      []*kernels.Matrix // [vocab, width]
	embeddingScale []float32         // [width]
	embeddingMean  []float32         // [width]
	layers         []layer
	finalNorm      []float32 // [width]
	head           *head
}

func layerName(i int, part string) string { return fmt.Sprintf("layers.%d.%s", i, part) }

// New returns the model in a packed file, whose bytes it uses in place.
func New(file *packfile.File, threads int) (*Model, error) {
	m := &Model{}
	if err := file.Config(&m.config); err != nil {
		return nil, err
	}
	if err := m.check(); err != nil {
		return nil, err
	}
	d := m.Width
	m.embedding = []*kernels.Matrix{file.Matrix("embed_tokens", m.Vocab, d, group)}
	m.embeddingScale, m.embeddingMean = file.Floats("embedding_scale", d), file.Floats("embedding_mean", d)
	m.finalNorm = file.Floats("norm", d)
	for i := 0; i < m.Layers && file.Err() == nil; i++ {
		matrix := func(part string, rows, cols int) *kernels.Matrix {
			return file.Matrix(layerName(i, part), rows, cols, group)
		}
		m.layers = append(m.layers, layer{
			attentionNorm: file.Floats(layerName(i, attentionNorm), d),
			qkv:           []*kernels.Matrix{matrix(queryProj, d, d), matrix(keyProj, m.kvWidth(), d), matrix(valueProj, m.kvWidth(), d)},
			mixScale:      file.Floats(layerName(i, mixScale), d),
			out:           []*kernels.Matrix{matrix(outProj, d, d)},
			mlpNorm:       file.Floats(layerName(i, mlpNorm), d),
			gateUp:        []*kernels.Matrix{matrix(gateProj, m.Inner, d), matrix(upProj, m.Inner, d)},
			down:          []*kernels.Matrix{matrix(downProj, d, m.Inner)},
		})
	}
	blob, headData := file.Raw("tokenizer"), file.Raw("head")
	if err := file.Err(); err != nil {
		return nil, err
	}
	vocabulary, err := tokenizer.LoadBPE(blob)
	if err != nil {
		return nil, err
	}
	info := model.Info{Layers: m.Layers, Width: d, Heads: m.Heads, KVHeads: m.KVHeads, Inputs: m.Vocab, Context: m.Context}
	info.ReadsContext, info.Calibration = m.ReadsContext, m.Confidence
	if len(headData) > 0 {
		if m.head, err = parseHead(headData, d); err != nil {
			return nil, err
		}
		info.EmbeddingSize = m.head.size()
	}
	m.Base, err = model.NewBase(info, file, vocabulary, threads)
	return m, err
}

// The parts of a layer, as the checkpoint and the packed file name them.
const (
	attentionNorm = "input_layernorm"
	queryProj     = "self_attn.q_proj"
	keyProj       = "self_attn.k_proj"
	valueProj     = "self_attn.v_proj"
	mixScale      = "self_attn.mix_scale"
	outProj       = "self_attn.o_proj"
	mlpNorm       = "post_attention_layernorm"
	gateProj      = "mlp.gate_proj"
	upProj        = "mlp.up_proj"
	downProj      = "mlp.down_proj"
)
