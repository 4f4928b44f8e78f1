package kvcache

import (
	"errors"
	"slices"

	"github.com/thimble/thimble/kernels"
)

// sparePages is how many pages a window keeps for its next sequence.
const sparePages = 24

// Geometry is the shape of a model's attention.
type Geometry struct {
	Layers, QueryHeads, KVHeads int
	Head                        kernels.Head
}

// A page holds [kernels.PageTokens] tokens, by layer and head.
func (g Geometry) pageBytes() int { return g.Layers * g.KVHeads * g.Head.Bytes() }

func (g Geometry) offset(layer, head int) int { return (layer*g.KVHeads + head) * g.Head.Bytes() }

// span says which tokens a page holds.
type span struct {
	start, length int
	sink          bool
}

// Window is the keys and values of one sequence: sinks, which it only reads, and then its own tokens as int8.
// Tokens arrive in batches: Extend, and then for each layer Store and Attend.
type Window struct {
	geometry Geometry
	team     *kernels.Team
	workers  []worker

	sinks        []*Block
	reach        int
	own, spare   [][]byte
	start        int // position of the first own page
	batch, end   int // positions of the last batch
	list         kernels.Pages
	spans        []span
	job          attendJob
	attendChunks func(i, worker int)
}

// NewWindow returns an empty window that computes on a team of at most threads.
func NewWindow(g Geometry, team *kernels.Team, threads int) *Window {
	w := &Window{geometry: g, team: team, workers: make([]worker, threads)}
	for i := range w.workers {
		w.workers[i].window = w
	}
	w.attendChunks = w.attendChunk
	return w
}

// Reset starts a sequence at position. A token sees the sinks and the last reach tokens, or all if reach is 0.
func (w *Window) Reset(sinks []*Block, position, reach int) error {
	w.spare = append(w.spare, w.own...)
	w.spare = slices.Delete(w.spare, min(len(w.spare), sparePages), len(w.spare))
	w.own, w.sinks = slices.Delete(w.own, 0, len(w.own)), slices.Delete(w.sinks, 0, len(w.sinks))
	w.list.Reset(0)
	w.start, w.batch, w.end, w.reach = position, position, position, reach
	for _, sink := range sinks {
		if sink == nil || sink.length > 0 && sink.pageBytes() != w.geometry.pageBytes() {
			return errors.New("a sink was not made by this model")
		}
	}
	w.sinks = append(w.sinks, sinks...)
	return nil
}

// Position returns the position of the next token.
func (w *Window) Position() int { return w.end }

// Extend makes room for a batch of tokens, and lets go of pages that none of them can see.
func (w *Window) Extend(tokens int) {
	w.batch, w.end = w.end, w.end+tokens
	for w.reach > 0 && w.start+kernels.PageTokens-1 <= w.batch-w.reach {
		w.spare, w.own = append(w.spare, w.own[0]), slices.Delete(w.own, 0, 1)
		w.start += kernels.PageTokens
	}
	for w.start+len(w.own)*kernels.PageTokens < w.end {
		w.own = append(w.own, w.cleanPage())
	}

	w.list.Reset(w.geometry.pageBytes())
	w.spans = w.spans[:0]
	for _, sink := range w.sinks {
		w.show(sink.pages, sink.start, sink.End(), true)
	}
	w.show(w.own, w.start, w.end, false)
}

// cleanPage returns zeros, so that nothing of an earlier request can end up in a stored sink.
func (w *Window) cleanPage() []byte {
	if len(w.spare) == 0 {
		return make([]byte, w.geometry.pageBytes())
	}
	last := len(w.spare) - 1
	page := w.spare[last]
	w.spare = slices.Delete(w.spare, last, last+1)
	clear(page)
	return page
}

func (w *Window) show(pages [][]byte, start, end int, sink bool) {
	for i := 0; start < end; i, start = i+1, start+kernels.PageTokens {
		w.list.Add(pages[i])
		w.spans = append(w.spans, span{start, min(end-start, kernels.PageTokens), sink})
	}
}

// Store keeps the keys and values of one token of the batch, given head after head.
// Workers may store different tokens concurrently.
func (w *Window) Store(worker, layer, token int, keys, values []float32) {
	g, at := &w.geometry, w.batch+token-w.start
	page := w.own[at/kernels.PageTokens]
	for head := range g.KVHeads {
		w.workers[worker].Store(g.Head, page[g.offset(layer, head):], at%kernels.PageTokens,
			keys[head*g.Head.Key:][:g.Head.Key], values[head*g.Head.Value:][:g.Head.Value])
	}
}

// Rewind forgets the last tokens of the last batch.
func (w *Window) Rewind(tokens int) { w.end -= tokens }

// Pin hands the window's own tokens over to a block, with the model's state. Call Reset next.
func (w *Window) Pin(state []float32) *Block {
	b := &Block{start: w.start, length: w.end - w.start, pages: w.own, state: state}
	w.own, w.start = nil, w.end
	w.list.Reset(0)
	return b
}
