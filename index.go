package thimble

import (
	"context"

	"github.com/thimble/thimble/internal/dialect"
	"github.com/thimble/thimble/kvcache"
)

// IndexOptions says what [Agent.Index] computes, and where it goes.
type IndexOptions struct {
	Sinks bool   // read the tools too, not only embed them
	Path  string // a file to write, for [WithIndexFile]; "" means the cache alone
}

// IndexStats says what [Agent.Index] did.
type IndexStats struct {
	Tools        int   `json:"tools"`
	Embeddings   int   `json:"embeddings"`
	Sinks        int   `json:"sinks"`
	SinkBytes    int64 `json:"sink_bytes"`
	PinnedTokens int   `json:"pinned_tokens"` // in sinks that had not been read before
}

// Index does ahead of time the work that first requests would wait for, and fails if it cannot store it.
// Needle's one sink is its prefix, which can be read ahead only if every tool is offered, and which lasts
// only while the system text, facts and date do.
func (a *Agent) Index(ctx context.Context, options IndexOptions) (IndexStats, error) {
	m, set := a.model, a.set.Load()
	return use(ctx, m, func(ctx context.Context) (IndexStats, error) {
		stats := IndexStats{Tools: len(set.list)}
		index, err := set.ranker(ctx, m)
		if err != nil {
			return stats, err
		}
		seat, err := m.spare.take(ctx, nil, nil)
		if err != nil {
			return stats, err
		}
		defer m.spare.empty()
		defer m.spare.give(seat)

		p := pinner{model: m, seat: seat}
		catalogue := kvcache.Catalogue{ModelID: m.info.ID, Texts: index.Embedded(), Embed: m.embed, Pin: p.pin}
		if options.Sinks && len(set.list) > 0 && (m.dialect.Traits().Modular || len(set.list) <= a.settings.shortlist) {
			prompt, err := a.promptFor(set.spelled)
			if err != nil {
				return stats, err
			}
			catalogue.Sinks = prompt.Sinks
		}
		target := m.store.WithFile(options.Path)
		if err := target.Precompute(ctx, catalogue); err != nil {
			return stats, err
		}
		for _, name := range catalogue.Sinks {
			sink, err := target.Sink(ctx, m.info.ID, name, p.pin)
			if err != nil {
				return stats, err
			}
			stats.SinkBytes += int64(sink.Size())
		}
		stats.Embeddings, stats.Sinks, stats.PinnedTokens = len(catalogue.Texts), len(catalogue.Sinks), p.pinned
		return stats, nil
	})
}

// promptFor returns the prompt of an empty request that is shown some tools.
func (a *Agent) promptFor(shown []*dialect.Tool) (dialect.Prompt, error) {
	d, s := a.model.dialect, &a.settings
	b := s.brief(d)
	return d.Prompt(dialect.Scene{Briefing: b.Briefing, Today: b.now, Tools: shown, Turns: make([]dialect.Turn, 1), Budget: s.reserve(d.Traits())})
}
