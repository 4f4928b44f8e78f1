package retrieval

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/thimble/thimble/kernels"
)

// Match is a document's name and its score for a request.
type Match struct {
	Name string `json:"name"`
	// Score runs from 0 to 1. It is the document's share of the evidence for the request, or for one of its clauses,
	// so it compares documents and does not say that any of them fits.
	Score float32 `json:"score"`
}

// Shortlist is what to offer for a request.
type Shortlist struct {
	Matches []Match // best first
	// Near is false when no document is nearer to the request than one of so many would be by chance.
	// It is a hint: a loose paraphrase may seem far, and a request that nothing serves may seem near.
	Near bool
}

// Evidence is in log odds. These weights were chosen on tools held out of the head's training.
const (
	cosineWeight = 10  // of a calibrated cosine
	wordWeight   = 0.8 // of a rare word, beside that
	chanceSpread = 0.8 // the standard deviation of their sum, for a document that has nothing to do with the request

	soleWordWeight = 1.6 // of a rare word, without a calibrated cosine
	outlierWeight  = 0.3 // of each standard deviation by which another cosine stands out
	maxOutlier     = 4

	clausePenalty = 0.5 // a clause says less than the whole request
	clausePicks   = 2   // documents that one clause can raise
)

// Rank returns the k best documents for a request, best first, or all of them if k is not positive.
// Each clause of the request raises its own best documents, so that two intents get a document each.
func (x *Index) Rank(ctx context.Context, request string, k int) ([]Match, error) {
	list, err := x.Shortlist(ctx, request, k)
	return list.Matches, err
}

// Shortlist is [Index.Rank] for a request that may refer to earlier ones. The documents named in keep, most important
// first, take the last places whatever their scores, up to half of k. Unknown names are ignored.
func (x *Index) Shortlist(ctx context.Context, request string, k int, keep ...string) (Shortlist, error) {
	if k <= 0 || k > len(x.documents) {
		k = len(x.documents)
	}
	if k == 0 {
		return Shortlist{Matches: []Match{}}, ctx.Err()
	}
	shares, near, err := x.shares(ctx, request)
	if err != nil {
		return Shortlist{}, err
	}
	chosen := best(shares, k)
	if kept := x.places(keep, k/2); len(kept) > 0 {
		others := slices.DeleteFunc(chosen, func(i int) bool { return slices.Contains(kept, i) })
		chosen = append(others[:k-len(kept)], kept...)
		slices.SortFunc(chosen, descending(shares))
	}
	matches := make([]Match, k)
	for n, i := range chosen {
		matches[n] = Match{x.documents[i].Name, float32(math.Exp(float64(shares[i])))}
	}
	return Shortlist{matches, near}, nil
}

// places returns where the first n different known names are.
func (x *Index) places(names []string, n int) []int {
	var places []int
	for _, name := range names {
		if i, ok := x.find(name); ok && len(places) < n && !slices.Contains(places, i) {
			places = append(places, i)
		}
	}
	return places
}

// shares returns the logarithm of each document's score, and whether any document is near.
func (x *Index) shares(ctx context.Context, request string) (shares []float32, near bool, err error) {
	shares = make([]float32, len(x.documents))
	if near, err = x.weigh(ctx, shares, request); err != nil {
		return nil, false, err
	}
	top, logSum := kernels.LogSumExp(shares)
	for i := range shares {
		shares[i] -= top + logSum
	}
	// The best document for the whole request stays first.
	ceiling := slices.Max(shares) - 1e-3
	var evidence []float32
	for _, clause := range splitClauses(request) {
		if evidence == nil {
			evidence = make([]float32, len(shares))
		}
		clauseNear, err := x.weigh(ctx, evidence, clause)
		if err != nil {
			return nil, false, err
		}
		if !clauseNear {
			continue
		}
		near = true
		top, logSum := kernels.LogSumExp(evidence)
		for _, i := range best(evidence, min(clausePicks, len(evidence))) {
			if evidence[i] > 0 {
				shares[i] = max(shares[i], min(evidence[i]-top-logSum-clausePenalty, ceiling))
			}
		}
	}
	return shares, near, nil
}

// weigh sets the evidence that text asks for each document, and reports whether any is near.
func (x *Index) weigh(ctx context.Context, evidence []float32, text string) (near bool, err error) {
	if err := ctx.Err(); err != nil {
		return false, err
	}
	x.words.score(evidence, text)
	near = slices.Max(evidence) > 0
	if x.vectors == nil {
		kernels.Scale(evidence, evidence, soleWordWeight)
		return near, nil
	}
	cosines, err := x.cosines(ctx, text)
	if err != nil {
		return false, err
	}
	if !x.options.Calibrated {
		standardize(cosines)
		kernels.Blend(evidence, evidence, cosines, soleWordWeight, outlierWeight)
		return near, nil
	}
	kernels.Blend(evidence, evidence, cosines, wordWeight, cosineWeight)
	chance := chanceSpread * math.Sqrt(2*math.Log(float64(len(evidence)+1))) // about the largest of so many normal draws
	return float64(slices.Max(evidence)) > chance, nil
}

func (x *Index) cosines(ctx context.Context, text string) ([]float32, error) {
	vector, err := x.options.embed(ctx, clip(text, maxEmbeddedRequest))
	if err != nil {
		return nil, fmt.Errorf("embedding the request: %w", err)
	}
	if len(vector) != len(x.vectors[0]) {
		return nil, fmt.Errorf("the request has an embedding of %d numbers, but the documents of %d", len(vector), len(x.vectors[0]))
	}
	cosines := make([]float32, len(x.vectors))
	for i, document := range x.vectors {
		cosines[i] = kernels.Dot(vector, document)
	}
	return cosines, nil
}

// standardize replaces values by their distance from the mean in standard deviations, up to maxOutlier.
func standardize(values []float32) {
	var sum float64
	for _, v := range values {
		sum += float64(v)
	}
	mean := float32(sum / float64(len(values)))
	for i := range values {
		values[i] -= mean
	}
	scale := kernels.InverseRMS(values, 1e-10)
	for i, v := range values {
		values[i] = max(-maxOutlier, min(v*scale, maxOutlier))
	}
}

// descending orders places by their scores. A tie goes to the earlier place, which is the earlier name.
func descending(scores []float32) func(i, j int) int {
	return func(i, j int) int { return cmp.Or(cmp.Compare(scores[j], scores[i]), cmp.Compare(i, j)) }
}

// best returns the places of the k highest scores, in order. For a fixed k it takes linear time.
func best(scores []float32, k int) []int {
	order := descending(scores)
	places := make([]int, 0, min(2*k, len(scores)))
	floor := float32(math.Inf(-1))
	for i, score := range scores {
		if len(places) == cap(places) {
			slices.SortFunc(places, order)
			places, floor = places[:k], scores[places[k-1]]
		}
		if score > floor {
			places = append(places, i)
		}
	}
	slices.SortFunc(places, order)
	return places[:k]
}
