package llama

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/thimble/thimble/internal/view"
	"github.com/thimble/thimble/kernels"
)

// head is the retrieval head that tuning/head.py trains. It takes a weighted mean over tokens of the states
// of a few layers, each at unit root mean square, and projects that.
type head struct {
	headHeader
	layers       []uint32  // rising; 0 is the embedding, and k the output of block k
	mean         []float32 // [layers][width]
	scales       []float32 // [size], of each row of the projection
	tokenWeights []uint8   // [vocabulary]: rare tokens count for more
	projection   []byte    // [size][layers][width] int8
}

// headHeader opens a stored head, which goes on with the slices of [head] in order.
type headHeader struct {
	Magic                            [8]byte
	Version, Width, Size, Vocabulary uint32
	FirstToken                       uint32 // read before the text, since the states at position 0 are unlike any others
	HalfWeightAt                     uint32 // a token counts 1/(1+position/this)
	Layers                           uint32
}

const (
	headMagic   = "THMBLHED"
	headVersion = 1
	headEpsilon = 1e-5
	maxHeadSide = 1 << 16 // keeps products of sizes from overflowing
)

// parseHead reads a head for states of the given width. The head refers to data, which must not change.
func parseHead(data []byte, width int) (*head, error) {
	h := new(head)
	n, err := binary.Decode(data, binary.LittleEndian, &h.headHeader)
	if err != nil || string(h.Magic[:]) != headMagic {
		return nil, errors.New("not a retrieval head")
	}
	if h.Version != headVersion {
		return nil, fmt.Errorf("the retrieval head has format %d, and this program reads %d", h.Version, headVersion)
	}
	if int64(h.Width) != int64(width) {
		return nil, fmt.Errorf("the retrieval head is for a model of width %d, not %d", h.Width, width)
	}
	data = data[n:]
	layers, size, features := uint64(h.Layers), uint64(h.Size), uint64(h.Layers)*uint64(h.Width)
	if features == 0 || size == 0 || features > maxHeadSide || size > maxHeadSide || h.HalfWeightAt == 0 ||
		h.FirstToken >= h.Vocabulary || 4*(layers+features+size)+uint64(h.Vocabulary)+size*features != uint64(len(data)) {
		return nil, errors.New("the retrieval head does not match its header")
	}
	take := func(n uint64) (part []byte) {
		part, data = data[:n], data[n:]
		return part
	}
	for i := range layers {
		layer := binary.LittleEndian.Uint32(take(4))
		if layer > maxHeadSide || i > 0 && layer <= h.layers[i-1] {
			return nil, errors.New("the retrieval head's layers are out of order")
		}
		h.layers = append(h.layers, layer)
	}
	h.mean, h.scales = view.Floats(take(4*features)), view.Floats(take(4*size))
	h.tokenWeights, h.projection = take(uint64(h.Vocabulary)), data
	return h, nil
}

// size returns the length of an embedding.
func (h *head) size() int { return len(h.scales) }

// depth returns how many blocks the head needs.
func (h *head) depth() int { return int(h.layers[len(h.layers)-1]) }

// shares returns each token's part in the mean. The first token has none.
func (h *head) shares(tokens []int32) ([]float32, error) {
	shares := make([]float32, len(tokens))
	var total float32
	for position, token := range tokens[1:] {
		if int(token) >= len(h.tokenWeights) {
			return nil, fmt.Errorf("the retrieval head knows %d tokens, and not token %d", len(h.tokenWeights), token)
		}
		shares[1+position] = float32(h.tokenWeights[token]) / (1 + float32(position)/float32(h.HalfWeightAt))
		total += shares[1+position]
	}
	kernels.Scale(shares, shares, 1/total)
	return shares, nil
}

// gather adds the states of consecutive tokens at one layer, [tokens][width], to pooled.
func (h *head) gather(pooled []float32, layer int, shares, states []float32) {
	slot, ok := slices.BinarySearch(h.layers, uint32(layer))
	if !ok {
		return
	}
	width := int(h.Width)
	sum := pooled[slot*width:][:width]
	for i := range len(states) / width {
		state := states[i*width:][:width]
		kernels.Blend(sum, sum, state, 1, shares[i]*kernels.InverseRMS(state, headEpsilon))
	}
}

// project turns pooled states, which it overwrites, into a unit vector.
func (h *head) project(pooled []float32) ([]float32, error) {
	kernels.Blend(pooled, pooled, h.mean, 1, -1)
	vector, row := make([]float32, h.size()), make([]float32, len(pooled))
	for i, scale := range h.scales {
		for j, code := range h.projection[i*len(row):][:len(row)] {
			row[j] = float32(int8(code))
		}
		vector[i] = scale * kernels.Dot(row, pooled)
	}
	length := math.Sqrt(float64(kernels.Dot(vector, vector)))
	if !(length > 0) || math.IsInf(length, 0) {
		return nil, errors.New("the retrieval head gave no direction: the model file is damaged")
	}
	kernels.Scale(vector, vector, float32(1/length))
	return vector, nil
}
