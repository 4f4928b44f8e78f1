package main

import (
	"fmt"
	"math"
)

func vectorKernels(f *file) {
	laneKernels(f)
	reductionKernels(f)
	exponentialKernels(f)
	rotationKernels(f)
	f.function("quantize", "dst []int8, meta []groupMeta, x []float32, groups int, group int", "", 0, func() { quantize(f) })
	f.function("sinkhorn", "m []float32, rounds int", "", 0, func() { sinkhorn(f) })
	for _, block := range []struct{ rows, vectors int }{{1, 4}, {4, 2}} {
		f.function(fmt.Sprintf("combine%d", block.rows), "dst []float32, a []float32, b []float32, k int, n int", "", 0,
			func() { combine(f, block.rows, block.vectors) })
	}
}

// lanewise loads the inputs into vectors 0, 1, ..., runs body, and stores vector 0 in dst.
func lanewise(f *file, inputs []string, body func()) {
	dst, n := f.arg("dst"), f.arg("len dst")
	pointers := []reg{}
	for _, name := range inputs {
		pointers = append(pointers, f.arg(name))
	}
	f.each(n, append(pointers, dst), func(i int) {
		for v, p := range pointers {
			f.load(vec(v), p.at(32*i))
		}
		body()
		f.store(dst.at(32*i), 0)
	})
}

func laneKernels(f *file) {
	f.function("mul", "dst []float32, a []float32, b []float32, scale float32", "", 0, func() {
		f.broadcast(2, f.args["scale"])
		lanewise(f, []string{"a", "b"}, func() {
			f.do(fmul, 0, 0, 1)
			f.do(fmul, 0, 0, 2)
		})
	})
	f.function("mulAdd", "dst []float32, a []float32, b []float32", "", 0, func() {
		lanewise(f, []string{"dst", "a", "b"}, func() {
			f.do(fmul, 1, 1, 2)
			f.do(fadd, 0, 0, 1)
		})
	})
	f.function("blend", "dst []float32, a []float32, b []float32, p float32, q float32", "", 0, func() {
		f.broadcast(2, f.args["p"])
		f.broadcast(3, f.args["q"])
		lanewise(f, []string{"a", "b"}, func() {
			f.do(fmul, 0, 0, 2)
			f.do(fmul, 1, 1, 3)
			f.do(fadd, 0, 0, 1)
		})
	})
}

func reductionKernels(f *file) {
	// fold combines vector 4 of each turn into one of four running vectors.
	fold := func(o op, pointers []reg, term func(i int)) {
		f.each(f.arg("len a"), pointers, func(i int) {
			term(i)
			f.do(o, vec(i), vec(i), 4)
		})
		f.do(o, 0, 0, 1)
		f.do(o, 2, 2, 3)
		f.do(o, 0, 0, 2)
		f.reduce(o, 0, 1)
		f.storeLane(f.args["result"], 0)
	}
	f.function("dot", "a []float32, b []float32", "result float32", 0, func() {
		a, b := f.arg("a"), f.arg("b")
		for v := range vec(4) {
			f.zero(v)
		}
		fold(fadd, []reg{a, b}, func(i int) {
			f.load(4, a.at(32*i))
			f.load(5, b.at(32*i))
			f.do(fmul, 4, 4, 5)
		})
	})
	for _, kernel := range []string{"max", "absMax"} {
		f.function(kernel, "a []float32", "result float32", 0, func() {
			a := f.arg("a")
			for v := range vec(4) {
				f.floats(v, -math.MaxFloat32)
			}
			f.loadSymbol(5, f.symbol(math.MaxInt32))
			fold(fmax, []reg{a}, func(i int) {
				f.load(4, a.at(32*i))
				if kernel == "absMax" {
					f.do(and, 4, 4, 5)
				}
			})
		})
	}
}

// exp2 returns code that replaces a vector by its power of two, as kernels.exp2 does. It takes vectors 6 to 15.
func exp2(f *file) func(x vec) {
	const whole, power, lowest, rounder, series = 6, 7, 8, 9, 10
	f.floats(lowest, -127)
	f.floats(rounder, 1<<23+1<<22+127)
	for i, c := range []float32{0.0013218672, 0.009671698, 0.05550893, 0.24022238, 0.6931469, 1} {
		f.floats(series+vec(i), c)
	}
	return func(x vec) {
		f.do(fmax, x, x, lowest)
		f.do(fadd, power, x, rounder)
		f.do(fsub, whole, power, rounder)
		f.shiftLeft(power, power, 23)
		f.do(fsub, whole, x, whole)
		f.do(fmul, x, whole, series)
		for i := vec(1); i < 5; i++ {
			f.do(fadd, x, x, series+i)
			f.do(fmul, x, x, whole)
		}
		f.do(fadd, x, x, series+5)
		f.do(fmul, x, x, power)
	}
}

func exponentialKernels(f *file) {
	f.function("gate", "dst []float32, a []float32, by []float32", "", 0, func() {
		exp := exp2(f)
		f.floats(2, -math.Log2E)
		f.floats(3, 100)
		f.floats(4, 1)
		lanewise(f, []string{"a", "by"}, func() {
			f.do(fmul, 1, 1, 2)
			f.do(fmin, 1, 1, 3)
			exp(1)
			f.do(fadd, 1, 1, 4)
			f.do(fdiv, 0, 0, 1)
		})
	})
	f.function("exp2Sum", "dst []float32, x []float32, shift float32, scale float32", "sum float32", 0, func() {
		exp := exp2(f)
		f.zero(1)
		f.broadcast(2, f.args["shift"])
		f.broadcast(3, f.args["scale"])
		lanewise(f, []string{"x"}, func() {
			f.do(fsub, 0, 0, 2)
			f.do(fmul, 0, 0, 3)
			exp(0)
			f.do(fadd, 1, 1, 0)
		})
		f.reduce(fadd, 1, 0)
		f.storeLane(f.args["sum"], 1)
	})
}

func rotationKernels(f *file) {
	f.function("hadamard64", "x []float32, scale float32", "", 0, func() { hadamard64(f) })
	f.function("butterfly", "a []float32, b []float32", "", 0, func() {
		a, b := f.arg("a"), f.arg("b")
		f.each(f.arg("len a"), []reg{a, b}, func(i int) {
			f.load(0, a.at(32*i))
			f.load(1, b.at(32*i))
			f.do(fadd, 2, 0, 1)
			f.do(fsub, 1, 0, 1)
			f.store(a.at(32*i), 2)
			f.store(b.at(32*i), 1)
		})
	})
	f.function("rotate", "a []float32, b []float32, cos []float32, sin []float32", "", 0, func() {
		pointers := []reg{f.arg("a"), f.arg("b"), f.arg("cos"), f.arg("sin")}
		f.each(f.arg("len a"), pointers, func(i int) {
			for v, p := range pointers {
				f.load(vec(v), p.at(32*i))
			}
			for v, o := range []op{fsub, fadd} {
				f.do(fmul, 4, vec(v), 2)
				f.do(fmul, 5, vec(1-v), 3)
				f.do(o, 4, 4, 5)
				f.store(pointers[v].at(32*i), 4)
			}
		})
	})
}

// hadamard64 transforms each 64 floats in registers: three stages across lanes, then three across vectors.
func hadamard64(f *file) {
	const signs, scale = 9, 12
	x, n := f.arg("x"), f.arg("len x")
	f.floats(signs, 1, -1)
	f.floats(signs+1, 1, 1, -1, -1)
	f.floats(signs+2, 1, 1, 1, 1, -1, -1, -1, -1)
	f.broadcast(scale, f.args["scale"])
	f.loop(n, 64, func() {
		v, spare := []vec{0, 1, 2, 3, 4, 5, 6, 7}, vec(8)
		for i := range v {
			f.load(v[i], x.at(32*i))
		}
		for stage := range 3 {
			for i := range v {
				f.swap(spare, v[i], 1<<stage)
				f.do(fmul, v[i], v[i], signs+vec(stage))
				f.do(fadd, v[i], v[i], spare)
			}
		}
		for distance := 1; distance < 8; distance *= 2 {
			for i := range v {
				if i&distance == 0 {
					f.do(fadd, spare, v[i], v[i+distance])
					f.do(fsub, v[i+distance], v[i], v[i+distance])
					v[i], spare = spare, v[i]
				}
			}
		}
		for i := range v {
			f.do(fmul, v[i], v[i], scale)
			f.store(x.at(32*i), v[i])
		}
		f.advance(256, x)
	})
}

// quantize rounds each group of x to int8, into one token's places in a tile.
func quantize(f *file) {
	const largest, sum, magnitude, top, tiny = 4, 5, 6, 7, 8
	dst, meta, x, groups, group := f.arg("dst"), f.arg("meta"), f.arg("x"), f.arg("groups"), f.arg("group")
	scan, n := f.register(), f.register()
	f.loadSymbol(magnitude, f.symbol(math.MaxInt32))
	f.floats(top, 127)
	f.floats(tiny, 1e-30)
	f.loop(groups, 1, func() {
		f.move(scan, x)
		f.move(n, group)
		f.do(fmax, largest, tiny, tiny)
		f.loop(n, 32, func() {
			for v := range vec(4) {
				f.load(v, scan.at(32*int(v)))
				f.do(and, v, v, magnitude)
				f.do(fmax, largest, largest, v)
			}
			f.advance(128, scan)
		})
		f.reduce(fmax, largest, 0)
		f.do(fdiv, 0, largest, top)
		f.storeLane(f.operand(meta.at(0)), 0)
		f.do(fdiv, largest, top, largest)
		f.zero(sum)
		f.move(n, group)
		f.loop(n, 32, func() {
			for v := range vec(4) {
				f.load(v, x.at(32*int(v)))
				f.do(fmul, v, v, largest)
				f.round(v, v)
				f.do(isub, sum, sum, v)
			}
			f.storeInt8(dst.at(0), [4]vec{0, 1, 2, 3})
			f.advance(128, x)
			f.advance(32*tileTokens, dst)
		})
		f.reduce(iadd, sum, 0)
		f.storeLane(f.operand(meta.at(4)), sum)
		f.advance(8*tileTokens, meta)
	})
}

// sinkhorn normalises the rows and columns of a 4 by 4 matrix in turn. A vector holds two rows.
func sinkhorn(f *file) {
	const sum, other, tiny = 2, 3, 4
	m := f.arg("m")
	f.floats(tiny, 1e-37)
	f.load(0, m.at(0))
	f.load(1, m.at(32))
	f.loop(f.arg("rounds"), 1, func() {
		for v := range vec(2) {
			f.swap(other, v, 2)
			f.do(fadd, sum, v, other)
			f.swap(other, sum, 1)
			f.do(fadd, sum, sum, other)
			f.do(fdiv, v, v, sum)
		}
		f.do(fadd, sum, 0, 1)
		f.swap(other, sum, 4)
		f.do(fadd, sum, sum, other)
		f.do(fmax, sum, sum, tiny)
		f.do(fdiv, 0, 0, sum)
		f.do(fdiv, 1, 1, sum)
	})
	f.store(m.at(0), 0)
	f.store(m.at(32), 1)
}

// combine computes some rows of a float product, a few vectors of columns at a time, as far as they fit in n.
func combine(f *file, rows, vectors int) {
	const columns, factor, term = 8, 12, 13
	dst, b, left, stride, rowBytes := f.arg("dst"), f.arg("b"), f.arg("n"), f.floatStride("n"), f.floatStride("k")
	walk, k := f.register(), f.register()
	a := make([]reg, rows)
	for r := range a {
		a[r] = f.register()
	}
	f.loop(left, 8*vectors, func() {
		for v := range vec(rows * vectors) {
			f.zero(v)
		}
		f.loadWord(a[0], f.args["a"])
		for r := 1; r < rows; r++ {
			f.move(a[r], a[r-1])
			f.add(a[r], rowBytes)
		}
		f.move(walk, b)
		f.loadWord(k, f.args["k"])
		f.loop(k, 1, func() {
			for v := range vectors {
				f.load(columns+vec(v), walk.at(32*v))
			}
			for r := range a {
				f.broadcast(factor, f.operand(a[r].at(0)))
				for v := range vec(vectors) {
					sum := vec(r*vectors) + v
					f.do(fmul, term, factor, columns+v)
					f.do(fadd, sum, sum, term)
				}
			}
			f.advance(4, a...)
			f.add(walk, stride)
		})
		f.move(walk, dst)
		for r := range rows {
			for v := range vectors {
				f.store(walk.at(32*v), vec(r*vectors+v))
			}
			f.add(walk, stride)
		}
		f.advance(32*vectors, dst, b)
	})
}
