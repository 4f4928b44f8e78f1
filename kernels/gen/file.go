package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// file collects the assembly and Go declarations of one architecture.
type file struct {
	machine
	text, decls, tiers strings.Builder
	constants          [][8]uint32

	tier      string
	args      map[string]string // assembler operands of the current function's arguments
	registers reg
	labels    int
}

func newFile() *file { return &file{} }

// begin starts a tier, which inherits the kernels of base.
func (f *file) begin(tier string, m machine, base string) {
	f.endTier()
	f.tier, f.machine = tier, m
	fmt.Fprintf(&f.tiers, "\nfunc tier%s() tier {\n", tier)
	if base == "" {
		f.tiers.WriteString("var t tier\n")
	} else {
		fmt.Fprintf(&f.tiers, "t := tier%s()\n", base)
	}
	fmt.Fprintf(&f.tiers, "t.name = %q\n", strings.ToLower(tier))
}

func (f *file) endTier() {
	if f.tier != "" {
		f.tiers.WriteString("return t\n}\n")
	}
	f.tier = ""
}

func (f *file) declarations() string {
	f.endTier()
	return "package kernels\n" + f.tiers.String() + f.decls.String()
}

func (f *file) assembly() string {
	var b strings.Builder
	b.WriteString("#include \"textflag.h\"\n")
	for i, lanes := range f.constants {
		b.WriteString("\n")
		for j := 0; j < 8; j += 2 {
			fmt.Fprintf(&b, "DATA constant%d<>+%d(SB)/8, $0x%08x%08x\n", i, 4*j, lanes[j+1], lanes[j])
		}
		fmt.Fprintf(&b, "GLOBL constant%d<>(SB), RODATA|NOPTR, $32\n", i)
	}
	return b.String() + f.text.String()
}

func (f *file) emit(format string, args ...any) { fmt.Fprintf(&f.text, "\t"+format+"\n", args...) }

// function writes the kernel that fills a field of the tier. Params and results are lists of "name type".
func (f *file) function(field, params, results string, frame int, body func()) {
	name := strings.NewReplacer("][", "x", "[", "", "]", "").Replace(field) + f.tier
	fmt.Fprintf(&f.tiers, "t.%s = %s\n", field, name)
	fmt.Fprintf(&f.decls, "\n//go:noescape\nfunc %s(%s) (%s)\n", name, params, results)

	f.args, f.registers, f.labels = map[string]string{}, 0, 0
	size := f.place(params, 0)
	if results != "" {
		size = f.place(results, (size+7)&^7)
	}
	fmt.Fprintf(&f.text, "\nTEXT ·%s(SB), NOSPLIT, $%d-%d\n", name, frame, size)
	body()
	f.ret()
}

// place lays arguments out on the stack from offset, and returns their end.
func (f *file) place(list string, offset int) int {
	for param := range strings.SplitSeq(list, ", ") {
		name, kind, _ := strings.Cut(param, " ")
		if kind != "float32" {
			offset = (offset + 7) &^ 7
		}
		f.args[name] = fmt.Sprintf("%s+%d(FP)", name, offset)
		switch {
		case kind == "float32":
			offset += 4
		case strings.HasPrefix(kind, "[]"):
			f.args[name] = fmt.Sprintf("%s_base+%d(FP)", name, offset)
			f.args["len "+name] = fmt.Sprintf("%s_len+%d(FP)", name, offset+8)
			offset += 24
		default:
			offset += 8
		}
	}
	return offset
}

func (f *file) register() reg {
	f.registers++
	return f.registers - 1
}

// arg loads an argument, a slice's base or "len slice" into a new register.
func (f *file) arg(name string) reg {
	r := f.register()
	f.loadWord(r, f.args[name])
	return r
}

// floatStride loads a count of floats as a count of bytes.
func (f *file) floatStride(name string) reg {
	r := f.arg(name)
	f.shiftWord(r, 2)
	return r
}

// loop repeats body while count is at least step, taking step off each time.
func (f *file) loop(count reg, step int, body func()) {
	f.labels++
	top, done := fmt.Sprintf("loop%d", f.labels), fmt.Sprintf("done%d", f.labels)
	f.jumpIfLess(count, step, done)
	f.text.WriteString(top + ":\n")
	body()
	f.addConstant(count, -step)
	f.jumpIfAtLeast(count, step, top)
	f.text.WriteString(done + ":\n")
}

func (f *file) advance(bytes int, pointers ...reg) {
	for _, p := range pointers {
		f.addConstant(p, bytes)
	}
}

// each walks count floats, four vectors at a time and then one. Body gets the vector's place in the turn.
func (f *file) each(count reg, pointers []reg, body func(i int)) {
	for _, unroll := range []int{4, 1} {
		f.loop(count, 8*unroll, func() {
			for i := range unroll {
				body(i)
			}
			f.advance(32*unroll, pointers...)
		})
	}
}

// symbol returns the address of a read-only vector, whose lanes repeat the values given.
func (f *file) symbol(values ...uint32) string {
	var lanes [8]uint32
	for i := range lanes {
		lanes[i] = values[i%len(values)]
	}
	if !slices.Contains(f.constants, lanes) {
		f.constants = append(f.constants, lanes)
	}
	return fmt.Sprintf("constant%d<>(SB)", slices.Index(f.constants, lanes))
}

func (f *file) floats(dst vec, values ...float32) {
	bits := make([]uint32, len(values))
	for i, v := range values {
		bits[i] = math.Float32bits(v)
	}
	f.loadSymbol(dst, f.symbol(bits...))
}

// reduce leaves o over all lanes in every lane of v.
func (f *file) reduce(o op, v, scratch vec) {
	for _, distance := range []int{4, 2, 1} {
		f.swap(scratch, v, distance)
		f.do(o, v, v, scratch)
	}
}
