package grammar

import (
	"regexp/syntax"
	"slices"
)

// patternState is the set of a pattern's instructions that wait for a character. It tells when a string can no longer
// match, erring towards hope: word boundaries always hold. Whether a finished string matches is the validator's to say.
//
// A list of states is flat: each is its length, or anyText, and then its instructions.
type patternState struct {
	waiting []int32
	anyText bool // no text rules a match out: there has been one, or one can start anywhere
}

const anyText = -1

func nextState(states []int32) (patternState, []int32) {
	if states[0] == anyText {
		return patternState{anyText: true}, states[1:]
	}
	end := 1 + states[0]
	return patternState{waiting: states[1:end]}, states[end:]
}

func (s patternState) canRead(program *syntax.Prog, lo, hi rune) bool {
	return s.anyText || slices.ContainsFunc(s.waiting, func(pc int32) bool {
		ranges := program.Inst[pc].Rune
		if len(ranges) == 1 {
			return lo <= ranges[0] && ranges[0] <= hi || syntax.Flags(program.Inst[pc].Arg)&syntax.FoldCase != 0
		}
		for i := 0; i < len(ranges); i += 2 {
			if ranges[i] <= hi && lo <= ranges[i+1] {
				return true
			}
		}
		return false
	})
}

// walker follows the instructions that read no character.
type walker struct {
	program *syntax.Prog
	states  []int32
	visited []uint64 // the round in which each instruction was last seen
	round   uint64
	atStart bool
	matched bool // whatever follows
	canEnd  bool
}

// begin opens a state at the end of a list, and returns where.
func (w *walker) begin(states []int32, program *syntax.Prog, atStart bool) int {
	if len(w.visited) < len(program.Inst) {
		w.visited = make([]uint64, len(program.Inst))
	}
	w.program, w.states, w.atStart, w.matched, w.canEnd = program, append(states, 0), atStart, false, false
	w.round++
	return len(states)
}

// end closes the state, and reports whether a match is still possible.
func (w *walker) end(at int) (states []int32, possible bool) {
	if w.matched {
		return append(w.states[:at], anyText), true
	}
	w.states[at] = int32(len(w.states) - at - 1)
	return w.states, w.states[at] > 0 || w.canEnd
}

func (w *walker) follow(pc uint32) {
	if w.visited[pc] == w.round {
		return
	}
	w.visited[pc] = w.round
	switch inst := &w.program.Inst[pc]; inst.Op {
	case syntax.InstAlt, syntax.InstAltMatch:
		w.follow(inst.Out)
		w.follow(inst.Arg)
	case syntax.InstCapture, syntax.InstNop:
		w.follow(inst.Out)
	case syntax.InstEmptyWidth:
		if condition := syntax.EmptyOp(inst.Arg); condition&syntax.EmptyEndText != 0 {
			w.canEnd = true
		} else if condition&syntax.EmptyBeginText == 0 || w.atStart {
			w.follow(inst.Out)
		}
	case syntax.InstMatch:
		w.matched = true
	case syntax.InstFail:
	default:
		w.states = append(w.states, int32(pc))
	}
}

// start appends a pattern's state before any character.
func (w *walker) start(states []int32, program *syntax.Prog) []int32 {
	at := w.begin(states, program, false)
	w.follow(uint32(program.Start))
	states, unanchored := w.end(at)
	if unanchored {
		return append(states[:at], anyText)
	}
	w.begin(states[:at], program, true)
	w.follow(uint32(program.Start))
	states, _ = w.end(at)
	return states
}

// step appends the state after a character.
func (w *walker) step(states []int32, program *syntax.Prog, from patternState, r rune) (_ []int32, possible bool) {
	at := w.begin(states, program, false)
	w.matched = from.anyText
	for _, pc := range from.waiting {
		if inst := &program.Inst[pc]; inst.MatchRune(r) {
			w.follow(inst.Out)
		}
	}
	return w.end(at)
}
