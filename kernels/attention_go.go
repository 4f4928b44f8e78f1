package kernels

import "unsafe"

func weighGo(x, by []float32) (largest, sum float32) {
	var sums lanes
	by = by[:len(x)]
	for i := range x {
		w := float32(x[i] * by[i])
		x[i], sums[i&7] = w, sums[i&7]+w
		if w > largest {
			largest = w
		}
	}
	return largest, sums.sum()
}

func round16Go(dst []int16, stride int, x []float32, scale float32) {
	for i := 0; 16*i < len(x); i++ {
		part := x[16*i : min(16*i+16, len(x))]
		to := dst[i*stride:][:len(part)]
		for j, v := range part {
			to[j] = int16(round(float32(v * scale)))
		}
	}
}

// pairSums are the sums of sixteen columns, for two rows at once in the halves of a word.
type pairSums [16]int64

// add multiplies each run of sixteen pairs of int8 by the next pair of first and of second.
func (s *pairSums) add(pairs []int8, first, second []int16) {
	for ; len(pairs) >= 64 && len(first) >= 4 && len(second) >= 4; pairs, first, second = pairs[64:], first[4:], second[4:] {
		a, b := int64(first[0])+int64(second[0])<<32, int64(first[1])+int64(second[1])<<32
		c, d := int64(first[2])+int64(second[2])<<32, int64(first[3])+int64(second[3])<<32
		p := (*[64]int8)(pairs)
		for i := range s {
			s[i] += int64(p[2*i])*a + int64(p[2*i+1])*b + int64(p[32+2*i])*c + int64(p[33+2*i])*d
		}
	}
}

func (s *pairSums) store(first, second []float32) {
	a, b := (*[16]float32)(first), (*[16]float32)(second)
	for i, sum := range s {
		a[i], b[i] = float32(int32(sum)), float32(int32((sum+1<<31)>>32))
	}
}

func pageInts(page *byte, offset, n int) []int8 {
	return unsafe.Slice((*int8)(unsafe.Pointer(at(page, offset))), n)
}

func scoresGo(rows int) func([]float32, int, []int16, []*byte, int, int) {
	return func(dst []float32, stride int, queries []int16, pages []*byte, offset, pairs int) {
		for i, page := range pages {
			scales := pageScales(at(page, offset+32*pairs))
			for r := 0; r < rows; r += 2 {
				next := min(r+1, rows-1)
				var sums pairSums
				sums.add(pageInts(page, offset, 32*pairs), queries[r*MaxHead:], queries[next*MaxHead:])
				sums.store(dst[r*stride+i*PageTokens:], dst[next*stride+i*PageTokens:])
			}
			for r := range rows {
				scores := dst[r*stride+i*PageTokens:][:PageTokens]
				mulGo(scores, scores, scales[:], 1)
			}
		}
	}
}

func valuesGo(rows int) func([]float32, []int16, []*byte, int) {
	return func(dst []float32, weights []int16, pages []*byte, offset int) {
		for r := 0; r < rows; r += 2 {
			next := min(r+1, rows-1)
			var sums pairSums
			for i, page := range pages {
				w := weights[i*MaxQueries*PageTokens:]
				sums.add(pageInts(page, offset, 16*PageTokens), w[r*PageTokens:], w[next*PageTokens:])
			}
			sums.store(dst[r*MaxHead:], dst[next*MaxHead:])
		}
	}
}
