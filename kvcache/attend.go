package kvcache

import (
	"math"

	"github.com/thimble/thimble/kernels"
)

// Rows is a batch of vectors, Stride floats apart.
type Rows struct {
	Data   []float32
	Stride int
}

// Row returns a token's vector.
func (r Rows) Row(token int) []float32 { return r.Data[token*r.Stride:][:r.Stride] }

// NewRows returns room for a batch.
func NewRows(tokens, stride int) Rows { return Rows{make([]float32, tokens*stride), stride} }

// attendJob is one layer's attention. The queries of a KV head, token after token, are cut into chunks.
type attendJob struct {
	layer, local, from int
	queries, results   Rows
	rows               int
}

// worker is one thread's scratch, and the mask of the chunk that it is on.
type worker struct {
	kernels.Attention
	window    *Window
	queries   [kernels.MaxQueries]kernels.Query
	positions [kernels.MaxQueries]int
	spans     []span
}

// Attend computes a layer's attention for the batch's tokens from one on. Queries and results go head after head.
// If local is not 0, a token sees nothing, sinks included, that many positions back or more.
func (w *Window) Attend(layer, local, from int, queries, results Rows) {
	rows := (w.end - w.batch - from) * w.geometry.QueryHeads / w.geometry.KVHeads
	w.job = attendJob{layer, local, from, queries, results, rows}
	w.team.Run(w.geometry.KVHeads*((rows+kernels.MaxQueries-1)/kernels.MaxQueries), w.attendChunks)
}

func (w *Window) attendChunk(i, thread int) {
	g, job, worker := &w.geometry, &w.job, &w.workers[thread]
	kvHead, firstRow, group := i%g.KVHeads, i/g.KVHeads*kernels.MaxQueries, g.QueryHeads/g.KVHeads
	n := min(kernels.MaxQueries, job.rows-firstRow)
	for q := range n {
		token, head := job.from+(firstRow+q)/group, kvHead*group+(firstRow+q)%group
		worker.positions[q] = w.batch + token
		worker.queries[q] = kernels.Query{
			Vector: job.queries.Row(token)[head*g.Head.Key:],
			Result: job.results.Row(token)[head*g.Head.Value:],
		}
	}
	first, end := 0, len(w.spans)
	for w.spans[end-1].start > worker.positions[n-1] {
		end--
	}
	for job.local > 0 && w.spans[first].start+kernels.PageTokens <= worker.positions[0]-job.local {
		first++
	}
	worker.spans = w.spans[first:end]
	worker.Attend(g.Head, worker.queries[:n], &w.list, first, end, g.offset(job.layer, kvHead), worker)
}

// Hide implements [kernels.Mask].
func (k *worker) Hide(query int, scores []float32) {
	position, w := k.positions[query], k.window
	oldestSink, oldest := 0, 0
	if w.job.local > 0 {
		oldestSink = position - w.job.local + 1
	}
	if w.reach > 0 {
		oldest = position - w.reach + 1
	}
	for i, s := range k.spans {
		from, to := oldestSink-s.start, s.length
		if !s.sink {
			from, to = max(from, oldest-s.start), position+1-s.start
		}
		if from > 0 {
			hide(scores[i*kernels.PageTokens:][:min(from, kernels.PageTokens)])
		}
		if to < kernels.PageTokens {
			hide(scores[i*kernels.PageTokens:][max(to, 0):kernels.PageTokens])
		}
	}
}

func hide(scores []float32) {
	for i := range scores {
		scores[i] = -math.MaxFloat32
	}
}
