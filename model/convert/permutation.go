package convert

import (
	"math/bits"

	"gonum.org/v1/gonum/mathext/prng"

	"github.com/thimble/thimble/model/cact"
)

// permutation returns hada_p1 or hada_p2, which a checkpoint lacks: Needle 3 draws them from fixed seeds.
// A model that was also trained at half its width shuffles each half apart.
func permutation(slot cact.Slot, halves bool) []float32 {
	const secondHalf = 977 // added to the seed
	seed := uint64(11)
	if slot.Name == "hada_p2" {
		seed = 13
	}
	values := make([]float32, slot.Shape[0])
	for i := range values {
		values[i] = float32(i)
	}
	if halves {
		shuffle(values[:len(values)/2], seed)
		shuffle(values[len(values)/2:], seed+secondHalf)
	} else {
		shuffle(values, seed)
	}
	return values
}

// shuffle gives the order of NumPy's RandomState(seed).shuffle.
func shuffle(values []float32, seed uint64) {
	source := prng.NewMT19937()
	source.Seed(seed)
	for i := len(values) - 1; i > 0; {
		if j := int(source.Uint32() & (1<<bits.Len(uint(i)) - 1)); j <= i {
			values[i], values[j] = values[j], values[i]
			i--
		}
	}
}
