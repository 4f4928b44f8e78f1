package needle

import (
	"slices"

	"github.com/thimble/thimble/kernels"
	"github.com/thimble/thimble/kvcache"
	"github.com/thimble/thimble/model/cact"
)

// head reads a whole sequence. Its cells are each token's embedding (row 0) and lane mean after each block.
// Probes attend to the cells; Needle 2 then joins the rows in the same softmax, and Needle 3 by a second attention.
type head struct {
	cact.ProbeHead
	rows, width int
	probes      []float32 // [probes, width], and in Needle 3 that for each row
	gain        []float32 // Needle 3: [rows, probes]
	queries     []float32 // Needle 3: [queries, width]
	rowBias     []float32 // Needle 3: [queries, rows, probes]
	projection  []float32 // [outputs, pooled]
	bias        []float32 // [outputs]
}

func readHead(w weights, c *cact.Config, shape cact.ProbeHead) *head {
	h := &head{ProbeHead: shape, rows: c.Layers + 1, width: c.Width, bias: w.floats("bias", shape.Outputs)}
	if c.Generation == 2 {
		h.probes, h.projection = w.floats("probes", h.Probes, h.width), w.floats("proj", h.Outputs, h.Probes, h.width)
		return h
	}
	h.probes, h.projection = w.floats("probes", h.rows, h.Probes, h.width), w.floats("proj", h.Outputs, h.Queries, h.width)
	h.gain, h.queries = w.floats("gain", h.rows, h.Probes), w.floats("query", h.Queries, h.width)
	h.rowBias = w.floats("row_bias", h.Queries, h.rows, h.Probes)
	return h
}

// A running softmax is its top score, its total weight and its weighted sum, the last two relative to the top.
const (
	topScore = iota
	totalWeight
	weightedSum = 16 // a whole cache line on
)

func (h *head) stateSize() int { return h.rows * h.Probes * (weightedSum + h.width) }

// accumulate adds to a running softmax a sum of some total weight, relative to score.
func accumulate(running []float32, score, weight float32, sum []float32) {
	old, fresh := float32(1), float32(1)
	switch {
	case running[totalWeight] == 0:
		running[topScore] = score
	case score > running[topScore]:
		old, running[topScore] = kernels.Exp(running[topScore]-score), score
	default:
		fresh = kernels.Exp(score - running[topScore])
	}
	running[totalWeight] = float32(running[totalWeight]*old) + float32(weight*fresh)
	kernels.Blend(running[weightedSum:], running[weightedSum:], sum, old, fresh)
}

// observer sees each row of cells of each batch.
type observer interface {
	observe(team *kernels.Team, row int, cells kvcache.Rows, tokens int)
}

// pooling is a head's running softmax for each row and probe, so that no second pass is needed.
type pooling struct {
	*head
	state []float32

	row, tokens int
	cells       kvcache.Rows
	task        func(probe, worker int)
}

func newPooling(h *head, state []float32) *pooling {
	p := &pooling{head: h, state: state}
	p.task = p.probe
	return p
}

func (p *pooling) running(row, probe int) []float32 {
	size := weightedSum + p.width
	return p.state[(row*p.Probes+probe)*size:][:size]
}

func (p *pooling) observe(team *kernels.Team, row int, cells kvcache.Rows, tokens int) {
	p.row, p.cells, p.tokens = row, cells, tokens
	if tokens > 1 {
		team.Run(p.Probes, p.task)
		return
	}
	for probe := range p.Probes {
		p.probe(probe, 0)
	}
}

func (p *pooling) probe(probe, _ int) {
	vector, running := p.probes[(p.row*p.Probes+probe)*p.width%len(p.probes):], p.running(p.row, probe)
	for token := range p.tokens {
		cell := p.cells.Row(token)
		accumulate(running, kernels.Dot(cell, vector)/sqrt(p.width), 1, cell)
	}
}

// output returns the head's result for the tokens so far.
func (p *pooling) output() []float32 {
	join := p.joinByQueries
	if p.queries == nil {
		join = p.joinRows
	}
	pooled, out := join(), slices.Clone(p.bias)
	for i := range out {
		out[i] += kernels.Dot(pooled, p.projection[i*len(pooled):])
	}
	return out
}

func mean(dst, running []float32) {
	kernels.Scale(dst, running[weightedSum:], 1/max(running[totalWeight], 1))
}

func (p *pooling) joinRows() []float32 {
	pooled, joint := make([]float32, p.Probes*p.width), make([]float32, weightedSum+p.width)
	for probe := range p.Probes {
		clear(joint)
		for row := range p.rows {
			running := p.running(row, probe)
			accumulate(joint, running[topScore], running[totalWeight], running[weightedSum:])
		}
		mean(pooled[probe*p.width:][:p.width], joint)
	}
	return pooled
}

func (p *pooling) joinByQueries() []float32 {
	size := weightedSum + p.width
	pooled, joints, summary := make([]float32, p.Queries*p.width), make([]float32, p.Queries*size), make([]float32, p.width)
	for i, gain := range p.gain {
		mean(summary, p.running(i/p.Probes, i%p.Probes))
		kernels.Scale(summary, summary, gain*kernels.InverseRMS(summary, epsilon))
		for q := range p.Queries {
			score := kernels.Dot(summary, p.queries[q*p.width:])/sqrt(p.width) + p.rowBias[q*len(p.gain)+i]
			accumulate(joints[q*size:][:size], score, 1, summary)
		}
	}
	for q := range p.Queries {
		mean(pooled[q*p.width:][:p.width], joints[q*size:])
	}
	return pooled
}
