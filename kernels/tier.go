// Package kernels holds the arithmetic that matters, in tiers that are chosen once for the CPU.
//
// Every kernel has a plain Go twin, and all tiers give the same bits: sums are either integer or taken in one
// fixed order, and no multiply is fused with an add. That is why products here are wrapped in float32().
package kernels

//go:generate go run -C gen . ..

import (
	"fmt"
	"os"
	"strings"
)

// tier is one implementation of every kernel. Lengths are multiples of eight; the exported wrappers finish the rest.
type tier struct {
	name string

	mul        func(dst, a, b []float32, scale float32)
	mulAdd     func(dst, a, b []float32)
	blend      func(dst, a, b []float32, p, q float32)
	dot        func(a, b []float32) float32
	max        func(a []float32) float32
	absMax     func(a []float32) float32
	gate       func(dst, a, by []float32)
	exp2Sum    func(dst, x []float32, shift, scale float32) float32
	hadamard64 func(x []float32, scale float32)
	butterfly  func(a, b []float32)
	rotate     func(a, b, cos, sin []float32)
	sinkhorn   func(m []float32, rounds int)
	combine1   func(dst, a, b []float32, k, n int)
	combine4   func(dst, a, b []float32, k, n int)

	quantize func(dst []int8, meta []groupMeta, x []float32, groups, group int)
	product  [len(layouts)][tileTokens + 1]productKernel // by bits and tokens

	weigh   func(x, by []float32) (largest, sum float32)
	round16 func(dst []int16, stride int, x []float32, scale float32)
	scores  [MaxQueries + 1]func(dst []float32, stride int, queries []int16, pages []*byte, offset, pairs int)
	values  [MaxQueries + 1]func(dst []float32, weights []int16, pages []*byte, offset int)
}

type productKernel func(dst []float32, stride int, codes, scales []byte, x []int8, meta []groupMeta,
	table *levelTable, panels, steps int)

var active, errTier = chooseTier(os.Getenv("THIMBLE_KERNEL"))

// Tier names the kernels in use. It fails if THIMBLE_KERNEL asks for a tier that this CPU cannot run.
func Tier() (string, error) { return active.name, errTier }

// tiers lists what this CPU can run, best first.
func tiers() []tier { return append(simdTiers(), tierGo()) }

func chooseTier(name string) (tier, error) {
	all := tiers()
	var names []string
	for _, t := range all {
		if name == "" || name == t.name {
			return t, nil
		}
		names = append(names, t.name)
	}
	return all[0], fmt.Errorf("THIMBLE_KERNEL is %q, but this CPU runs only: %s", name, strings.Join(names, ", "))
}

func tierGo() tier {
	t := tier{
		name: "go", mul: mulGo, mulAdd: mulAddGo, blend: blendGo, dot: dotGo, max: maxGo, absMax: absMaxGo,
		gate: gateGo, exp2Sum: exp2SumGo, hadamard64: hadamard64Go, butterfly: butterflyGo, rotate: rotateGo,
		sinkhorn: sinkhornGo, combine1: combine1Go, combine4: combine4Go,
		quantize: quantizeGo, weigh: weighGo, round16: round16Go,
	}
	for bits := range t.product {
		for tokens := range t.product[bits] {
			t.product[bits][tokens] = productGo(bits, tokens)
		}
	}
	for rows := range t.scores {
		t.scores[rows], t.values[rows] = scoresGo(rows), valuesGo(rows)
	}
	return t
}
