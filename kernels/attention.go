package kernels

import (
	"math"
	"slices"
	"unsafe"
)

const (
	// PageTokens is how many tokens' keys and values lie together.
	PageTokens = 16
	// MaxQueries is how many queries share one pass over the keys and values.
	MaxQueries = 6
	// MaxHead is the largest size of a key or a value.
	MaxHead = 128
)

// Head gives the sizes of a key and a value. In a page, a head is its keys, their float32 scales, its values'
// scales and its values. Keys are int8 by pair of columns and token; values by sixteen columns, pair of tokens and column.
type Head struct{ Key, Value int }

func (h Head) keyBytes() int { return roundUp(h.Key, 4) * PageTokens }

// Bytes returns the room that a head takes in a page.
func (h Head) Bytes() int { return h.keyBytes() + 8*PageTokens + roundUp(h.Value, 16)*PageTokens }

func pageScales(b *byte) *[PageTokens]float32 { return (*[PageTokens]float32)(unsafe.Pointer(b)) }

// Pages is a list of pages of one size, each aligned to four bytes.
type Pages struct {
	starts []*byte
	size   int
}

// Reset empties the list, for pages of size bytes.
func (p *Pages) Reset(size int) {
	clear(p.starts)
	p.starts, p.size = p.starts[:0], size
}

// Add appends a page.
func (p *Pages) Add(page []byte) {
	// The kernels prefetch from the page after the last.
	p.starts = append(slices.Grow(p.starts, 2), &page[:p.size][0])
}

// Query is one head of one token.
type Query struct {
	Vector []float32
	Result []float32
}

// Mask decides which keys a query sees.
type Mask interface {
	// Hide sets the scores that query may not see to the lowest float.
	Hide(query int, scores []float32)
}

// Attention is the working memory of one thread.
type Attention struct {
	queries     [MaxQueries * MaxHead]int16
	sums        [MaxQueries * MaxHead]float32
	scores      []float32 // by query and key
	valueScales []float32
	weights     []int16 // by page, query and key
}

// roundAll rounds x to integers up to top, in the queries' place, and returns their scale.
func roundAll(dst []int16, x []float32, top float32) float32 {
	peak, n := absMax(x), len(x)&^15
	dst = dst[:roundUp(len(x), 16)]
	active.round16(dst, 16, x[:n], top/peak)
	clear(dst[n:])
	round16Go(dst[n:], 16, x[n:], top/peak)
	return peak / top
}

// Store writes a token's key and value into its slot of a head, which is part of a page.
func (a *Attention) Store(h Head, head []byte, slot int, key, value []float32) {
	head = head[:h.Bytes()]
	rounded := &a.queries
	pageScales(&head[h.keyBytes()])[slot] = roundAll(rounded[:], key, 127)
	keys := head[2*slot : h.keyBytes()]
	for i := 0; i < h.Key; i += 2 {
		pair := (*[2]byte)(keys[i*PageTokens:])
		pair[0], pair[1] = byte(rounded[i]), byte(rounded[i+1])
	}
	pageScales(&head[h.keyBytes()+4*PageTokens])[slot] = roundAll(rounded[:], value, 127)
	values := head[h.keyBytes()+8*PageTokens+slot/2*32+slot%2:]
	for i := 0; i < h.Value; i += 16 {
		columns := (*[31]byte)(values[i*PageTokens:])
		for j, v := range (*[16]int16)(rounded[i:]) {
			columns[2*j] = byte(v)
		}
	}
}

// Attend gives each query the softmax-weighted sum of the values that it sees, in the pages from first up to end.
// The head is offset bytes into each page.
func (a *Attention) Attend(h Head, queries []Query, list *Pages, first, end, offset int, mask Mask) {
	if offset < 0 || offset+h.Bytes() > list.size || h.Key > MaxHead || h.Value > MaxHead {
		panic("kernels: a head does not fit its page")
	}
	pages := list.starts[:len(list.starts)][first:end]
	keys := len(pages) * PageTokens
	if len(a.valueScales) < keys {
		room := roundUp(keys, 512)
		a.scores, a.weights, a.valueScales = make([]float32, MaxQueries*room), make([]int16, MaxQueries*room), make([]float32, room)
	}

	var scales [MaxQueries]float32
	for i, q := range queries {
		scales[i] = roundAll(a.queries[i*MaxHead:], q.Vector[:h.Key], math.MaxInt16)
	}
	active.scores[len(queries)](a.scores, keys, a.queries[:], pages, offset, h.keyBytes()/(2*PageTokens))

	offset += h.keyBytes() + 4*PageTokens
	for i, page := range pages {
		*(*[PageTokens]float32)(a.valueScales[i*PageTokens:]) = *pageScales(at(page, offset))
	}
	sharpness := float32(math.Log2E / math.Sqrt(float64(h.Key)))
	for i := range queries {
		scores := a.scores[i*keys:][:keys]
		mask.Hide(i, scores)
		total := active.exp2Sum(scores, scores, active.max(scores), scales[i]*sharpness)
		// Weights become int16, as large as they can be while their products sum in an int32.
		peak, sum := active.weigh(scores, a.valueScales)
		scale := min(math.MaxInt16/max(peak, tiny), 1.6e7/max(sum, tiny))
		active.round16(a.weights[i*PageTokens:], MaxQueries*PageTokens, scores, scale)
		scales[i] = 1 / (scale * total)
	}

	for column := 0; column < h.Value; column += 16 {
		active.values[len(queries)](a.sums[column:], a.weights, pages, offset+4*PageTokens+column*PageTokens)
	}
	for i, q := range queries {
		Scale(q.Result[:h.Value], a.sums[i*MaxHead:], scales[i])
	}
}

func at(page *byte, offset int) *byte { return (*byte)(unsafe.Add(unsafe.Pointer(page), offset)) }
