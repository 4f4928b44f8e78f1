package llama

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/thimble/thimble/internal/packfile"
	"github.com/thimble/thimble/kernels"
	"github.com/thimble/thimble/model"
	"github.com/thimble/thimble/tokenizer"
)

// PackOptions steer Pack. The zero value is the default.
type PackOptions struct {
	Bits     int // 5, 6 or 8 for every matrix; 0 mixes 5 and 6
	Threads  int
	Progress func(done, total int64)
}

// wideLayers is how many layers get 6 bits by default: rounding the first few costs as much as all the rest.
const wideLayers = 5

// chunkRows is how many rows are in memory as floats at once.
const chunkRows = 256

type packer struct {
	*reader
	ctx         context.Context
	options     PackOptions
	out         *packfile.Writer
	team        *kernels.Team
	chunk       []float32
	done, total int64
}

// Pack merges the adapter and rounds the weights, a few rows at a time. The result is the same on every CPU.
func Pack(ctx context.Context, out *packfile.Writer, checkpoint Checkpoint, options PackOptions) error {
	r, err := newReader(checkpoint)
	if err != nil {
		return err
	}
	vocabulary, err := tokenizer.CompileBPE(checkpoint.Tokenizer)
	if err != nil {
		return err
	}
	out.Raw("tokenizer", vocabulary)
	out.Raw("head", checkpoint.Head)

	pool := kernels.NewPool(options.Threads)
	defer pool.Close()
	p := &packer{reader: r, ctx: ctx, options: options, out: out, team: pool.NewTeam()}
	p.chunk = make([]float32, chunkRows*max(p.Width, p.Inner))
	p.total = int64(p.Width) * int64(p.Vocab+p.Layers*(2*p.Width+2*p.kvWidth()+3*p.Inner))
	for i := range p.Layers {
		p.packLayer(i)
	}
	p.checkAdapter()
	p.packEmbedding()
	if p.err != nil {
		return p.err
	}
	return out.Finish(string(model.Smol), p.config)
}

// balance returns what to multiply a matrix's columns by, and its inputs by. The rotation spreads a group's
// rounding error over all its columns, and this makes the large inputs, which would magnify it, smaller.
func (p *packer) balance(name string, cols int) (columns, inputs []float32) {
	columns, inputs = p.read(make([]float32, cols), p.Calibration, name, 0, cols), make([]float32, cols)
	for i, meanSquare := range columns {
		columns[i] = float32(math.Sqrt(math.Sqrt(max(float64(meanSquare), 1e-12))))
		inputs[i] = 1 / columns[i]
	}
	return columns, inputs
}

// packNorm writes a norm that feeds the named matrix, and returns that matrix's column scales.
func (p *packer) packNorm(norm, matrix string) []float32 {
	columns, inputs := p.balance(matrix, p.Width)
	kernels.Mul(inputs, inputs, p.norm(norm), 1)
	p.out.Floats(norm, inputs)
	return columns
}

func (p *packer) packLayer(i int) {
	bits := 5
	if i < wideLayers {
		bits = 6
	}
	pack := func(part string, rows int, columns, rowScales []float32) {
		p.packMatrix(layerName(i, part), rows, len(columns), bits, func(row int, weights []float32) {
			scale := float32(1)
			if rowScales != nil {
				scale = rowScales[row]
			}
			kernels.Mul(weights, weights, columns, scale)
		})
	}
	columns := p.packNorm(layerName(i, attentionNorm), layerName(i, queryProj))
	pack(queryProj, p.Width, columns, nil)
	pack(keyProj, p.kvWidth(), columns, nil)
	pack(valueProj, p.kvWidth(), columns, nil)

	columns, inputs := p.balance(layerName(i, outProj), p.Width)
	p.out.Floats(layerName(i, mixScale), inputs)
	pack(outProj, p.Width, columns, nil)

	columns = p.packNorm(layerName(i, mlpNorm), layerName(i, gateProj))
	downColumns, downInputs := p.balance(layerName(i, downProj), p.Inner)
	pack(gateProj, p.Inner, columns, nil)
	pack(upProj, p.Inner, columns, downInputs)
	pack(downProj, p.Width, downColumns, nil)
}

func (p *packer) packEmbedding() {
	const name = "embed_tokens"
	mean := make([]float32, p.Width)
	p.eachChunk(name, p.Vocab, p.Width, func(_ int, chunk []float32) {
		for row := range slices.Chunk(chunk, p.Width) {
			kernels.Blend(mean, mean, row, 1, 1/float32(p.Vocab))
		}
	})
	columns := p.packNorm("norm", name)
	_, inverse := p.balance(name, p.Width)
	p.out.Floats("embedding_mean", mean)
	p.out.Floats("embedding_scale", inverse)
	p.packMatrix(name, p.Vocab, p.Width, 5, func(_ int, weights []float32) {
		kernels.Blend(weights, weights, mean, 1, -1)
		kernels.Mul(weights, weights, columns, 1)
	})
}

func (p *packer) eachChunk(name string, rows, cols int, visit func(first int, chunk []float32)) {
	read := p.rows(name, rows, cols)
	for first := 0; first < rows && p.err == nil; first += chunkRows {
		chunk := p.chunk[:min(chunkRows, rows-first)*cols]
		if read(chunk, first); p.err == nil {
			visit(first, chunk)
		}
	}
}

func (p *packer) packMatrix(name string, rows, cols, bits int, prepare func(row int, weights []float32)) {
	m, err := kernels.NewMatrix(kernels.Shape{Rows: rows, Cols: cols, Group: group, Bits: cmp.Or(p.options.Bits, bits)}, nil)
	if p.fail(err); p.err != nil {
		return
	}
	p.eachChunk(name, rows, cols, func(first int, chunk []float32) {
		if p.fail(p.team.Begin(p.ctx)); p.err != nil {
			return
		}
		defer p.team.End()
		p.team.Tokens(len(chunk)/cols, func(i, _ int) { // a tile of rows is a panel
			weights := chunk[i*cols:][:cols]
			prepare(first+i, weights)
			m.QuantizeRow(first+i, weights)
		})
		if p.done += int64(len(chunk)); p.options.Progress != nil {
			p.options.Progress(p.done, p.total)
		}
	})
	p.out.Raw(name, m.Bytes())
}
