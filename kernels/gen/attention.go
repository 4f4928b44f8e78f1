package main

import "fmt"

// These follow the constants in kernels/attention.go.
const (
	maxQueries = 6
	maxHead    = 128
	firstSum   = vec(4)
)

func attentionKernels(f *file) {
	for rows := 1; rows <= maxQueries; rows++ {
		f.function(fmt.Sprintf("scores[%d]", rows),
			"dst []float32, stride int, queries []int16, pages []*byte, offset int, pairs int", "", 0,
			func() { scores(f, rows) })
		f.function(fmt.Sprintf("values[%d]", rows),
			"dst []float32, weights []int16, pages []*byte, offset int", "", 0,
			func() { values(f, rows) })
	}
	f.function("weigh", "x []float32, by []float32", "largest float32, sum float32", 0, func() {
		x, by, n := f.arg("x"), f.arg("by"), f.arg("len x")
		f.zero(0)
		f.zero(1)
		f.each(n, []reg{x, by}, func(i int) {
			f.load(2, x.at(32*i))
			f.load(3, by.at(32*i))
			f.do(fmul, 2, 2, 3)
			f.store(x.at(32*i), 2)
			f.do(fmax, 0, 0, 2)
			f.do(fadd, 1, 1, 2)
		})
		f.reduce(fmax, 0, 2)
		f.reduce(fadd, 1, 2)
		f.storeLane(f.args["largest"], 0)
		f.storeLane(f.args["sum"], 1)
	})
	f.function("round16", "dst []int16, stride int, x []float32, scale float32", "", 0, func() {
		dst, stride, x, n := f.arg("dst"), f.arg("stride"), f.arg("x"), f.arg("len x")
		f.shiftWord(stride, 1)
		f.broadcast(2, f.args["scale"])
		f.loop(n, 16, func() {
			for v := range vec(2) {
				f.load(v, x.at(32*int(v)))
				f.do(fmul, v, v, 2)
				f.round(v, v)
			}
			f.storeInt16(dst.at(0), 0, 1)
			f.add(dst, stride)
			f.advance(64, x)
		})
	})
}

func zeroSums(f *file, rows int) {
	for v := range vec(2 * rows) {
		f.zero(firstSum + v)
	}
}

// addPairs multiplies sixteen pairs of bytes by one pair of int16 from each row.
func addPairs(f *file, rows int, pairs, x mem, rowBytes int) {
	f.loadPairs(pairs)
	for r := range rows {
		f.dotPairs(firstSum+vec(2*r), x.base.at(x.offset+r*rowBytes))
	}
}

// scores multiplies each page's sixteen keys by the queries. The keys' scales follow the keys.
func scores(f *file, rows int) {
	dst, stride, pages, count, offset := f.arg("dst"), f.floatStride("stride"), f.arg("pages"), f.arg("len pages"), f.arg("offset")
	keys, ahead, queries, pairs := f.register(), f.register(), f.register(), f.register()
	f.loop(count, 1, func() {
		zeroSums(f, rows)
		f.loadPointer(keys, pages.at(0))
		f.add(keys, offset)
		f.loadPointer(ahead, pages.at(8))
		f.add(ahead, offset)
		f.loadWord(queries, f.args["queries"])
		f.loadWord(pairs, f.args["pairs"])
		f.loop(pairs, 2, func() {
			f.prefetch(ahead.at(0))
			f.prefetch(ahead.at(64))
			for i := range 2 {
				addPairs(f, rows, keys.at(32*i), queries.at(4*i), 2*maxHead)
			}
			f.advance(64, keys)
			f.advance(128, ahead)
			f.advance(8, queries)
		})
		row := queries
		f.move(row, dst)
		f.load(0, keys.at(0))
		f.load(1, keys.at(32))
		for v := range vec(2 * rows) {
			f.toFloat(2, firstSum+v)
			f.do(fmul, 2, 2, v%2)
			f.store(row.at(32*int(v%2)), 2)
			if v%2 == 1 {
				f.add(row, stride)
			}
		}
		f.advance(64, dst)
		f.advance(8, pages)
	})
}

// values sums sixteen columns of every page's values, by each row's weights.
func values(f *file, rows int) {
	dst, weights, pages, count, offset := f.arg("dst"), f.arg("weights"), f.arg("pages"), f.arg("len pages"), f.arg("offset")
	columns := f.register()
	zeroSums(f, rows)
	f.loop(count, 1, func() {
		f.loadPointer(columns, pages.at(0))
		f.add(columns, offset)
		for i := range 8 {
			addPairs(f, rows, columns.at(32*i), weights.at(4*i), 32)
		}
		f.advance(32*maxQueries, weights)
		f.advance(8, pages)
	})
	for v := range 2 * rows {
		f.toFloat(0, firstSum+vec(v))
		f.store(dst.at(v/2*4*maxHead+v%2*32), 0)
	}
}
