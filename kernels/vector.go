package kernels

import (
	"math"
	"slices"
	"sync"
)

// In this file the first slice gives the length, the others must be as long, and dst may be one of the inputs.

func whole(x []float32) int { return len(x) &^ 7 }

// Mul sets dst to a*b*scale.
func Mul(dst, a, b []float32, scale float32) {
	n := whole(dst)
	active.mul(dst[:n], a[:n], b[:n], scale)
	mulGo(dst[n:], a[n:], b[n:], scale)
}

// MulAdd adds a*b to dst.
func MulAdd(dst, a, b []float32) {
	n := whole(dst)
	active.mulAdd(dst[:n], a[:n], b[:n])
	mulAddGo(dst[n:], a[n:], b[n:])
}

// Blend sets dst to p*a + q*b.
func Blend(dst, a, b []float32, p, q float32) {
	n := whole(dst)
	active.blend(dst[:n], a[:n], b[:n], p, q)
	blendGo(dst[n:], a[n:], b[n:], p, q)
}

// Add adds x to dst.
func Add(dst, x []float32) { Blend(dst, dst, x, 1, 1) }

// Scale sets dst to scale*x.
func Scale(dst, x []float32, scale float32) { Blend(dst, x, x, scale, 0) }

// Dot returns the sum of a*b.
func Dot(a, b []float32) float32 {
	n := whole(a)
	sum := active.dot(a[:n], b[:n])
	for i := n; i < len(a); i++ {
		sum += float32(a[i] * b[i])
	}
	return sum
}

// InverseRMS returns one over the root mean square of x.
func InverseRMS(x []float32, epsilon float32) float32 {
	return 1 / float32(math.Sqrt(float64(Dot(x, x)/float32(len(x))+epsilon)))
}

// RMSNorm sets dst to x at unit root mean square, times weight.
func RMSNorm(dst, x, weight []float32, epsilon float32) {
	Mul(dst, x, weight, InverseRMS(x[:len(dst)], epsilon))
}

// Gate sets dst to a*sigmoid(by). With by as a, that is SiLU.
func Gate(dst, a, by []float32) {
	n := whole(dst)
	active.gate(dst[:n], a[:n], by[:n])
	gateGo(dst[n:], a[n:], by[n:])
}

// Sigmoid returns 1/(1+exp(-x)).
func Sigmoid(x float32) float32 { return gated(1, x) }

// Exp returns e to the power x, for x up to 88.
func Exp(x float32) float32 { return exp2(float32(x * math.Log2E)) }

func largest(x []float32) float32 {
	n := whole(x)
	return max(active.max(x[:n]), maxGo(x[n:]))
}

func absMax(x []float32) float32 {
	n := whole(x)
	return max(active.absMax(x[:n]), absMaxGo(x[n:]), tiny)
}

// ArgMax returns the index of the first largest value.
func ArgMax(x []float32) int {
	const stretch = 512
	best, at := float32(-math.MaxFloat32), 0
	for i := 0; i < len(x); i += stretch {
		if m := largest(x[i:min(i+stretch, len(x))]); m > best {
			best, at = m, i
		}
	}
	return at + max(slices.Index(x[at:], best), 0)
}

// expSum sets dst to exp(x-shift), and returns its sum.
func expSum(dst, x []float32, shift float32) float32 {
	n := whole(x)
	sum := active.exp2Sum(dst[:n], x[:n], shift, math.Log2E)
	for i := n; i < len(x); i++ {
		dst[i] = Exp(x[i] - shift)
		sum += dst[i]
	}
	return sum
}

// Softmax turns scores into probabilities, in place.
func Softmax(x []float32) { Scale(x, x, 1/expSum(x, x, largest(x))) }

// LogSumExp returns what turns a logit x into a log-probability: x - top - logSum.
func LogSumExp(logits []float32) (top, logSum float32) {
	scratch := expScratch.Get().(*[1024]float32)
	defer expScratch.Put(scratch)
	top = largest(logits)
	var sum float64
	for part := range slices.Chunk(logits, len(scratch)) {
		sum += float64(expSum(scratch[:], part, top))
	}
	return top, float32(math.Log(sum))
}

var expScratch = sync.Pool{New: func() any { return new([1024]float32) }}

// Hadamard applies the orthonormal Walsh-Hadamard transform to each group of x, in place.
// The group is a power of two that divides len(x). The transform is its own inverse.
func Hadamard(x []float32, group int) {
	scale := float32(1 / math.Sqrt(float64(group)))
	if group < 64 {
		hadamardGo(x, group, scale)
		return
	}
	active.hadamard64(x, scale)
	for half := 64; half < group; half *= 2 {
		for i := 0; i < len(x); i += 2 * half {
			active.butterfly(x[i:i+half], x[i+half:i+2*half])
		}
	}
}

// Sinkhorn replaces an n by n matrix of logits by their exponentials, with rows and columns normalised in turn.
func Sinkhorn(m []float32, n, rounds int) {
	for row := range slices.Chunk(m[:n*n], n) {
		top := maxGo(row)
		for i := range row {
			row[i] -= top
		}
	}
	expSum(m, m[:n*n], 0)
	if n == 4 {
		active.sinkhorn(m[:16], rounds)
		return
	}
	for range rounds {
		normalise(m, n, n, 1)
		normalise(m, n, 1, n)
	}
}

// normalise divides each of n lines, which start step apart, by the sum of its n values, stride apart.
func normalise(m []float32, n, step, stride int) {
	for line := range n {
		var sum float32
		for i := range n {
			sum += m[line*step+i*stride]
		}
		for i := range n {
			m[line*step+i*stride] /= max(sum, leastSum)
		}
	}
}

// Combine sets dst to the float product of a, with k columns, and b, with k rows of n. Here dst is no input.
func Combine(dst, a, b []float32, k, n int) {
	b = b[:k*n]
	for len(a) > 0 {
		kernel, rows, done := active.combine1, 1, n&^31
		if len(a) >= 4*k {
			kernel, rows, done = active.combine4, 4, n&^15
		}
		kernel(dst[:rows*n], a[:rows*k], b, k, n)
		for r := 0; r < rows && done < n; r++ {
			combineColumns(dst[r*n:][:n], a[r*k:][:k], b, done, n)
		}
		dst, a = dst[rows*n:], a[rows*k:]
	}
}
