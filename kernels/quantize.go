package kernels

import "github.com/x448/float16"

// QuantizeRow fills an empty row of a matrix of 5, 6 or 8 bits with the nearest it can hold to weights.
// It overwrites weights, which has PaddedCols floats. Rows of different panels may be filled concurrently.
func (m *Matrix) QuantizeRow(row int, weights []float32) {
	Hadamard(weights, m.Group)
	codes, scales := make([]uint8, len(weights)), make([]uint16, m.groups())
	lowest, highest := -int32(1)<<(m.Bits-1), int32(1)<<(m.Bits-1)-1
	rounded := make([]int16, m.Group)
	levels := make([]float32, m.Group)
	for g := range scales {
		group := weights[g*m.Group:][:m.Group]
		// The largest weight goes to the negative side, which has one level more. Try clipping it a little.
		peak := absMax(group)
		if largest(group) == peak {
			peak = -peak
		}
		fit := func(inverse float32) (cross, square float32) {
			active.round16(rounded, 16, group, inverse)
			for i, n := range rounded {
				levels[i] = float32(min(max(int32(n), lowest), highest))
			}
			return Dot(levels, group), max(Dot(levels, levels), 1)
		}
		var best, bestInverse float32
		for reach := float32(-1); reach <= 1.5; reach += 0.25 {
			inverse := (reach - float32(lowest)) / peak
			if cross, square := fit(inverse); cross*cross/square >= best {
				best, bestInverse = cross*cross/square, inverse
			}
		}
		cross, square := fit(bestInverse)
		scales[g] = float16.Fromfloat32(cross / square).Bits()
		for i, level := range levels {
			codes[g*m.Group+i] = uint8(int32(level) + layouts[m.Bits].offset)
		}
	}
	m.SetRow(row, codes, scales)
}
