package needle

import (
	"slices"

	"github.com/thimble/thimble/kernels"
	"github.com/thimble/thimble/kvcache"
	"github.com/thimble/thimble/model/cact"
)

const maxBatch = 4 * kernels.ThreadTokens

// batch returns how many tokens are read at once. More would take memory, and gain no speed.
func (m *Model) batch() int { return min(m.Info().Threads*kernels.ThreadTokens, maxBatch) }

// multiplier is a [kernels.Input], and cache a [kvcache.Window]. Tests put float versions in their places.
type multiplier interface {
	Set(token int, x []float32)
	Multiply(team *kernels.Team, dst []float32, stride, tokens int, matrices []*kernels.Matrix)
}

type cache interface {
	Reset(sinks []*kvcache.Block, position, reach int) error
	Position() int
	Extend(tokens int)
	Store(worker, layer, token int, keys, values []float32)
	Attend(layer, local, from int, queries, results kvcache.Rows)
	Pin(state []float32) *kvcache.Block
}

// scratch belongs to one thread.
type scratch struct {
	wide   []float32 // the input of any product
	mixing []float32
	mlpScratch
}

// pass is the working memory of the forward pass. Its steps work on one token each, and are bound once,
// so that handing them to the threads allocates nothing.
type pass struct {
	model   *Model
	config  *cact.Config
	team    *kernels.Team
	window  cache
	rope    *kernels.RoPE
	scratch []scratch
	even    []float32 // the weights of the lanes' mean

	lanesInput, blockInput, outInput, engramInput multiplier

	ids        kvcache.Rows // token ids, as floats, so that history can keep them
	lanes      kvcache.Rows // [lanes+1, width]: the lanes, then what the block adds
	inverseRMS []float32    // of the lanes
	mixLogits  kvcache.Rows
	x          kvcache.Rows // the stream inside a block, and the lanes' mean between blocks
	projected  kvcache.Rows // the engram's value and key; then q, k, v and the gate; then the attention's output
	columns    [4]int       // where q, k, v and the gate start in projected
	queries    kvcache.Rows
	mixed      kvcache.Rows

	// State is all that a sequence carries besides keys and values. The next four live in it.
	state      []float32
	pastIDs    history
	pastQKV    []history // by layer
	pastValues []history // by layer, of its engram
	confidence *pooling

	observer observer
	start    int // the batch's position
	index    int // of the current layer
	layer    *layer
	steps    struct{ embed, fetch, enter, store, mix, leave func(token, worker int) }
}

func (p *pass) init(m *Model, newMultiplier func(kernels.Shape) multiplier) {
	c, first, threads, batch := &m.config, &m.layers[0], m.Info().Threads, m.batch()
	p.model, p.config, p.team, p.rope = m, c, m.NewTeam(), kernels.NewRoPE(c.QKDim, batch, c.RopeTheta)
	p.window = kvcache.NewWindow(kvcache.Geometry{
		Layers: c.Layers, QueryHeads: c.Heads, KVHeads: c.KVHeads, Head: kernels.Head{Key: c.QKDim, Value: c.VDim},
	}, p.team, threads)
	p.even = slices.Repeat([]float32{1 / float32(c.Lanes)}, c.Lanes)

	projected, wide := 0, c.HadamardSize()
	for i, matrix := range first.projections {
		p.columns[i], projected = projected, projected+matrix.PaddedRows()
	}
	input := func(matrix *kernels.Matrix) multiplier {
		wide, projected = max(wide, matrix.PaddedCols()), max(projected, 2*matrix.PaddedRows())
		return newMultiplier(matrix.Shape)
	}
	p.lanesInput, p.blockInput, p.outInput = input(first.hyper.phi[pre]), input(first.projections[0]), input(first.out[0])
	if len(c.Engram.Layers) > 0 {
		p.engramInput = input(m.layers[c.Engram.Layers[0]].engram.projections[0])
	}
	for range threads {
		p.scratch = append(p.scratch, scratch{
			make([]float32, max(wide+c.Group, projected)), make([]float32, c.Lanes*(c.Lanes+1)),
			mlpScratch{a: make([]float32, c.HadamardSize()), b: make([]float32, c.HadamardSize())},
		})
	}

	p.ids, p.lanes, p.inverseRMS = kvcache.NewRows(batch, 1), kvcache.NewRows(batch, (c.Lanes+1)*c.Width), make([]float32, batch)
	p.mixLogits = kvcache.NewRows(batch, first.hyper.column[res]+first.hyper.phi[res].PaddedRows())
	p.x, p.projected = kvcache.NewRows(batch, c.Width), kvcache.NewRows(batch, projected+16) // +16 spreads rows over cache sets
	p.queries, p.mixed = kvcache.NewRows(batch, c.Heads*c.QKDim), kvcache.NewRows(batch, c.Heads*c.VDim)
	p.initState()
	s := &p.steps
	s.embed, s.fetch, s.enter, s.store, s.mix, s.leave = p.embed, p.fetch, p.enter, p.store, p.mix, p.leave
}

func (p *pass) initState() {
	c, e := p.config, &p.config.Engram
	p.pastQKV, p.pastValues = make([]history, c.Layers), make([]history, c.Layers)
	p.pastIDs = history{reach: cact.MaxReach, width: 1}
	histories := []*history{&p.pastIDs}
	for i := range c.Layers {
		p.pastQKV[i] = history{reach: max(c.QKVTaps-1, 0), width: p.columns[3]}
		if p.model.layers[i].engram != nil {
			p.pastValues[i] = history{reach: (e.Taps - 1) * e.Dilation, width: c.Width}
		}
		histories = append(histories, &p.pastQKV[i], &p.pastValues[i])
	}
	size, confidence := 0, p.model.heads[cact.ConfidenceHead]
	for _, h := range histories {
		size += h.reach * h.width
	}
	if confidence != nil {
		size += confidence.stateSize()
	}
	p.state = make([]float32, size)
	rest := p.state
	for _, h := range histories {
		h.rows, rest = rest[:h.reach*h.width], rest[h.reach*h.width:]
	}
	if confidence != nil {
		p.confidence = newPooling(confidence, rest)
	}
}
