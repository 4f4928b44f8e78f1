package kernels

import "encoding/binary"

const tileStep = tileTokens * stepColumns

func quantizeGo(dst []int8, meta []groupMeta, x []float32, groups, group int) {
	for g := range groups {
		values := x[g*group:][:group]
		top := max(absMaxGo(values), tiny)
		scale, sum := 127/top, int32(0)
		for step := range group / stepColumns {
			to := (*[stepColumns]int8)(dst[(g*group/stepColumns+step)*tileStep:])
			for i, v := range (*[stepColumns]float32)(values[step*stepColumns:]) {
				n := round(float32(v * scale))
				to[i], sum = int8(n), sum-n
			}
		}
		meta[g*tileTokens] = groupMeta{top / 127, sum}
	}
}

// productGo packs several small integers in a word, so that one multiply does the work of two to four.
func productGo(bits, tokens int) productKernel {
	return func(dst []float32, stride int, codes, scales []byte, x []int8, meta []groupMeta, table *levelTable, panels, steps int) {
		var levels [256]uint64
		var words [maxGroup / 2]uint64
		if bits <= 4 {
			spreadLevels(&levels, table, bits)
		}
		groups, groupBytes := len(meta)/tileTokens, steps*32*bits
		for token := range tokens {
			totals := dst[token*stride:][:panels*panelRows]
			clear(totals)
			for g := range groups {
				values, m := x[g*steps*tileStep+token*stepColumns:], meta[g*tileTokens+token]
				if bits <= 4 {
					spreadValues(words[:steps*4*bits], values, bits)
				}
				for panel := range panels {
					var sums [panelRows]int32
					at := panel*groups + g
					if group := codes[at*groupBytes:][:groupBytes]; bits <= 4 {
						sumTabled(&sums, group, words[:], &levels, uint(64-8*bits))
					} else {
						sumLinear(&sums, group, values, bits, m.minusSum)
					}
					total, scale := (*lanes)(totals[panel*panelRows:]), (*[2 * panelRows]byte)(scales[2*panelRows*at:])
					for r, sum := range &sums {
						total[r] += float32(float32(sum) * float32(m.scale*half(scale[2*r:])))
					}
				}
			}
			for i := range totals {
				totals[i] *= table.factor
			}
		}
	}
}

// spreadLevels gives each byte of codes a word with their levels, first code lowest.
func spreadLevels(levels *[256]uint64, table *levelTable, bits int) {
	var nibbles [16]uint64
	offset := uint64(layouts[bits].offset)
	for i := range nibbles {
		nibbles[i] = uint64(table.low[i]) - offset
		if bits == 2 {
			nibbles[i] += (uint64(table.high[i]) - offset) << 16
		}
	}
	for i := range levels {
		levels[i] = nibbles[i&15] + nibbles[i>>4]<<32
	}
}

// spreadValues gives each byte of a row's codes a word with their activations, first highest.
// The top lane of that word times the levels' word is then their dot product.
func spreadValues(words []uint64, values []int8, bits int) {
	for step := 0; len(words) > 0; step, words = step+1, words[4*bits:] {
		x := (*[stepColumns]int8)(values[step*tileStep:])
		if bits == 2 {
			w := (*[8]uint64)(words)
			for i := range 4 {
				w[i] = uint64(x[i])<<48 + uint64(x[4+i])<<32 + uint64(x[8+i])<<16 + uint64(x[12+i])
				w[4+i] = uint64(x[16+i])<<48 + uint64(x[20+i])<<32 + uint64(x[24+i])<<16 + uint64(x[28+i])
			}
			continue
		}
		w := (*[16]uint64)(words)
		for i := range 4 {
			w[i], w[4+i] = uint64(x[i])<<32+uint64(x[4+i]), uint64(x[8+i])<<32+uint64(x[12+i])
			w[8+i], w[12+i] = uint64(x[16+i])<<32+uint64(x[20+i]), uint64(x[24+i])<<32+uint64(x[28+i])
		}
	}
}

// sumTabled keeps each product's top lane, which starts at bit below.
func sumTabled(sums *[panelRows]int32, codes []byte, words []uint64, levels *[256]uint64, below uint) {
	s, l, carry := *sums, levels[:], uint64(1)<<(below-1)
	for ; len(codes) >= 32 && len(words) >= 4; codes, words = codes[32:], words[4:] {
		c, w0, w1, w2, w3 := (*[32]byte)(codes), words[0], words[1], words[2], words[3]
		s[0] += int32(int64(l[c[0]]*w0+l[c[1]]*w1+l[c[2]]*w2+l[c[3]]*w3+carry) >> (below & 63))
		s[1] += int32(int64(l[c[4]]*w0+l[c[5]]*w1+l[c[6]]*w2+l[c[7]]*w3+carry) >> (below & 63))
		s[2] += int32(int64(l[c[8]]*w0+l[c[9]]*w1+l[c[10]]*w2+l[c[11]]*w3+carry) >> (below & 63))
		s[3] += int32(int64(l[c[12]]*w0+l[c[13]]*w1+l[c[14]]*w2+l[c[15]]*w3+carry) >> (below & 63))
		s[4] += int32(int64(l[c[16]]*w0+l[c[17]]*w1+l[c[18]]*w2+l[c[19]]*w3+carry) >> (below & 63))
		s[5] += int32(int64(l[c[20]]*w0+l[c[21]]*w1+l[c[22]]*w2+l[c[23]]*w3+carry) >> (below & 63))
		s[6] += int32(int64(l[c[24]]*w0+l[c[25]]*w1+l[c[26]]*w2+l[c[27]]*w3+carry) >> (below & 63))
		s[7] += int32(int64(l[c[28]]*w0+l[c[29]]*w1+l[c[30]]*w2+l[c[31]]*w3+carry) >> (below & 63))
	}
	*sums = s
}

// sumLinear takes two rows at a time, in the halves of a word.
func sumLinear(sums *[panelRows]int32, codes []byte, values []int8, bits int, minusSum int32) {
	const everyByte, firstBytes = 0x0101010101010101, 0x000000ff000000ff
	l := &layouts[bits]
	offset, flip := l.offset, uint64(0)
	if offset == 0 {
		offset, flip = 128, 128*everyByte
	}
	var pairs [panelRows / 2]uint64
	for step := range len(codes) / (32 * bits) {
		x := (*[stepColumns]int8)(values[step*tileStep:])
		for v, pieces := range &l.codes {
			var words [panelRows / 2]uint64
			for _, p := range pieces {
				stored, mask := (*[32]byte)(codes[32*(step*bits+p.vector):]), uint64(p.mask)*everyByte
				for i := range words {
					words[i] |= binary.LittleEndian.Uint64(stored[8*i:]) >> (p.from & 7) & mask << (p.at & 7)
				}
			}
			a, b, c, d := uint64(x[4*v]), uint64(x[4*v+1]), uint64(x[4*v+2]), uint64(x[4*v+3])
			for i, w := range &words {
				w ^= flip
				pairs[i] += w&firstBytes*a + w>>8&firstBytes*b + w>>16&firstBytes*c + w>>24&firstBytes*d
			}
		}
	}
	for i, pair := range &pairs {
		sums[2*i], sums[2*i+1] = int32(pair)+offset*minusSum, int32((pair+1<<31)>>32)+offset*minusSum
	}
}
