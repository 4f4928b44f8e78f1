package needle

import (
	"errors"
	"fmt"

	"github.com/thimble/thimble/kernels"
	"github.com/thimble/thimble/model/cact"
)

// mlp transforms z, which is the input padded with zeros to a power of two. The rest is scratch.
type mlp interface {
	apply(z []float32, scratch *mlpScratch)
}

type mlpScratch struct {
	a, b      []float32
	condition [cact.ConditionRank]float32
}

// walshMLP is Needle 2's: diagonals between fixed Walsh-Hadamard transforms.
type walshMLP struct{ d1, d2, d3 []float32 }

func (m *walshMLP) apply(z []float32, _ *mlpScratch) {
	kernels.Mul(z, z, m.d1, 1)
	kernels.Hadamard(z, len(z))
	kernels.Mul(z, z, m.d2, 1)
	kernels.Gate(z, z, z)
	kernels.Hadamard(z, len(z))
	kernels.Mul(z, z, m.d3, 1)
}

// kroneckerMLP is Needle 3's: learned transforms with shuffles between them, and a gain that depends on the input.
type kroneckerMLP struct {
	d1, d2, b2, d3, d4 []float32    // [n]
	left, right        [3][]float32 // [a, a] transposed, and [b, b]
	a, b               int
	condIn             []float32 // [rank, width]
	condOut            []float32 // [rank, n]
	shuffles           *[2][]int32
}

func (m *kroneckerMLP) apply(z []float32, s *mlpScratch) {
	width := len(m.condIn) / len(s.condition)
	for i := range s.condition {
		s.condition[i] = kernels.Dot(z[:width], m.condIn[i*width:])
	}
	kernels.Softmax(s.condition[:])

	kernels.Mul(z, z, m.d1, 1)
	m.transform(0, z, s)
	shuffle(z, s.b, m.shuffles[0])

	kernels.Combine(s.a, s.condition[:], m.condOut, len(s.condition), len(z))
	kernels.Mul(z, z, m.d2, 1)
	kernels.MulAdd(z, z, s.a)
	kernels.Add(z, m.b2)
	kernels.Gate(z, z, z)
	m.transform(1, z, s)
	shuffle(z, s.b, m.shuffles[1])

	kernels.Mul(z, z, m.d3, 1)
	m.transform(2, z, s)
	kernels.Mul(z, s.b, m.d4, 1)
}

// transform leaves in s.b the product of z, as a matrix, with a stage's two factors.
func (m *kroneckerMLP) transform(stage int, z []float32, s *mlpScratch) {
	kernels.Combine(s.a, m.left[stage], z, m.a, m.b)
	kernels.Combine(s.b, s.a, m.right[stage], m.b, m.b)
}

func shuffle(dst, src []float32, order []int32) {
	for ; len(order) >= 8 && len(dst) >= 8; dst, order = dst[8:], order[8:] {
		dst[0], dst[1], dst[2], dst[3] = src[order[0]], src[order[1]], src[order[2]], src[order[3]]
		dst[4], dst[5], dst[6], dst[7] = src[order[4]], src[order[5]], src[order[6]], src[order[7]]
	}
	for i, from := range order {
		dst[i] = src[from]
	}
}

func readShuffles(w weights, c *cact.Config) (*[2][]int32, error) {
	var shuffles [2][]int32
	for i := 0; i < len(shuffles) && c.Generation == 3; i++ {
		for _, from := range w.floats(fmt.Sprintf("hada_p%d", i+1), c.HadamardSize()) {
			if !(from >= 0 && from < float32(c.HadamardSize())) {
				return nil, errors.New("the MLP's permutation points outside it")
			}
			shuffles[i] = append(shuffles[i], int32(from))
		}
	}
	return &shuffles, nil
}

func readMLP(w weights, c *cact.Config, shuffles *[2][]int32) mlp {
	n := c.HadamardSize()
	d1, d2, d3 := w.floats("d1", n), w.floats("d2", n), w.floats("d3", n)
	if c.Generation == 2 {
		return &walshMLP{d1, d2, d3}
	}
	m := &kroneckerMLP{
		d1: d1, d2: d2, b2: w.floats("b2", n), d3: d3, d4: w.floats("d4", n), shuffles: shuffles,
		condIn: w.floats("cond_v", cact.ConditionRank, c.Width), condOut: w.floats("cond_u", cact.ConditionRank, n),
	}
	m.a, m.b = c.HadamardBlocks()
	for i := range m.left {
		m.left[i], m.right[i] = w.floats(fmt.Sprintf("w%da", i+1), m.a, m.a), w.floats(fmt.Sprintf("w%db", i+1), m.b, m.b)
	}
	return m
}
