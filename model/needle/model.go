// Package needle runs Cactus Needle 2 and Needle 3.
//
// The residual stream is several lanes, which each block reads and writes through hyper-connections. A block is
// gated attention and a Hadamard MLP, and some blocks first add a hashed n-gram memory, the engram.
// Needle 3 adds convolution taps on Q, K and V, local layers, and learned Kronecker factors in the MLP.
package needle

import (
	"fmt"

	"github.com/thimble/thimble/internal/packfile"
	"github.com/thimble/thimble/kernels"
	"github.com/thimble/thimble/model"
	"github.com/thimble/thimble/model/cact"
	"github.com/thimble/thimble/tokenizer"
)

const epsilon = 1e-6

type layer struct {
	hyper  hyperConnection
	engram *engram // or nil

	inNorm       []float32         // [width]
	projections  []*kernels.Matrix // q, k, v and the gate, each [its heads, width]
	taps         [3][]float32      // for q, k and v: [taps, its heads]
	qNorm, kNorm []float32         // [qk]
	local        int               // how far back it sees; 0 means no limit
	out          []*kernels.Matrix // [width, heads*v]
	postNorm     []float32         // [width]
	share        float32           // of the attention that is added to the stream

	mlpNorm []float32 // [width]
	mlp     mlp
}

// Model is a packed Needle.
type Model struct {
	model.Base
	config cact.Config

	embedding []*kernels.Matrix // [vocab, width]
	layers    []layer
	finalNorm []float32 // [width]
	heads     map[string]*head
}

// weights reads the tensors whose names share a prefix.
type weights struct {
	file   *packfile.File
	prefix string
	group  int
}

func (w weights) under(prefix string) weights { return weights{w.file, prefix, w.group} }

func (w weights) floats(part string, sizes ...int) []float32 {
	return w.file.Floats(w.prefix+part, sizes...)
}

func (w weights) matrix(part string, rows, cols int) *kernels.Matrix {
	return w.file.Matrix(w.prefix+part, rows, cols, w.group)
}

// New returns the model in a packed file, whose bytes it uses in place.
func New(file *packfile.File, threads int) (*Model, error) {
	m := &Model{heads: map[string]*head{}}
	c := &m.config
	if err := file.Config(c); err != nil {
		return nil, err
	}
	if err := c.Check(); err != nil {
		return nil, err
	}
	if file.Family() != string(family(c)) {
		return nil, fmt.Errorf("a %s file has the geometry of %s", file.Family(), family(c))
	}
	if err := m.read(weights{file, "", c.Group}); err != nil {
		return nil, err
	}
	vocabulary, err := tokenizer.LoadSentencePiece(file.Raw("tokenizer"))
	if err != nil {
		return nil, err
	}
	info := model.Info{
		Layers: c.Layers, Width: c.Width, Heads: c.Heads, KVHeads: c.KVHeads, Inputs: c.Vocab,
		Context: c.Context, Window: c.KVWindow, ConfidenceHead: m.heads[cact.ConfidenceHead] != nil,
	}
	if h := m.retrievalHead(); h != nil {
		info.EmbeddingSize = h.Outputs
	}
	m.Base, err = model.NewBase(info, file, vocabulary, threads)
	return m, err
}

func (m *Model) retrievalHead() *head { return m.heads[cact.HeadNames(m.config.Generation)[0]] }

func (m *Model) read(w weights) error {
	c, d := &m.config, m.config.Width
	m.embedding, m.finalNorm = []*kernels.Matrix{w.matrix("embedding", c.Vocab, d)}, w.floats("final_norm", d)
	shuffles, err := readShuffles(w, c)
	if err != nil {
		return err
	}
	m.layers = make([]layer, c.Layers)
	for i := range m.layers {
		m.layers[i] = readLayer(w, c, i, shuffles)
	}
	for site, i := range c.Engram.Layers {
		m.layers[i].engram = readEngram(w.under(cact.EngramName(site, "")), c)
	}
	for _, h := range c.ProbeHeads {
		m.heads[h.Name] = readHead(w.under(h.Name+"."), c, h)
	}
	return w.file.Err()
}

func readLayer(root weights, c *cact.Config, i int, shuffles *[2][]int32) layer {
	w, d, mixed := root.under(cact.LayerName(i, "")), c.Width, c.Heads*c.VDim
	l := layer{
		hyper:  readHyperConnection(root, c, i),
		inNorm: w.floats("norm_in", d), qNorm: w.floats("q_norm", c.QKDim), kNorm: w.floats("k_norm", c.QKDim),
		out: []*kernels.Matrix{w.matrix("out_proj", d, mixed)}, postNorm: w.floats("post_norm", d),
		mlpNorm: w.floats("pre_hada", d), mlp: readMLP(w, c, shuffles),
	}
	for j, rows := range []int{c.Heads * c.QKDim, c.KVHeads * c.QKDim, c.KVHeads * c.VDim, mixed} {
		name := []string{"q", "k", "v", "gate"}[j]
		l.projections = append(l.projections, w.matrix(name+"_proj", rows, d))
		if c.QKVTaps > 0 && j < len(l.taps) {
			l.taps[j] = w.floats(name+"_taps", c.QKVTaps, rows)
		}
	}
	if gate := w.floats("attn_gate", 1); gate != nil {
		l.share = kernels.Sigmoid(gate[0])
	}
	if !c.Global(i) {
		l.local = c.SlidingWindow
	}
	return l
}
