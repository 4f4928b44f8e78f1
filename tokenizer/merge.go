package tokenizer

import "sync"

// none stands for a missing token or neighbour.
const none = -1

// symbol is a run of text that is one token so far, in a doubly linked list.
type symbol struct {
	id         int32
	start, end int32 // in the text
	prev, next int32
}

// candidate is a merge of the symbol at left with the next one, which ended at end when it was proposed.
type candidate struct {
	rank          float32
	left, end, id int32
}

func (a candidate) before(b candidate) bool {
	return a.rank < b.rank || a.rank == b.rank && a.left < b.left
}

// pairer is a vocabulary's rule: the token that two neighbours merge into, or none, and how soon.
type pairer interface {
	pair(text string, left, right *symbol) (id int32, rank float32)
}

// merger is the working memory of byte-pair encoding.
type merger struct {
	symbols []symbol
	queue   []candidate // a binary heap; container/heap would allocate for each entry
}

var mergers = sync.Pool{New: func() any { return new(merger) }}

func (m *merger) add(id int32, start, end int) {
	at := int32(len(m.symbols))
	m.symbols = append(m.symbols, symbol{id, int32(start), int32(end), at - 1, at + 1})
}

// merge joins the added symbols, lowest rank first and then leftmost, in n log n time.
// It returns those that remain, which last until the next add.
func (m *merger) merge(text string, rule pairer) []symbol {
	symbols, count := m.symbols, int32(len(m.symbols))
	m.symbols = m.symbols[:0]
	propose := func(left int32) {
		if left == none || symbols[left].next == count {
			return
		}
		right := &symbols[symbols[left].next]
		if id, rank := rule.pair(text, &symbols[left], right); id != none {
			m.push(candidate{rank, left, right.end, id})
		}
	}
	for i := range count {
		propose(i)
	}
	for len(m.queue) > 0 {
		best := m.pop()
		left := &symbols[best.left]
		if left.next == count || symbols[left.next].end != best.end {
			continue // one of the two has merged since
		}
		right := &symbols[left.next]
		left.id, left.end, left.next = best.id, right.end, right.next
		right.next = count
		if left.next != count {
			symbols[left.next].prev = best.left
		}
		propose(left.prev)
		propose(best.left)
	}
	kept := 0
	for i := int32(0); i < count; i = symbols[i].next {
		symbols[kept] = symbols[i]
		kept++
	}
	return symbols[:kept]
}

func (m *merger) push(c candidate) {
	m.queue = append(m.queue, c)
	i := len(m.queue) - 1
	for ; i > 0 && c.before(m.queue[(i-1)/2]); i = (i - 1) / 2 {
		m.queue[i] = m.queue[(i-1)/2]
	}
	m.queue[i] = c
}

func (m *merger) pop() candidate {
	queue, n := m.queue, len(m.queue)-1
	best, last := queue[0], queue[n]
	i := 0
	for child := 1; child < n; child = 2*i + 1 {
		if child+1 < n && queue[child+1].before(queue[child]) {
			child++
		}
		if !queue[child].before(last) {
			break
		}
		queue[i], i = queue[child], child
	}
	queue[i], m.queue = last, queue[:n]
	return best
}
