package needle

import (
	"cmp"
	"math"

	"github.com/thimble/thimble/kernels"
	"github.com/thimble/thimble/model/cact"
)

// engram is a memory of n-grams: hashes pick rows of its tables, which give a key and a value.
type engram struct {
	tables      *kernels.Matrix   // [tables*slots, subDim]
	projections []*kernels.Matrix // the value and the key: [width, tables*subDim]
	taps        []float32         // [taps, width]
}

func readEngram(w weights, c *cact.Config) *engram {
	e := &c.Engram
	return &engram{
		tables:      w.matrix("tables", e.Tables*e.Slots, e.SubDim),
		projections: []*kernels.Matrix{w.matrix("value_proj", c.Width, e.Tables*e.SubDim), w.matrix("key_proj", c.Width, e.Tables*e.SubDim)},
		taps:        w.floats("taps", e.Taps, c.Width),
	}
}

// fetch lays a token's rows end to end. An n-gram that would start before the sequence has zeros.
func (p *pass) fetch(token, worker int) {
	const seed, prime = 0x9E3779B9, 0x01000193
	e, dst := &p.config.Engram, p.scratch[worker].wide
	heads := e.Tables / len(e.Orders)
	for table := range e.Tables {
		order, row := e.Orders[table/heads], dst[table*e.SubDim:]
		if p.start+token < order-1 {
			clear(row[:e.SubDim])
			continue
		}
		hash := seed * uint32(table/heads*cmp.Or(e.SeedHeads, heads)+table%heads+1)
		for back := range order {
			hash = (hash ^ uint32(p.pastIDs.row(p.ids, p.start, token-back)[0])) * prime
		}
		p.layer.engram.tables.Row(row, table*e.Slots+int((hash^hash>>15)%uint32(e.Slots)))
	}
	p.engramInput.Set(token, dst)
}

// recall adds the memory's value to x, as far as its key agrees with x.
func (p *pass) recall(x []float32, token, worker int) {
	e := p.layer.engram
	key, value := p.projected.Row(token)[e.projections[0].PaddedRows():][:len(x)], p.scratch[worker].wide[:len(x)]
	p.pastValues[p.index].convolve(value, e.taps, p.config.Engram.Dilation, p.projected, p.start, token, 0)
	agreement := kernels.Dot(x, key) * kernels.InverseRMS(x, epsilon) * kernels.InverseRMS(key, epsilon)
	kernels.Blend(x, x, value, 1, kernels.Sigmoid(agreement/sqrt(len(x))))
}

func sqrt(n int) float32 { return float32(math.Sqrt(float64(n))) }
