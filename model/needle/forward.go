package needle

import (
	"context"

	"github.com/thimble/thimble/kernels"
)

// forward reads one batch, and leaves the lanes' means in x.
func (p *pass) forward(ctx context.Context, tokens []int32) error {
	if err := p.team.Begin(ctx); err != nil {
		return err
	}
	defer p.team.End()
	n, team, projected := len(tokens), p.team, p.projected
	p.start = p.window.Position()
	p.window.Extend(n)
	for i, id := range tokens {
		p.ids.Data[i] = float32(id)
	}
	team.Tokens(n, p.steps.embed)
	p.observe(0, n)

	for p.index = range p.model.layers {
		if err := ctx.Err(); err != nil {
			return err
		}
		p.layer = &p.model.layers[p.index]
		p.lanesInput.Multiply(team, p.mixLogits.Data, p.mixLogits.Stride, n, p.layer.hyper.phi)
		if p.layer.engram != nil {
			team.Tokens(n, p.steps.fetch)
			p.engramInput.Multiply(team, projected.Data, projected.Stride, n, p.layer.engram.projections)
		}
		team.Tokens(n, p.steps.enter)
		p.pastValues[p.index].remember(projected, p.start, n)

		p.blockInput.Multiply(team, projected.Data, projected.Stride, n, p.layer.projections)
		team.Tokens(n, p.steps.store)
		p.pastQKV[p.index].remember(projected, p.start, n)
		p.window.Attend(p.index, p.layer.local, 0, p.queries, p.mixed)
		team.Tokens(n, p.steps.mix)
		p.outInput.Multiply(team, projected.Data, projected.Stride, n, p.layer.out)

		team.Tokens(n, p.steps.leave)
		p.observe(p.index+1, n)
	}
	p.pastIDs.remember(p.ids, p.start, n)
	return nil
}

func (p *pass) observe(row, tokens int) {
	if p.observer != nil {
		p.observer.observe(p.team, row, p.x, tokens)
	}
}

// embed starts every lane at the token's embedding.
func (p *pass) embed(token, worker int) {
	d, wide, x := p.config.Width, p.scratch[worker].wide, p.x.Row(token)
	p.model.embedding[0].Row(wide, int(p.ids.Data[token]))
	kernels.Scale(x, wide, sqrt(d))
	for lane := range p.config.Lanes {
		copy(wide[lane*d:], x)
	}
	p.setLanes(token, wide[:p.config.Lanes*d])
	p.rope.Place(token, p.start+token)
}

// setLanes keeps new lanes, and makes them the input of the next hyper-connection.
func (p *pass) setLanes(token int, lanes []float32) {
	copy(p.lanes.Row(token), lanes)
	p.inverseRMS[token] = kernels.InverseRMS(lanes, epsilon)
	p.lanesInput.Set(token, lanes)
}

// blockSlot is where a token's block keeps its input, and later what it adds.
func (p *pass) blockSlot(token int) []float32 {
	return p.lanes.Row(token)[p.config.Lanes*p.config.Width:]
}

// enter reads the lanes and the engram into x, and makes it the attention's input.
func (p *pass) enter(token, worker int) {
	x := p.x.Row(token)
	p.layer.hyper.read(x, p.lanes.Row(token), p.mixLogits.Row(token), p.inverseRMS[token])
	copy(p.blockSlot(token), x)
	if p.layer.engram != nil {
		p.recall(x, token, worker)
	}
	normed := p.scratch[worker].wide[:len(x)]
	kernels.RMSNorm(normed, x, p.layer.inNorm, epsilon)
	p.blockInput.Set(token, normed)
}

// store finishes the queries, and puts the keys and values in the cache.
func (p *pass) store(token, worker int) {
	l, wide := p.layer, p.scratch[worker].wide
	var qkv [3][]float32
	for i := range qkv {
		column, size := p.columns[i], l.projections[i].Rows
		if qkv[i] = p.projected.Row(token)[column:][:size]; l.taps[i] != nil {
			qkv[i] = wide[column:][:size]
			p.pastQKV[p.index].convolve(qkv[i], l.taps[i], 1, p.projected, p.start, token, column)
		}
	}
	p.placeHeads(p.queries.Row(token), qkv[0], l.qNorm, token)
	p.placeHeads(qkv[1], qkv[1], l.kNorm, token)
	p.window.Store(worker, p.index, token, qkv[1], qkv[2])
}

func (p *pass) placeHeads(dst, heads, norm []float32, token int) {
	for i := 0; i < len(heads); i += len(norm) {
		kernels.RMSNorm(dst[i:][:len(norm)], heads[i:], norm, epsilon)
	}
	p.rope.Apply(token, dst)
}

// mix gates what the heads found.
func (p *pass) mix(token, worker int) {
	gated := p.scratch[worker].wide[:p.mixed.Stride]
	kernels.Gate(gated, p.mixed.Row(token), p.projected.Row(token)[p.columns[3]:])
	p.outInput.Set(token, gated)
}

// leave adds the attention and the MLP to x, and writes the block's change into the lanes.
func (p *pass) leave(token, worker int) {
	l, c, s, x := p.layer, p.config, &p.scratch[worker], p.x.Row(token)
	attention := p.projected.Row(token)[:len(x)]
	kernels.RMSNorm(attention, attention, l.postNorm, epsilon)
	kernels.Blend(x, x, attention, 1, l.share)

	z := s.wide[:len(s.a)]
	kernels.RMSNorm(z[:len(x)], x, l.mlpNorm, epsilon)
	clear(z[len(x):])
	l.mlp.apply(z, &s.mlpScratch)
	kernels.Add(x, z)

	change, lanes := p.blockSlot(token), s.wide[:c.Lanes*len(x)]
	kernels.Blend(change, x, change, 1, -1)
	l.hyper.write(lanes, p.lanes.Row(token), p.mixLogits.Row(token), p.inverseRMS[token], s.mixing)
	kernels.Combine(x, p.even, lanes, c.Lanes, len(x))
	p.setLanes(token, lanes)
}

// logits scores the tokens that follow a token of the last batch.
func (p *pass) logits(dst []float32, token int) {
	_ = p.team.Begin(context.Background()) // only a cancelled context fails
	defer p.team.End()
	normed := p.scratch[0].wide[:p.config.Width]
	kernels.RMSNorm(normed, p.x.Row(token), p.model.finalNorm, epsilon)
	p.blockInput.Set(0, normed)
	p.blockInput.Multiply(p.team, dst, len(dst), 1, p.model.embedding)
}
