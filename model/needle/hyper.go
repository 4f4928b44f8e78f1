package needle

import (
	"slices"

	"github.com/thimble/thimble/kernels"
	"github.com/thimble/thimble/model/cact"
)

const sinkhornRounds = 20

// The three mixes of a hyper-connection: lanes into the block, the block into the lanes, and lanes into lanes.
const (
	pre = iota
	post
	res
)

// hyperConnection mixes the lanes, with weights that depend on the lanes themselves.
type hyperConnection struct {
	phi    []*kernels.Matrix // by mix: [lanes, lanes*width] twice, and [lanes*lanes, lanes*width]
	column [3]int            // where each mix's logits start in the product
	gain   [3]float32
	bias   [3][]float32
}

func readHyperConnection(w weights, c *cact.Config, i int) (h hyperConnection) {
	column := 0
	for mix, name := range []string{pre: "pre", post: "post", res: "res"} {
		n := []int{c.Lanes, c.Lanes, c.Lanes * c.Lanes}[mix]
		phi := w.matrix(cact.LayerName(i, "mhc_phi_"+name), n, c.Lanes*c.Width)
		gains, biases := w.floats("mhc_a_"+name, c.Layers), w.floats("mhc_b_"+name, c.Layers, n)
		if w.file.Err() != nil {
			return h
		}
		h.phi, h.column[mix], h.gain[mix], h.bias[mix] = append(h.phi, phi), column, gains[i], slices.Clone(biases[i*n:][:n])
		column += phi.PaddedRows()
	}
	// Each block prefers a lane of its own.
	for lane := range c.Lanes {
		if lane == i%c.Lanes {
			h.bias[pre][lane] += 4
		} else {
			h.bias[pre][lane] -= 4
			h.bias[post][lane] -= 4
		}
	}
	return h
}

// logits finishes a mix's part of the product, in place. The product was of lanes not yet at unit RMS.
func (h *hyperConnection) logits(mix int, product []float32, inverseRMS float32) []float32 {
	x := product[h.column[mix]:][:len(h.bias[mix])]
	for i, bias := range h.bias[mix] {
		x[i] = float32(x[i]*inverseRMS*h.gain[mix]) + bias
	}
	return x
}

// read sets dst to the block's input.
func (h *hyperConnection) read(dst, lanes, product []float32, inverseRMS float32) {
	shares := h.logits(pre, product, inverseRMS)
	for i, x := range shares {
		shares[i] = kernels.Sigmoid(x)
	}
	kernels.Combine(dst, shares, lanes, len(shares), len(dst))
}

// write sets dst to the new lanes. In lanes, what the block adds follows the old ones. Mixing is scratch.
func (h *hyperConnection) write(dst, lanes, product []float32, inverseRMS float32, mixing []float32) {
	shares, exchange := h.logits(post, product, inverseRMS), h.logits(res, product, inverseRMS)
	n := len(shares)
	kernels.Sinkhorn(exchange, n, sinkhornRounds)
	for i, x := range shares {
		copy(mixing[i*(n+1):], exchange[i*n:][:n])
		mixing[i*(n+1)+n] = 2 * kernels.Sigmoid(x)
	}
	kernels.Combine(dst, mixing[:n*(n+1)], lanes, n+1, len(dst)/n)
}
