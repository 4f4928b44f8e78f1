package main

// vec is one of sixteen vectors, and reg one of twelve general registers.
type (
	vec int
	reg int
)

// mem is an address.
type mem struct {
	base   reg
	offset int
}

func (r reg) at(offset int) mem { return mem{r, offset} }

// op is a lane-wise operation. None is fused, so that every tier rounds alike.
type op int

const (
	fadd op = iota
	fsub
	fmul
	fdiv
	fmax
	fmin
	iadd
	isub
	and
)

// machine is what an instruction set provides.
type machine interface {
	scalarMachine
	laneMachine
	productMachine
}

type scalarMachine interface {
	loadWord(dst reg, operand string)
	loadPointer(dst reg, from mem)
	alignedFrame(dst reg)
	move(dst, src reg)
	add(dst, src reg)
	addConstant(dst reg, n int)
	shiftWord(r reg, bits int)
	jumpIfLess(r reg, n int, label string)
	jumpIfAtLeast(r reg, n int, label string)
	prefetch(m mem)
	ret()
}

type laneMachine interface {
	load(dst vec, m mem)
	store(m mem, src vec)
	loadSymbol(dst vec, symbol string)
	broadcast(dst vec, operand string)
	storeLane(operand string, src vec)
	operand(m mem) string
	zero(dst vec)
	do(o op, dst, a, b vec)
	shiftLeft(dst, src vec, bits int)
	round(dst, src vec)   // float to the nearest integer, ties to even
	toFloat(dst, src vec) // integer to float
	loadHalves(dst vec, m mem)
	swap(dst, src vec, distance int) // exchanges lanes that are 1, 2 or 4 apart; dst is not src
	storeInt16(m mem, a, b vec)      // clobbers a
	storeInt8(m mem, v [4]vec)       // clobbers v
}

// productMachine multiplies small integers. It may use the vectors named in product.go.
type productMachine interface {
	prepareProduct(l layout)
	loadTable(dst vec, m mem)
	lookup(dst, table, index vec)
	// unpack gathers the pieces of 32 codes into the bytes of dst.
	unpack(dst vec, codes reg, l layout, pieces []piece)
	// dot adds to each lane of each token's sum its four bytes of weights[i] times the four bytes at x+32*token+4i.
	dot(tokens vec, weights []vec, x mem, signed bool)
	// loadPairs reads sixteen pairs of bytes into vectors 2 and 3.
	loadPairs(m mem)
	// dotPairs adds those pairs, times the two int16 at x, to sum and sum+1. It clobbers vectors 0 and 1.
	dotPairs(sum vec, x mem)
}
