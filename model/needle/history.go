package needle

import (
	"github.com/thimble/thimble/kernels"
	"github.com/thimble/thimble/kvcache"
)

// history remembers the last rows before a batch, in a ring by position. Before position 0 they are zero.
type history struct {
	rows         []float32
	reach, width int
}

func (h *history) slot(position int) []float32 {
	return h.rows[(position+h.reach)%h.reach*h.width:][:h.width]
}

// row returns a token of the batch that starts at position start, or one before it if token is negative.
func (h *history) row(batch kvcache.Rows, start, token int) []float32 {
	if token < 0 {
		return h.slot(start + token)
	}
	return batch.Row(token)
}

// remember takes in a batch that is done with.
func (h *history) remember(batch kvcache.Rows, start, tokens int) {
	for token := max(0, tokens-h.reach); token < tokens; token++ {
		copy(h.slot(start+token), batch.Row(token))
	}
}

// convolve sets dst to a causal convolution of the columns from column on. Taps is [taps, len(dst)].
func (h *history) convolve(dst, taps []float32, dilation int, batch kvcache.Rows, start, token, column int) {
	kernels.Mul(dst, taps, batch.Row(token)[column:], 1)
	for tap := 1; tap*len(dst) < len(taps); tap++ {
		kernels.MulAdd(dst, taps[tap*len(dst):], h.row(batch, start, token-tap*dilation)[column:])
	}
}
