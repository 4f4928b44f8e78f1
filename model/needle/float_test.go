package needle

import (
	"slices"

	"github.com/thimble/thimble/kernels"
	"github.com/thimble/thimble/kvcache"
	"github.com/thimble/thimble/model/cact"
)

// floatInput multiplies by dequantised rows, with activations that are not rounded.
type floatInput struct {
	cols   int
	tokens [maxBatch][]float32
	rows   map[*kernels.Matrix][]float32
}

func (in *floatInput) Set(token int, x []float32) { in.tokens[token] = slices.Clone(x[:in.cols]) }

func (in *floatInput) Multiply(_ *kernels.Team, dst []float32, stride, tokens int, matrices []*kernels.Matrix) {
	for _, m := range matrices {
		if in.rows[m] == nil {
			in.rows[m] = make([]float32, m.Rows*m.PaddedCols())
			for r := range m.Rows {
				m.Row(in.rows[m][r*m.PaddedCols():], r)
			}
		}
		rows := in.rows[m]
		for r := range m.Rows {
			for token, x := range in.tokens[:tokens] {
				dst[token*stride+r] = kernels.Dot(x, rows[r*m.PaddedCols():])
			}
		}
		dst = dst[m.PaddedRows():]
	}
}

// floatCache keeps every key and value as floats. Whatever was read before a Pin is a sink.
type floatCache struct {
	config                   *cact.Config
	keys, values             map[[2]int][]float32 // by layer and position
	sinks, reach, start, end int
}

func (c *floatCache) Reset(_ []*kvcache.Block, position, reach int) error {
	c.sinks, c.reach, c.end = position, reach, position
	return nil
}

func (c *floatCache) Position() int                { return c.end }
func (c *floatCache) Extend(tokens int)            { c.start, c.end = c.end, c.end+tokens }
func (c *floatCache) Pin([]float32) *kvcache.Block { return nil }

func (c *floatCache) Store(_, layer, token int, keys, values []float32) {
	at := [2]int{layer, c.start + token}
	c.keys[at], c.values[at] = slices.Clone(keys), slices.Clone(values)
}

func (c *floatCache) Attend(layer, local, _ int, queries, results kvcache.Rows) {
	qk, v := c.config.QKDim, c.config.VDim
	for position := c.start; position < c.end; position++ {
		var keys, values [][]float32
		for j := range position + 1 {
			if back := position - j; (c.reach == 0 || back < c.reach || j < c.sinks) && (local == 0 || back < local) {
				keys, values = append(keys, c.keys[[2]int{layer, j}]), append(values, c.values[[2]int{layer, j}])
			}
		}
		weights := make([]float32, len(keys))
		for head := range c.config.Heads {
			kvHead := head / (c.config.Heads / c.config.KVHeads)
			for j, key := range keys {
				weights[j] = kernels.Dot(queries.Row(position - c.start)[head*qk:][:qk], key[kvHead*qk:]) / sqrt(qk)
			}
			kernels.Softmax(weights)
			result := results.Row(position - c.start)[head*v:][:v]
			clear(result)
			for j, value := range values {
				kernels.Blend(result, result, value[kvHead*v:], 1, weights[j])
			}
		}
	}
}

// newFloatSession shares the forward pass with the product, but rounds nothing. Its model must have one thread.
func newFloatSession(m *Model) *session {
	s := m.newSession(func(like kernels.Shape) multiplier {
		return &floatInput{cols: like.Cols, rows: map[*kernels.Matrix][]float32{}}
	})
	s.window = &floatCache{config: &m.config, keys: map[[2]int][]float32{}, values: map[[2]int][]float32{}}
	return s
}
