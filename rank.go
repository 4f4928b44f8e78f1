package thimble

import (
	"context"
	"slices"

	"github.com/thimble/thimble/internal/dialect"
	"github.com/thimble/thimble/internal/jsonout"
	"github.com/thimble/thimble/retrieval"
)

// Ranking is the tools that suit a request, best first.
type Ranking struct {
	Matches    []Match `json:"matches"`
	NoToolNear bool    `json:"no_tool_near"`
}

// Rank returns the best top tools for a request, as they would be offered.
func (a *Agent) Rank(ctx context.Context, request string, top int) (*Ranking, error) {
	if top < 1 {
		return nil, badInput(CodeInvalidOption, "top is %d; it must be at least 1", top)
	}
	if err := checkRequest(request); err != nil {
		return nil, err
	}
	return use(ctx, a.model, func(ctx context.Context) (*Ranking, error) {
		index, err := a.set.Load().ranker(ctx, a.model)
		if err != nil {
			return nil, err
		}
		return rank(ctx, index, request, top, nil)
	})
}

func rank(ctx context.Context, index *retrieval.Index, request string, top int, keep []string) (*Ranking, error) {
	shortlist, err := index.Shortlist(ctx, request, top, keep...)
	if err != nil {
		return nil, err
	}
	ranking := &Ranking{Matches: make([]Match, len(shortlist.Matches)), NoToolNear: !shortlist.Near}
	for i, match := range shortlist.Matches {
		ranking.Matches[i] = Match{match.Name, jsonout.Round(float64(match.Score), 4)}
	}
	return ranking, nil
}

// Embed returns the unit vector of text under the retrieval head, or [ErrNoEmbeddings].
func (m *Model) Embed(ctx context.Context, text string) ([]float32, error) {
	if m.info.EmbeddingSize == 0 {
		return nil, ErrNoEmbeddings
	}
	if err := checkRequest(text); err != nil {
		return nil, err
	}
	return use(ctx, m, func(ctx context.Context) ([]float32, error) { return m.embed(ctx, text) })
}

func (m *Model) embed(ctx context.Context, text string) ([]float32, error) {
	vocabulary := m.weights.Tokenizer()
	tokens := vocabulary.Encode(slices.Clone(vocabulary.Start()), text)
	if len(tokens) >= m.info.Context {
		return nil, &dialect.OverflowError{Tokens: len(tokens), Available: m.info.Context - 1}
	}
	seat, err := m.seats.take(ctx, nil, nil)
	if err != nil {
		return nil, err
	}
	defer m.seats.give(seat)
	seat.forget()
	vector, err := seat.Embed(ctx, tokens)
	return slices.Clone(vector), err
}
