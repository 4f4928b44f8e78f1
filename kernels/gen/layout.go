package main

import (
	"fmt"
	"strings"
)

// piece is a run of bits in each byte of one of a step's stored vectors.
type piece struct{ vector, from, width int }

// layout says how a step, 8 rows by 32 columns, is stored in as many vectors as a code has bits.
type layout struct {
	bits   int
	offset int        // log2 of what is added to a level to make it unsigned; 0 leaves it signed
	run    int        // products that can be added in 16 bits
	codes  [8][]piece // for each four columns, the pieces of their codes, low bits first
}

func (l layout) tabled() bool { return l.bits <= 4 }

// lowBits is the width of what is taken from the bottom of a byte.
func (l layout) lowBits() int { return max(l.bits, 4) }

func layouts() []layout {
	whole := func(bits, offset, run int) layout {
		l := layout{bits: bits, offset: offset, run: run}
		for i := range l.codes {
			l.codes[i] = []piece{{i * bits / 8, i * bits % 8, bits}}
		}
		return l
	}
	return []layout{
		whole(2, 4, 4),
		whole(4, 6, 1),
		{5, 4, 4, [8][]piece{
			{{0, 0, 5}}, {{1, 0, 5}}, {{1, 5, 2}, {0, 5, 3}}, {{2, 0, 5}},
			{{3, 0, 5}}, {{3, 5, 2}, {2, 5, 3}}, {{4, 0, 5}}, {{1, 7, 1}, {3, 7, 1}, {4, 5, 3}},
		}},
		{6, 5, 2, [8][]piece{
			{{0, 0, 6}}, {{1, 0, 6}}, {{2, 0, 6}}, {{0, 6, 2}, {1, 6, 2}, {2, 6, 2}},
			{{3, 0, 6}}, {{4, 0, 6}}, {{5, 0, 6}}, {{3, 6, 2}, {4, 6, 2}, {5, 6, 2}},
		}},
		whole(8, 0, 1),
	}
}

// layoutSource gives the same table to the packer and the plain Go kernels.
func layoutSource() string {
	var b strings.Builder
	b.WriteString("package kernels\n\nvar layouts = [...]layout{\n")
	for _, l := range layouts() {
		fmt.Fprintf(&b, "%d: {offset: %d, codes: [8][]piece{\n", l.bits, 1<<l.offset&^1)
		for _, pieces := range l.codes {
			b.WriteString("{")
			at := 0
			for _, p := range pieces {
				fmt.Fprintf(&b, "{%d, %d, %d, %#x},", p.vector, p.from, at, 1<<p.width-1)
				at += p.width
			}
			b.WriteString("},\n")
		}
		b.WriteString("}},\n")
	}
	return b.String() + "}\n"
}
