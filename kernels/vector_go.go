package kernels

import "math"

const (
	tiny     = 1e-30 // stands in for a largest magnitude of zero
	leastSum = 1e-37
	rounder  = 1<<23 + 1<<22 // adding it leaves a small float's nearest integer in the low bits
)

func round(x float32) int32 { return int32(math.Float32bits(x+rounder) - math.Float32bits(rounder)) }

// exp2 is within 2e-7 of two to the power x, and exactly zero from -127 down.
func exp2(x float32) float32 {
	if x < -127 {
		return 0
	}
	shifted := x + (rounder + 127)
	fraction := x - (shifted - (rounder + 127))
	y := float32(fraction*0.0013218672) + 0.009671698
	y = float32(y*fraction) + 0.05550893
	y = float32(y*fraction) + 0.24022238
	y = float32(y*fraction) + 0.6931469
	y = float32(y*fraction) + 1
	return float32(y * math.Float32frombits(math.Float32bits(shifted)<<23))
}

func gated(a, by float32) float32 { return a / (exp2(min(float32(by*-math.Log2E), 100)) + 1) }

// lanes are eight running sums, as a vector register holds them.
type lanes [8]float32

func (v *lanes) sum() float32 {
	return ((v[0] + v[4]) + (v[2] + v[6])) + ((v[1] + v[5]) + (v[3] + v[7]))
}

func mulGo(dst, a, b []float32, scale float32) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] = a[i] * b[i] * scale
	}
}

func mulAddGo(dst, a, b []float32) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] += float32(a[i] * b[i])
	}
}

func blendGo(dst, a, b []float32, p, q float32) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] = float32(a[i]*p) + float32(b[i]*q)
	}
}

func dotGo(a, b []float32) float32 {
	var sums [32]float32
	b = b[:len(a)]
	for ; len(a) >= 32 && len(b) >= 32; a, b = a[32:], b[32:] {
		for i := range sums {
			sums[i] += float32(a[i] * b[i])
		}
	}
	for i := range a {
		sums[i&7] += float32(a[i] * b[i])
	}
	var v lanes
	for i := range v {
		v[i] = (sums[i] + sums[8+i]) + (sums[16+i] + sums[24+i])
	}
	return v.sum()
}

func maxGo(a []float32) float32 {
	top := float32(-math.MaxFloat32)
	for _, v := range a {
		if v > top {
			top = v
		}
	}
	return top
}

func absMaxGo(a []float32) float32 {
	var top uint32
	for _, v := range a {
		top = max(top, math.Float32bits(v)&math.MaxInt32)
	}
	return math.Float32frombits(top)
}

func gateGo(dst, a, by []float32) {
	a, by = a[:len(dst)], by[:len(dst)]
	for i := range dst {
		dst[i] = gated(a[i], by[i])
	}
}

func exp2SumGo(dst, x []float32, shift, scale float32) float32 {
	var sums lanes
	x = x[:len(dst)]
	for i := range dst {
		dst[i] = exp2(float32((x[i] - shift) * scale))
		sums[i&7] += dst[i]
	}
	return sums.sum()
}

func hadamard64Go(x []float32, scale float32) { hadamardGo(x, 64, scale) }

func hadamardGo(x []float32, group int, scale float32) {
	half := 1
	if group >= 8 { // three stages at once, where a loop would cost more than its sums
		for rest := x; len(rest) >= 8; rest = rest[8:] {
			rest[0], rest[1], rest[2], rest[3] = hadamard4(rest[0], rest[1], rest[2], rest[3])
			e, f, g, h := hadamard4(rest[4], rest[5], rest[6], rest[7])
			rest[0], rest[4], rest[1], rest[5] = rest[0]+e, rest[0]-e, rest[1]+f, rest[1]-f
			rest[2], rest[6], rest[3], rest[7] = rest[2]+g, rest[2]-g, rest[3]+h, rest[3]-h
		}
		half = 8
	}
	for ; half < group; half *= 2 {
		for i := 0; i < len(x); i += 2 * half {
			butterflyGo(x[i:i+half], x[i+half:i+2*half])
		}
	}
	for i := range x {
		x[i] *= scale
	}
}

func hadamard4(a, b, c, d float32) (_, _, _, _ float32) {
	a, b, c, d = a+b, a-b, c+d, c-d
	return a + c, b + d, a - c, b - d
}

func butterflyGo(a, b []float32) {
	b = b[:len(a)]
	for i := range a {
		a[i], b[i] = a[i]+b[i], a[i]-b[i]
	}
}

func rotateGo(a, b, cos, sin []float32) {
	b, cos, sin = b[:len(a)], cos[:len(a)], sin[:len(a)]
	for i := range a {
		a[i], b[i] = float32(a[i]*cos[i])-float32(b[i]*sin[i]), float32(b[i]*cos[i])+float32(a[i]*sin[i])
	}
}

func sinkhornGo(matrix []float32, rounds int) {
	m := (*[16]float32)(matrix)
	divide := func(a, b, c, d *float32) {
		sum := max((*a+*c)+(*b+*d), leastSum)
		*a, *b, *c, *d = *a/sum, *b/sum, *c/sum, *d/sum
	}
	for range rounds {
		for i := 0; i < 16; i += 4 {
			divide(&m[i], &m[i+1], &m[i+2], &m[i+3])
		}
		for i := range 4 {
			divide(&m[i], &m[4+i], &m[8+i], &m[12+i])
		}
	}
}

func combine1Go(dst, a, b []float32, _, n int) { combineColumns(dst, a, b, 0, n&^31) }

func combine4Go(dst, a, b []float32, k, n int) {
	for r := range 4 {
		combineColumns(dst[r*n:][:n], a[r*k:][:k], b, 0, n&^15)
	}
}

// combineColumns computes some columns of one row of a float product.
func combineColumns(dst, a, b []float32, from, to int) {
	n := len(dst)
	for ; from+4 <= to; from += 4 {
		var s0, s1, s2, s3 float32
		at := uint(from)
		for _, f := range a {
			if at+4 <= uint(len(b)) && at < at+4 { // always, but it spares the bounds checks
				row := b[at : at+4 : at+4]
				s0, s1, s2, s3 = s0+float32(f*row[0]), s1+float32(f*row[1]), s2+float32(f*row[2]), s3+float32(f*row[3])
			}
			at += uint(n)
		}
		*(*[4]float32)(dst[from:]) = [4]float32{s0, s1, s2, s3}
	}
	for ; from < to; from++ {
		var sum float32
		for i, f := range a {
			sum += float32(f * b[i*n+from])
		}
		dst[from] = sum
	}
}
