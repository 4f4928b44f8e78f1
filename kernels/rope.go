package kernels

import "math"

// RoPE rotates heads by their position, pairing each value of the first half with one of the second.
type RoPE struct {
	frequencies []float32
	angles      []float32 // for each token, the cosines and then the sines
}

// NewRoPE returns the rotations for heads of an even size, with room for a batch of tokens.
func NewRoPE(size, tokens int, theta float32) *RoPE {
	r := &RoPE{make([]float32, size/2), make([]float32, tokens*size)}
	for i := range r.frequencies {
		r.frequencies[i] = 1 / float32(math.Pow(float64(theta), float64(float32(2*i)/float32(size))))
	}
	return r
}

// Place gives a token of the batch its position.
func (r *RoPE) Place(token, position int) {
	half := len(r.frequencies)
	angles := r.angles[2*half*token:]
	for i, f := range r.frequencies {
		sin, cos := math.Sincos(float64(float32(f * float32(position))))
		angles[i], angles[half+i] = float32(cos), float32(sin)
	}
}

// Apply rotates each of a token's heads, in place.
func (r *RoPE) Apply(token int, heads []float32) {
	half := len(r.frequencies)
	cos, sin := r.angles[2*half*token:][:half], r.angles[2*half*token+half:][:half]
	n := whole(cos)
	for ; len(heads) > 0; heads = heads[2*half:] {
		a, b := heads[:half], heads[half:2*half]
		active.rotate(a[:n], b, cos, sin)
		rotateGo(a[n:], b[n:], cos[n:], sin[n:])
	}
}
