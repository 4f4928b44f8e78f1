package llama

import (
	"context"

	"github.com/thimble/thimble/kernels"
	"github.com/thimble/thimble/kvcache"
)

// pass is the working memory of the forward pass. Its steps work on one token each, and are bound once,
// so that handing them to the threads allocates nothing.
type pass struct {
	model  *Model
	team   *kernels.Team
	window *kvcache.Window
	rope   *kernels.RoPE

	x         kvcache.Rows // the residual stream
	projected kvcache.Rows // q, k and v; later gate and up
	mixed     kvcache.Rows // what goes into a product, or comes out to be added to x
	narrow    *kernels.Input
	wide      *kernels.Input

	tokens []int32
	index  int // of the current layer
	layer  *layer
	from   int // the first token whose result is wanted from this layer
	steps  struct{ embed, enter, store, mix, enterMLP, activate, leave func(token, worker int) }
}

func (p *pass) init(m *Model) {
	p.model, p.team, p.rope = m, m.NewTeam(), kernels.NewRoPE(m.headSize(), maxBatch, m.Theta)
	p.window = kvcache.NewWindow(kvcache.Geometry{
		Layers: m.Layers, QueryHeads: m.Heads, KVHeads: m.KVHeads, Head: kernels.Head{Key: m.headSize(), Value: m.headSize()},
	}, p.team, m.Info().Threads)
	p.x, p.mixed = kvcache.NewRows(maxBatch, m.Width), kvcache.NewRows(maxBatch, m.Width)
	p.projected = kvcache.NewRows(maxBatch, max(m.Width+2*m.kvWidth(), 2*m.Inner)+16) // +16 spreads rows over cache sets
	p.narrow, p.wide = kernels.NewInput(maxBatch, m.layers[0].out[0].Shape), kernels.NewInput(maxBatch, m.layers[0].down[0].Shape)
	s := &p.steps
	s.embed, s.enter, s.store, s.mix, s.enterMLP, s.activate, s.leave = p.embed, p.enter, p.store, p.mix, p.enterMLP, p.activate, p.leave
}

// forward reads a batch through the first layers. It leaves in x the residual stream of the tokens from
// wanted on, moved to the front. After is called with the embeddings, and after each layer.
func (p *pass) forward(ctx context.Context, tokens []int32, layers, wanted int, after func(layer int)) error {
	if err := p.team.Begin(ctx); err != nil {
		return err
	}
	defer p.team.End()
	n, team := len(tokens), p.team
	p.tokens = tokens
	p.window.Extend(n)
	team.Tokens(n, p.steps.embed)
	for p.index = range layers {
		after(p.index)
		if err := ctx.Err(); err != nil {
			return err
		}
		p.layer = &p.model.layers[p.index]
		team.Tokens(n, p.steps.enter)
		p.narrow.Multiply(team, p.projected.Data, p.projected.Stride, n, p.layer.qkv)
		team.Tokens(n, p.steps.store)

		// Nothing reads the last layer's results but the logits.
		if p.from = 0; p.index == layers-1 {
			p.from, n = wanted, n-wanted
			copy(p.x.Data, p.x.Data[wanted*p.x.Stride:][:n*p.x.Stride])
		}
		if n == 0 {
			return nil
		}
		p.window.Attend(p.index, 0, p.from, p.projected, p.mixed)
		team.Tokens(n, p.steps.mix)
		p.narrow.Multiply(team, p.mixed.Data, p.mixed.Stride, n, p.layer.out)

		team.Tokens(n, p.steps.enterMLP)
		p.narrow.Multiply(team, p.projected.Data, p.projected.Stride, n, p.layer.gateUp)
		team.Tokens(n, p.steps.activate)
		p.wide.Multiply(team, p.mixed.Data, p.mixed.Stride, n, p.layer.down)
		team.Tokens(n, p.steps.leave)
	}
	after(layers)
	return nil
}

func (p *pass) embed(token, _ int) {
	m, x := p.model, p.x.Row(token)
	m.embedding[0].Row(x, int(p.tokens[token]))
	kernels.Mul(x, x, m.embeddingScale, 1)
	kernels.Add(x, m.embeddingMean)
	p.rope.Place(token, p.window.Position()-len(p.tokens)+token)
}

// normalise makes a token of x the input at a place in the next product.
func (p *pass) normalise(place, token int, weight []float32) {
	kernels.RMSNorm(p.mixed.Row(place), p.x.Row(token), weight, p.model.Epsilon)
	p.narrow.Set(place, p.mixed.Row(place))
}

func (p *pass) enter(token, _ int) { p.normalise(token, token, p.layer.attentionNorm) }

func (p *pass) store(token, worker int) {
	m, row := p.model, p.projected.Row(token)
	queriesAndKeys := row[:m.Width+m.kvWidth()]
	p.rope.Apply(token, queriesAndKeys)
	kernels.Hadamard(queriesAndKeys, m.headSize()) // keeps their products, and spreads the outliers that int8 would suffer from
	p.window.Store(worker, p.index, token, queriesAndKeys[m.Width:], row[len(queriesAndKeys):])
}

func (p *pass) mix(token, _ int) {
	row := p.mixed.Row(p.from + token)
	kernels.Mul(row, row, p.layer.mixScale, 1)
	p.narrow.Set(token, row)
}

func (p *pass) enterMLP(token, worker int) {
	p.leave(token, worker)
	p.normalise(token, token, p.layer.mlpNorm)
}

func (p *pass) activate(token, _ int) {
	row, inner := p.projected.Row(token), p.model.Inner
	gate, up := row[:inner], row[inner:2*inner]
	kernels.Mul(up, up, gate, 1)
	kernels.Gate(up, up, gate)
	p.wide.Set(token, up)
}

func (p *pass) leave(token, _ int) { kernels.Add(p.x.Row(token), p.mixed.Row(token)) }

// logits scores the tokens that follow some rows of x.
func (p *pass) logits(dst kvcache.Rows, first, rows int) {
	_ = p.team.Begin(context.Background()) // only a cancelled context fails
	defer p.team.End()
	for i := range rows {
		p.normalise(i, first+i, p.model.finalNorm)
	}
	p.narrow.Multiply(p.team, dst.Data, dst.Stride, rows, p.model.embedding)
}
