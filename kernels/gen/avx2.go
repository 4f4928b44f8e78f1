package main

import "fmt"

// avx2 is x86 with AVX2 and F16C.
type avx2 struct{ file *file }

func x86Register(r reg) string {
	return []string{"AX", "BX", "CX", "DX", "SI", "DI", "R8", "R9", "R10", "R11", "R12", "R13"}[r]
}

func (a avx2) emit(format string, args ...any) { a.file.emit(format, args...) }

func (avx2) operand(m mem) string { return fmt.Sprintf("%d(%s)", m.offset, x86Register(m.base)) }

func (a avx2) loadWord(dst reg, operand string) { a.emit("MOVQ %s, %s", operand, x86Register(dst)) }
func (a avx2) loadPointer(dst reg, from mem)    { a.loadWord(dst, a.operand(from)) }
func (a avx2) move(dst, src reg)                { a.loadWord(dst, x86Register(src)) }
func (a avx2) add(dst, src reg)                 { a.emit("ADDQ %s, %s", x86Register(src), x86Register(dst)) }
func (a avx2) addConstant(dst reg, n int)       { a.emit("ADDQ $%d, %s", n, x86Register(dst)) }
func (a avx2) shiftWord(r reg, bits int)        { a.emit("SHLQ $%d, %s", bits, x86Register(r)) }
func (a avx2) prefetch(m mem)                   { a.emit("PREFETCHT0 %s", a.operand(m)) }
func (a avx2) ret()                             { a.emit("VZEROUPPER\n\tRET") }

func (a avx2) alignedFrame(dst reg) {
	a.emit("LEAQ 31(SP), %[1]s\n\tANDQ $-32, %[1]s", x86Register(dst))
}

func (a avx2) jumpIfLess(r reg, n int, label string) {
	a.emit("CMPQ %s, $%d\n\tJLT %s", x86Register(r), n, label)
}

func (a avx2) jumpIfAtLeast(r reg, n int, label string) {
	a.emit("CMPQ %s, $%d\n\tJGE %s", x86Register(r), n, label)
}

func (a avx2) load(dst vec, m mem)               { a.loadSymbol(dst, a.operand(m)) }
func (a avx2) loadSymbol(dst vec, symbol string) { a.emit("VMOVDQU %s, Y%d", symbol, dst) }
func (a avx2) store(m mem, src vec)              { a.emit("VMOVDQU Y%d, %s", src, a.operand(m)) }
func (a avx2) broadcast(dst vec, operand string) { a.emit("VBROADCASTSS %s, Y%d", operand, dst) }
func (a avx2) storeLane(operand string, src vec) { a.emit("VMOVSS X%d, %s", src, operand) }
func (a avx2) zero(dst vec)                      { a.three("VPXOR", dst, dst, dst) }
func (a avx2) shiftLeft(dst, src vec, bits int)  { a.emit("VPSLLD $%d, Y%d, Y%d", bits, src, dst) }
func (a avx2) round(dst, src vec)                { a.emit("VCVTPS2DQ Y%d, Y%d", src, dst) }
func (a avx2) toFloat(dst, src vec)              { a.emit("VCVTDQ2PS Y%d, Y%d", src, dst) }
func (a avx2) loadHalves(dst vec, m mem)         { a.emit("VCVTPH2PS %s, Y%d", a.operand(m), dst) }

func (a avx2) three(name string, dst, x, y vec) { a.emit("%s Y%d, Y%d, Y%d", name, y, x, dst) }

func (a avx2) do(o op, dst, x, y vec) {
	a.three([]string{"VADDPS", "VSUBPS", "VMULPS", "VDIVPS", "VMAXPS", "VMINPS", "VPADDD", "VPSUBD", "VPAND"}[o], dst, x, y)
}

func (a avx2) swap(dst, src vec, distance int) {
	switch distance {
	case 1:
		a.emit("VPSHUFD $0xb1, Y%d, Y%d", src, dst)
	case 2:
		a.emit("VPSHUFD $0x4e, Y%d, Y%d", src, dst)
	default:
		a.emit("VPERM2F128 $1, Y%[1]d, Y%[1]d, Y%d", src, dst)
	}
}

func (a avx2) storeInt16(m mem, x, y vec) {
	a.three("VPACKSSDW", x, x, y)
	a.emit("VPERMQ $0xd8, Y%[1]d, Y%[1]d", x)
	a.store(m, x)
}

func (a avx2) storeInt8(m mem, v [4]vec) {
	a.three("VPACKSSDW", v[0], v[0], v[1])
	a.three("VPACKSSDW", v[2], v[2], v[3])
	a.three("VPACKSSWB", v[0], v[0], v[2])
	a.loadSymbol(v[1], a.file.symbol(0, 4, 1, 5, 2, 6, 3, 7))
	a.three("VPERMD", v[0], v[1], v[0])
	a.store(m, v[0])
}

const lowMask, ones = reserved, reserved + 1

func (a avx2) byteMask(width, at int) string { return a.file.symbol((1<<width - 1) << at * 0x01010101) }

func (a avx2) prepareProduct(l layout) {
	a.loadSymbol(lowMask, a.byteMask(l.lowBits(), 0))
	a.loadSymbol(ones, a.file.symbol(0x00010001))
}

func (a avx2) loadTable(dst vec, m mem)     { a.emit("VBROADCASTI128 %s, Y%d", a.operand(m), dst) }
func (a avx2) lookup(dst, table, index vec) { a.three("VPSHUFB", dst, table, index) }

func (a avx2) unpack(dst vec, codes reg, l layout, pieces []piece) {
	at := 0
	for i, p := range pieces {
		part, source := dst, codes.at(32*p.vector)
		if i > 0 {
			part = scratch
		}
		switch {
		case p.width == 8:
			a.load(dst, source)
			a.emit("VPABSB Y%d, Y%d", dst, dst+1)
		case p.from == 0:
			a.emit("VPAND %s, Y%d, Y%d", a.operand(source), lowMask, dst)
		default:
			a.load(part, source)
			a.emit("VPSRLW $%d, Y%d, Y%d", p.from-at, part, part)
			if p.width == l.lowBits() {
				a.do(and, part, part, lowMask)
			} else {
				a.emit("VPAND %s, Y%d, Y%d", a.byteMask(p.width, at), part, part)
			}
		}
		if i > 0 {
			a.three("VPOR", dst, dst, part)
		}
		at += p.width
	}
}

func (a avx2) dot(tokens vec, weights []vec, x mem, signed bool) {
	for t := range tokens {
		a.dotToken(t, weights, x.base.at(x.offset+32*int(t)), signed)
	}
}

func (a avx2) dotToken(sum vec, weights []vec, x mem, signed bool) {
	for i, w := range weights {
		part := scratch + vec(min(i, 1))
		a.broadcast(part, a.operand(x.base.at(x.offset+4*i)))
		if signed { // VPMADDUBSW wants unsigned weights: move their signs to the activations.
			a.three("VPSIGNB", part, part, w)
			w++
		}
		a.three("VPMADDUBSW", part, w, part)
		if i > 0 {
			a.three("VPADDW", scratch, scratch, part)
		}
	}
	a.three("VPMADDWD", scratch, scratch, ones)
	a.do(iadd, sum, sum, scratch)
}

func (a avx2) loadPairs(m mem) {
	a.emit("VPMOVSXBW %s, Y2", a.operand(m))
	a.emit("VPMOVSXBW %s, Y3", a.operand(m.base.at(m.offset+16)))
}

func (a avx2) dotPairs(sum vec, x mem) {
	a.broadcast(0, a.operand(x))
	for half := range vec(2) {
		a.three("VPMADDWD", 1, 0, 2+half)
		a.do(iadd, sum+half, sum+half, 1)
	}
}
