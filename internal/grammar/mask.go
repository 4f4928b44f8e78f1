package grammar

import (
	"bytes"
	"sort"
	"sync"
	"unicode/utf8"

	"github.com/thimble/thimble/tokenizer"
)

// maxPlain is the length of the longest token that counts as plain text. It is below maxStray.
const maxPlain = 64

// Vocabulary is a tokenizer prepared for masks. Making one costs nothing; keep one for each model.
// It is safe for concurrent use.
type Vocabulary struct {
	tokens tokenizer.Tokenizer

	indexOnce sync.Once
	sorted    []int32
	starts    [257]int32 // in sorted, of the tokens with each first byte

	splitOnce sync.Once
	special   []int32 // the tokens that are not plain text in a string, in sorted order
	specialAt []int32 // their places in sorted
}

// NewVocabulary wraps a tokenizer.
func NewVocabulary(tokens tokenizer.Tokenizer) *Vocabulary { return &Vocabulary{tokens: tokens} }

func (v *Vocabulary) index() {
	v.sorted = v.tokens.Sorted()
	for b := range v.starts {
		v.starts[b] = int32(sort.Search(len(v.sorted), func(i int) bool {
			piece := v.tokens.Piece(v.sorted[i])
			return len(piece) > 0 && int(piece[0]) >= b
		}))
	}
}

func (v *Vocabulary) split() {
	isSpecial := func(r rune) bool { return r < ' ' || r == '"' || r == '\\' || r == utf8.RuneError }
	for i := v.starts[0]; i < size(v.sorted); i++ {
		if piece := v.tokens.Piece(v.sorted[i]); len(piece) > maxPlain || bytes.ContainsFunc(piece, isSpecial) {
			v.special, v.specialAt = append(v.special, v.sorted[i]), append(v.specialAt, i)
		}
	}
}

// Mask appends the ids of the tokens whose verdict is least or better, in no set order. Choose from Mask(Breaks),
// which is empty only when Done, given a token for each byte. Choosing from Mask(Fits) can slide to another value,
// and it may be empty.
//
// The sorted tokens are walked as a trie, so a refused byte rules out all the tokens under it at once.
func (m *Matcher) Mask(dst []int32, v *Vocabulary, least Verdict) []int32 {
	v.indexOnce.Do(v.index)
	w := maskWalk{m, v.tokens, max(least, Breaks), dst}
	if m.takesPlainText(w.least) {
		v.splitOnce.Do(v.split)
		from := v.starts[0]
		for _, at := range v.specialAt {
			w.ids, from = append(w.ids, v.sorted[from:at]...), at+1
		}
		w.ids = append(w.ids, v.sorted[from:]...)
		w.descend(v.special, 0)
		return w.ids
	}
	mark := m.Mark()
	for b := range 256 {
		if group := v.sorted[v.starts[b]:v.starts[b+1]]; len(group) > 0 {
			if m.step(byte(b)) >= w.least {
				w.descend(group, 1)
			}
			m.restore(&mark)
		}
	}
	return w.ids
}

// takesPlainText reports whether every plain token is sure of a verdict of least or better.
func (m *Matcher) takesPlainText(least Verdict) bool {
	v := &m.scalar
	return m.mode == inString && v.reader.idle() && !m.ending && (v.free || v.suspect || least == Breaks) &&
		v.length+maxPlain <= v.limit && len(m.text)+maxPlain <= MaxAnswerLength
}

type maskWalk struct {
	m      *Matcher
	tokens tokenizer.Tokenizer
	least  Verdict
	ids    []int32
}

// descend visits sorted tokens whose first depth bytes are the same, and have been taken.
func (w *maskWalk) descend(group []int32, depth int) {
	mark := w.m.Mark()
	for len(group) > 0 {
		piece, n := w.tokens.Piece(group[0]), 1
		if len(piece) == depth {
			w.ids = append(w.ids, group[0])
		} else {
			n = w.run(group, depth, piece[depth])
			if w.m.step(piece[depth]) >= w.least {
				w.descend(group[:n], depth+1)
			}
			w.m.restore(&mark)
		}
		group = group[n:]
	}
}

// run counts the tokens at the start of a group that have the byte b at a depth. Most runs are short, so it gallops.
func (w *maskWalk) run(group []int32, depth int, b byte) int {
	differs := func(i int) bool { return w.tokens.Piece(group[i])[depth] != b }
	end := 1
	for end < len(group) && !differs(end) {
		end *= 2
	}
	known := end/2 + 1
	return known + sort.Search(min(end, len(group))-known, func(i int) bool { return differs(known + i) })
}
