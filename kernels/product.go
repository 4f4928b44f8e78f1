package kernels

const (
	tileTokens = 8
	// ThreadTokens is how many tokens a thread needs for a product to be shared out by tokens instead of by rows.
	// Each thread then reads all the weights, but no activation crosses between cores.
	ThreadTokens = 16
	// taskWork is the multiply-adds a token in one task: enough to hide handing it to another core.
	taskWork = 1 << 17
)

// groupMeta describes a group of int8 activations.
type groupMeta struct {
	scale    float32
	minusSum int32
}

// Input holds a batch of activations, rotated and rounded to int8 once for all the matrices that read them.
// Tokens lie in tiles of eight, interleaved step by step.
type Input struct {
	shape Shape
	x     []int8
	meta  []groupMeta

	// The product in progress.
	dst            []float32
	stride, tokens int
	bands          int // of tokens
	parts          []part
	task           func(i, worker int)
}

// part is some panels of a matrix, and where their results start in a row of dst.
type part struct {
	matrix                *Matrix
	first, panels, column int
}

// NewInput returns room for tokens, for matrices with the columns and group of like.
func NewInput(tokens int, like Shape) *Input {
	tokens = roundUp(tokens, tileTokens)
	in := &Input{shape: like, x: make([]int8, tokens*like.PaddedCols()), meta: make([]groupMeta, tokens*like.groups())}
	in.task = in.multiplyPart
	return in
}

func (in *Input) tile(token int) ([]int8, []groupMeta) {
	first, cols, groups := token&^(tileTokens-1), in.shape.PaddedCols(), in.shape.groups()
	return in.x[first*cols:][:tileTokens*cols], in.meta[first*groups:][:tileTokens*groups]
}

// Set stores one token's activations. It overwrites x, which needs the capacity of the padded columns.
// Different tokens may be set concurrently.
func (in *Input) Set(token int, x []float32) {
	x = x[:in.shape.PaddedCols()]
	clear(x[in.shape.Cols:])
	Hadamard(x, in.shape.Group)
	values, meta := in.tile(token)
	place := token % tileTokens
	active.quantize(values[place*stepColumns:], meta[place:], x, in.shape.groups(), in.shape.Group)
}

// Multiply sets each token's row of dst, stride floats apart, to the products of the matrices with its
// activations, laid end to end at their padded lengths.
func (in *Input) Multiply(team *Team, dst []float32, stride, tokens int, matrices []*Matrix) {
	in.parts = in.parts[:0]
	column := 0
	for _, m := range matrices {
		if m.PaddedCols() != in.shape.PaddedCols() || m.Group != in.shape.Group {
			panic("kernels: a matrix does not fit its input")
		}
		panels := m.PaddedRows() / panelRows
		each := max(1, taskWork/(panelRows*m.PaddedCols()))
		tasks := (panels + each - 1) / each
		for i := range tasks {
			first := cut(panels, tasks, i)
			in.parts = append(in.parts, part{m, first, cut(panels, tasks, i+1) - first, column + first*panelRows})
		}
		column += m.PaddedRows()
	}
	in.dst, in.stride, in.tokens = dst[:(tokens-1)*stride+column], stride, tokens
	if in.bands = team.pool.threads; tokens < ThreadTokens*in.bands {
		in.bands = 1
	}
	team.Run(in.bands*len(in.parts), in.task)
}

func (in *Input) multiplyPart(i, _ int) {
	p, band, tiles := in.parts[i%len(in.parts)], i/len(in.parts), (in.tokens+tileTokens-1)/tileTokens
	m := p.matrix
	codes, scales := m.codes[p.first*m.panelBytes():], m.scale(p.first*panelRows, 0)
	for tile := cut(tiles, in.bands, band); tile < cut(tiles, in.bands, band+1); tile++ {
		token := tile * tileTokens
		x, meta := in.tile(token)
		active.product[m.Bits][min(tileTokens, in.tokens-token)](in.dst[token*in.stride+p.column:], in.stride,
			codes, scales, x, meta, &m.header.table, p.panels, m.Group/stepColumns)
	}
}
