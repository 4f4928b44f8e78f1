package main

import "fmt"

// neon is ARMv8, with or without the dot product extension. Vector n is registers 2n and 2n+1.
type neon struct {
	file *file
	sdot bool
}

const (
	neonMask    = 2 * int(reserved)
	neonInputs  = neonMask + 1 // three registers, used in turn
	neonAddress = reg(16)
)

func (v vec) halves() [2]int { return [2]int{2 * int(v), 2*int(v) + 1} }

func (n neon) emit(format string, args ...any) { n.file.emit(format, args...) }

// missing emits an instruction that Go's assembler lacks, in ARM's own syntax.
func (n neon) missing(format string, args ...any) { n.emit(missingMark+format, args...) }

// both emits an instruction for each half of the vectors.
func both(emit func(string, ...any), format string, vectors ...vec) {
	for half := range 2 {
		args := make([]any, len(vectors))
		for i, v := range vectors {
			args[i] = v.halves()[half]
		}
		emit(format, args...)
	}
}

func (neon) operand(m mem) string { return fmt.Sprintf("%d(R%d)", m.offset, m.base) }

func (n neon) loadWord(dst reg, operand string) { n.emit("MOVD %s, R%d", operand, dst) }
func (n neon) loadPointer(dst reg, from mem)    { n.loadWord(dst, n.operand(from)) }
func (n neon) move(dst, src reg)                { n.emit("MOVD R%d, R%d", src, dst) }
func (n neon) add(dst, src reg)                 { n.emit("ADD R%d, R%d", src, dst) }
func (n neon) addConstant(dst reg, c int)       { n.emit("ADD $%d, R%d", c, dst) }
func (n neon) shiftWord(r reg, bits int)        { n.emit("LSL $%d, R%d", bits, r) }
func (n neon) prefetch(m mem)                   { n.emit("PRFM %s, PLDL1KEEP", n.operand(m)) }
func (n neon) alignedFrame(dst reg)             { n.emit("ADD $16, RSP, R%d", dst) }
func (n neon) ret()                             { n.emit("RET") }

func (n neon) jumpIfLess(r reg, c int, label string) { n.emit("CMP $%d, R%d\n\tBLT %s", c, r, label) }
func (n neon) jumpIfAtLeast(r reg, c int, label string) {
	n.emit("CMP $%d, R%d\n\tBGE %s", c, r, label)
}

func (n neon) load(dst vec, m mem)  { n.emit("FLDPQ %s, (F%d, F%d)", n.operand(m), 2*dst, 2*dst+1) }
func (n neon) store(m mem, src vec) { n.emit("FSTPQ (F%d, F%d), %s", 2*src, 2*src+1, n.operand(m)) }

func (n neon) loadSymbol(dst vec, symbol string) {
	n.loadWord(neonAddress, "$"+symbol)
	n.load(dst, neonAddress.at(0))
}

func (n neon) broadcast(dst vec, operand string) {
	n.emit("FMOVS %s, F%d", operand, 2*dst)
	n.emit("VDUP V%d.S[0], V%d.S4", 2*dst, 2*dst+1)
	n.emit("VDUP V%[1]d.S[0], V%[1]d.S4", 2*dst)
}

func (n neon) storeLane(operand string, src vec) { n.emit("FMOVS F%d, %s", 2*src, operand) }
func (n neon) zero(dst vec)                      { both(n.emit, "VMOVI $0, V%d.B16", dst) }
func (n neon) round(dst, src vec)                { both(n.missing, "fcvtns v%d.4s, v%d.4s", dst, src) }
func (n neon) toFloat(dst, src vec)              { both(n.missing, "scvtf v%d.4s, v%d.4s", dst, src) }

func (n neon) shiftLeft(dst, src vec, bits int) {
	both(n.emit, fmt.Sprintf("VSHL $%d, ", bits)+"V%d.S4, V%d.S4", src, dst)
}

func (n neon) loadHalves(dst vec, m mem) {
	n.emit("FMOVQ %s, F%d", n.operand(m), 2*dst)
	n.missing("fcvtl2 v%d.4s, v%d.8h", 2*dst+1, 2*dst)
	n.missing("fcvtl v%[1]d.4s, v%[1]d.4h", 2*dst)
}

func (n neon) do(o op, dst, x, y vec) {
	switch o {
	case iadd:
		both(n.emit, "VADD V%d.S4, V%d.S4, V%d.S4", y, x, dst)
	case isub:
		both(n.emit, "VSUB V%d.S4, V%d.S4, V%d.S4", y, x, dst)
	case and:
		both(n.emit, "VAND V%d.B16, V%d.B16, V%d.B16", y, x, dst)
	default:
		both(n.missing, []string{"fadd", "fsub", "fmul", "fdiv", "fmax", "fmin"}[o]+" v%d.4s, v%d.4s, v%d.4s", dst, x, y)
	}
}

func (n neon) swap(dst, src vec, distance int) {
	switch distance {
	case 1:
		both(n.emit, "VREV64 V%d.S4, V%d.S4", src, dst)
	case 2:
		both(n.emit, "VEXT $8, V%[1]d.B16, V%[1]d.B16, V%d.B16", src, dst)
	default:
		n.emit("VMOV V%d.B16, V%d.B16", 2*src+1, 2*dst)
		n.emit("VMOV V%d.B16, V%d.B16", 2*src, 2*dst+1)
	}
}

// narrow halves the lanes of x and y into x.
func (n neon) narrow(x, y vec, lanes string) {
	for i, v := range []vec{x, y} {
		n.emit("VUZP1 V%[1]d.%[4]s, V%[2]d.%[4]s, V%[3]d.%[4]s", 2*v+1, 2*v, x.halves()[i], lanes)
	}
}

func (n neon) storeInt16(m mem, x, y vec) {
	n.narrow(x, y, "H8")
	n.store(m, x)
}

func (n neon) storeInt8(m mem, v [4]vec) {
	n.narrow(v[0], v[1], "H8")
	n.narrow(v[2], v[3], "H8")
	n.narrow(v[0], v[2], "B16")
	n.store(m, v[0])
}

func (n neon) prepareProduct(l layout)  { n.emit("VMOVI $%d, V%d.B16", 1<<l.lowBits()-1, neonMask) }
func (n neon) loadTable(dst vec, m mem) { n.emit("FMOVQ %s, F%d", n.operand(m), 2*dst) }

func (n neon) lookup(dst, table, index vec) {
	both(n.emit, fmt.Sprintf("VTBL V%%d.B16, [V%d.B16], V%%d.B16", 2*table), index, dst)
}

// unpack leaves stray high bits after a piece, for the next to overwrite: a last piece ends its byte.
func (n neon) unpack(dst vec, codes reg, _ layout, pieces []piece) {
	at := 0
	for i, p := range pieces {
		part := dst
		if i > 0 {
			part = scratch
		}
		n.load(part, codes.at(32*p.vector))
		if p.from > 0 {
			both(n.emit, fmt.Sprintf("VUSHR $%d, ", p.from)+"V%d.B16, V%d.B16", part, part)
		} else if p.width < 8 {
			both(n.emit, fmt.Sprintf("VAND V%d.B16, ", neonMask)+"V%d.B16, V%d.B16", part, part)
		}
		if i > 0 {
			both(n.emit, fmt.Sprintf("VSLI $%d, ", at)+"V%d.B16, V%d.B16", part, dst)
		}
		at += p.width
	}
}

// dot loads activations a turn before their use, since the small cores run in order.
func (n neon) dot(tokens vec, weights []vec, x mem, _ bool) {
	if !n.sdot {
		n.dotWidening(tokens, weights, x)
		return
	}
	load := func(t vec) {
		name := map[int]string{1: "FMOVS", 2: "FMOVD", 4: "FMOVQ"}[len(weights)]
		n.emit("%s %s, F%d", name, n.operand(x.base.at(x.offset+32*int(t))), neonInputs+int(t)%3)
	}
	load(0)
	for t := range tokens {
		if t+1 < tokens {
			load(t + 1)
		}
		for i, w := range weights {
			both(n.missing, "sdot v%d.4s, v%d.16b, "+fmt.Sprintf("v%d.4b[%d]", neonInputs+int(t)%3, i), t, w)
		}
	}
}

// dotWidening sums products in 16 bits, and then widens them in pairs.
func (n neon) dotWidening(tokens vec, weights []vec, x mem) {
	run := len(weights)
	load := func(turn int) {
		if turn%run == 0 {
			n.emit("ADD $%d, R%d, R%d", x.offset+32*(turn/run), x.base, neonAddress)
		}
		n.emit("VLD1R.P 4(R%d), [V%d.S4]", neonAddress, neonInputs+turn%3)
	}
	load(0)
	for turn := range int(tokens) * run {
		if turn+1 < int(tokens)*run {
			load(turn + 1)
		}
		name, w, column := "smlal", weights[turn%run], neonInputs+turn%3
		if turn%run == 0 {
			name = "smull"
		}
		both(n.missing, name+" v%d.8h, v%d.8b, "+fmt.Sprintf("v%d.8b", column), scratch, w)
		both(n.missing, name+"2 v%d.8h, v%d.16b, "+fmt.Sprintf("v%d.16b", column), scratch+1, w)
		if turn%run == run-1 {
			both(n.emit, "VADDP V%d.H8, V%d.H8, V%d.H8", scratch+1, scratch, scratch)
			both(n.missing, "sadalp v%d.4s, v%d.8h", vec(turn/run), scratch)
		}
	}
}

// loadPairs leaves the pairs' first members in vector 2 and their second in vector 3.
func (n neon) loadPairs(m mem) {
	n.load(1, m)
	both(n.emit, "VSHL $8, V%d.H8, V%d.H8", 1, 2)
	both(n.missing, "sshr v%d.8h, v%d.8h, #8", 3, 1)
	both(n.missing, "sshr v%d.8h, v%d.8h, #8", 2, 2)
}

func (n neon) dotPairs(sum vec, x mem) {
	n.emit("FMOVS %s, F0", n.operand(x))
	for member := range vec(2) {
		for i, pairs := range (2 + member).halves() {
			sums := (sum + vec(i)).halves()
			n.missing("smlal v%d.4s, v%d.4h, v0.h[%d]", sums[0], pairs, member)
			n.missing("smlal2 v%d.4s, v%d.8h, v0.h[%d]", sums[1], pairs, member)
		}
	}
}
