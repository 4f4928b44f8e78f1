package main

import "fmt"

// The product's vectors: a sum for each token, then four of weights, two of scratch and two for the machine.
const (
	tileTokens     = 8
	weights    vec = tileTokens
	scratch        = weights + 4
	reserved       = scratch + 2
)

const prefetchAhead = 2048

func productKernels(f *file) {
	for _, l := range layouts() {
		for tokens := 1; tokens <= tileTokens; tokens++ {
			f.function(fmt.Sprintf("product[%d][%d]", l.bits, tokens),
				"dst []float32, stride int, codes []byte, scales []byte, x []int8, meta []groupMeta, "+
					"table *levelTable, panels int, steps int", "", 32*tileTokens+32,
				func() { product(f, l, vec(tokens)) })
		}
	}
}

// product multiplies panels of eight rows by a tile of tokens. Steps is the steps in a group.
func product(f *file, l layout, tokens vec) {
	dst, codes, scales, table, panels := f.arg("dst"), f.arg("codes"), f.arg("scales"), f.arg("table"), f.arg("panels")
	stride, x, meta, groups, steps, totals := f.floatStride("stride"), f.register(), f.register(), f.register(), f.register(), f.register()
	f.alignedFrame(totals)
	f.prepareProduct(l)

	tables, loadTables := tileTokens-vec(2), func(to vec) {
		for i := range 4 / l.bits {
			f.loadTable(to+vec(i), table.at(16*i))
		}
	}
	if tokens > tables {
		tables = scratch
	} else {
		loadTables(tables)
	}

	step := func() {
		for line := 0; line < 32*l.bits; line += 64 {
			f.prefetch(codes.at(prefetchAhead + line))
		}
		for first := 0; first < 8; first += l.run {
			run := []vec{weights, weights + 1, weights + 2, weights + 3}[:l.run]
			if tables == scratch {
				loadTables(scratch)
			}
			loadWeights(f, l, run, first, codes, tables)
			f.dot(tokens, run, x.at(4*first), l.offset == 0)
		}
		f.advance(32*l.bits, codes)
		f.advance(32*tileTokens, x)
	}

	group := func() {
		for t := range tokens {
			if l.offset == 0 {
				f.zero(t)
				continue
			}
			f.broadcast(t, f.operand(meta.at(8*int(t)+4))) // minus the sum of the activations cancels the offset
			f.shiftLeft(t, t, l.offset)
		}
		f.loadWord(steps, f.args["steps"])
		f.loop(steps, 1, step)
		f.loadHalves(weights, scales.at(0))
		for t := range tokens {
			f.toFloat(t, t)
			f.broadcast(scratch, f.operand(meta.at(8*int(t))))
			f.load(scratch+1, totals.at(32*int(t)))
			f.do(fmul, scratch, scratch, weights)
			f.do(fmul, t, t, scratch)
			f.do(fadd, t, t, scratch+1)
			f.store(totals.at(32*int(t)), t)
		}
		f.advance(16, scales)
		f.advance(8*tileTokens, meta)
	}

	f.loop(panels, 1, func() {
		f.zero(scratch)
		for t := range tokens {
			f.store(totals.at(32*int(t)), scratch)
		}
		f.prefetch(scales.at(prefetchAhead / 4))
		f.loadWord(x, f.args["x"])
		f.loadWord(meta, f.args["meta"])
		f.loadWord(groups, f.args["len meta"])
		f.loop(groups, tileTokens, group)

		row := x
		f.move(row, dst)
		f.broadcast(scratch, f.operand(table.at(32)))
		for t := range tokens {
			f.do(fmul, t, t, scratch)
			f.store(row.at(0), t)
			f.add(row, stride)
		}
		f.advance(32, dst)
	})
}

// loadWeights fills run with the levels of the step's columns from 4*first on.
func loadWeights(f *file, l layout, run []vec, first int, codes reg, tables vec) {
	for i := 0; i < len(run); i++ {
		w, pieces := run[i], l.codes[first+i]
		if l.bits == 2 { // one nibble indexes two tables, for its low and its high code
			f.unpack(w, codes, l, []piece{{pieces[0].vector, pieces[0].from, 4}})
			i++
			f.lookup(run[i], tables+1, w)
		} else {
			f.unpack(w, codes, l, pieces)
		}
		if l.tabled() {
			f.lookup(w, tables, w)
		}
	}
}
