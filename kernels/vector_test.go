package kernels

import (
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
)

func randomFloats(rng *rand.Rand, n int) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = float32(rng.NormFloat64())
	}
	return x
}

// onEveryTier runs compute with the same random numbers on each tier, and wants the plain Go tier's very bits.
func onEveryTier(t *testing.T, rounds int, compute func(t *testing.T, rng *rand.Rand) []float32) {
	t.Helper()
	defer func(chosen tier) { active = chosen }(active)
	for seed := range uint64(rounds) {
		var want []float32
		for _, active = range slices.Backward(tiers()) {
			got := compute(t, rand.New(rand.NewPCG(seed, 1)))
			if want == nil {
				want = got
			}
			for i := range want {
				if got[i] != want[i] {
					t.Fatalf("seed %d: value %d is %v on %s, and %v in plain Go", seed, i, got[i], active.name, want[i])
				}
			}
		}
	}
}

func wantNear(t *testing.T, what string, got float32, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(float64(got)-want) <= tolerance) {
		t.Fatalf("%s on %s is %v, want %v within %v", what, active.name, got, want, tolerance)
	}
}

func TestLanewiseKernels(t *testing.T) {
	type formula func(old, a, b float64) float64
	for name, c := range map[string]struct {
		run  func(dst, a, b []float32)
		want formula
	}{
		"Mul":    {func(d, a, b []float32) { Mul(d, a, b, 3) }, func(_, a, b float64) float64 { return 3 * a * b }},
		"MulAdd": {MulAdd, func(d, a, b float64) float64 { return d + a*b }},
		"Blend":  {func(d, a, b []float32) { Blend(d, a, b, 3, -7) }, func(_, a, b float64) float64 { return 3*a - 7*b }},
		"Gate":   {Gate, func(_, a, b float64) float64 { return a / (1 + math.Exp(-b)) }},
	} {
		onEveryTier(t, 30, func(t *testing.T, rng *rand.Rand) []float32 {
			n := rng.IntN(100)
			old, a, b := randomFloats(rng, n+1), randomFloats(rng, n), randomFloats(rng, n)
			Scale(b, b, float32(1+rng.IntN(2)*60))
			dst := slices.Clone(old)
			c.run(dst[:n], a, b)
			for i := range n {
				want := c.want(float64(old[i]), float64(a[i]), float64(b[i]))
				wantNear(t, name, dst[i], want, 1e-5*(1+math.Abs(want)))
			}
			wantNear(t, name+" past its end", dst[n], float64(old[n]), 0)
			return dst
		})
	}
}

func TestReductions(t *testing.T) {
	onEveryTier(t, 60, func(t *testing.T, rng *rand.Rand) []float32 {
		n := 1 + rng.IntN(1<<rng.IntN(13))
		a, b := randomFloats(rng, n), randomFloats(rng, n)
		var dot, exps float64
		for i := range a {
			dot, exps = dot+float64(a[i])*float64(b[i]), exps+math.Exp(float64(a[i]))
		}
		wantNear(t, "Dot", Dot(a, b), dot, 1e-4)
		wantNear(t, "ArgMax", a[ArgMax(a)], float64(slices.Max(a)), 0)
		wantNear(t, "absMax", absMax(a), float64(max(slices.Max(a), -slices.Min(a))), 0)
		top, logSum := LogSumExp(a)
		wantNear(t, "LogSumExp", top+logSum, math.Log(exps), 1e-5)
		first := a[0]
		Softmax(a)
		wantNear(t, "Softmax", a[0], math.Exp(float64(first))/exps, 1e-6)
		return append(a, Dot(a, b), logSum)
	})
}

func TestHadamard(t *testing.T) {
	onEveryTier(t, 30, func(t *testing.T, rng *rand.Rand) []float32 {
		group := 1 << rng.IntN(10)
		x := randomFloats(rng, group*(1+rng.IntN(3)))
		y := slices.Clone(x)
		Hadamard(y, group)
		i := rng.IntN(len(x))
		var want float64
		for j := range group {
			want += float64(x[i/group*group+j]) * float64(1-2*(bits.OnesCount(uint(i%group&j))%2))
		}
		wantNear(t, "Hadamard", y[i], want/math.Sqrt(float64(group)), 1e-5)
		return y
	})
}

func TestRoPE(t *testing.T) {
	onEveryTier(t, 20, func(t *testing.T, rng *rand.Rand) []float32 {
		half, position := 1+rng.IntN(40), rng.IntN(100)
		rope, x := NewRoPE(2*half, 2, 1e5), randomFloats(rng, 4*half)
		rope.Place(1, position)
		y := slices.Clone(x)
		rope.Apply(1, y)
		for i := range half {
			sin, cos := math.Sincos(float64(position) * math.Pow(1e5, -float64(i)/float64(half)))
			a, b := float64(x[2*half+i]), float64(x[3*half+i])
			wantNear(t, "first half", y[2*half+i], a*cos-b*sin, 1e-4)
			wantNear(t, "second half", y[3*half+i], b*cos+a*sin, 1e-4)
		}
		return y
	})
}

func TestSinkhornIsDoublyStochastic(t *testing.T) {
	onEveryTier(t, 20, func(t *testing.T, rng *rand.Rand) []float32 {
		n := 2 + rng.IntN(3)
		m := randomFloats(rng, n*n)
		Sinkhorn(m, n, 40)
		for i := range n {
			var row, column float32
			for j := range n {
				row, column = row+m[i*n+j], column+m[j*n+i]
			}
			wantNear(t, "row", row, 1, 1e-3)
			wantNear(t, "column", column, 1, 1e-5)
		}
		return m
	})
}

func TestCombine(t *testing.T) {
	onEveryTier(t, 40, func(t *testing.T, rng *rand.Rand) []float32 {
		m, k, n := 1+rng.IntN(9), 1+rng.IntN(9), 1+rng.IntN(80)
		a, b, dst := randomFloats(rng, m*k), randomFloats(rng, k*n), make([]float32, m*n)
		Combine(dst, a, b, k, n)
		for i, got := range dst {
			var want float64
			for j := range k {
				want += float64(a[i/n*k+j]) * float64(b[j*n+i%n])
			}
			wantNear(t, fmt.Sprint("value ", i), got, want, 1e-5)
		}
		return dst
	})
}

func TestUnknownTierIsNamed(t *testing.T) {
	if _, err := chooseTier("sse9"); err == nil || !strings.Contains(err.Error(), "sse9") {
		t.Fatalf("got %v", err)
	}
	if chosen, err := chooseTier("go"); err != nil || chosen.name != "go" {
		t.Fatalf("got %q, %v", chosen.name, err)
	}
}

// CI names the tier that each emulated CPU must get.
func TestExpectedTier(t *testing.T) {
	want := os.Getenv("THIMBLE_TEST_TIER")
	if got, err := Tier(); err != nil || want != "" && got != want {
		t.Fatalf("got %q, %v; want %q", got, err, want)
	}
}
