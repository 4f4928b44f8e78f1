package retrieval

import (
	"math"
	"slices"
	"strings"
)

// Okapi BM25's usual constants.
const (
	saturation   = 1.2  // k1
	lengthEffect = 0.75 // b
)

// wordIndex scores documents by the words that they share with a request.
type wordIndex struct {
	documents int
	terms     map[string]int32 // place in postings
	postings  [][]posting
}

type posting struct {
	document int32
	weight   float32 // from 0 to 1+saturation; 1 for one use in a document of average length
}

func newWordIndex(documents []Document) *wordIndex {
	x := &wordIndex{documents: len(documents), terms: map[string]int32{}}
	const filler = -1
	known := map[string]int32{} // by spelling, so that each is stemmed once
	lookUp := func(word string) int32 {
		id, ok := known[word]
		if ok {
			return id
		}
		if term := termOf(word); term == "" {
			id = filler
		} else if id, ok = x.terms[term]; !ok {
			id = int32(len(x.postings))
			x.terms[strings.Clone(term)] = id
			x.postings = append(x.postings, nil)
		}
		known[word] = id
		return id
	}
	lengths, total := make([]int, len(documents)), 0
	for i, d := range documents {
		for _, text := range [...]string{d.Name, d.Text} {
			for word := range splitWords(text) {
				if id := lookUp(word); id != filler {
					x.count(id, int32(i))
					lengths[i]++
				}
			}
		}
		total += lengths[i]
	}
	average := float32(total) / float32(len(documents))
	for _, list := range x.postings {
		for i, p := range list {
			damping := float32(saturation * (1 - lengthEffect + lengthEffect*float32(lengths[p.document])/average))
			list[i].weight = p.weight * (1 + saturation) / (p.weight + damping)
		}
	}
	return x
}

func (x *wordIndex) count(term, document int32) {
	list := x.postings[term]
	if last := len(list) - 1; last >= 0 && list[last].document == document {
		list[last].weight++
		return
	}
	x.postings[term] = append(list, posting{document, 1})
}

func (x *wordIndex) rarity(holders int) float32 {
	return float32(math.Log(1 + (float64(x.documents-holders)+0.5)/(float64(holders)+0.5)))
}

// score sets each document's BM25 score, in units of a word that only one document has.
func (x *wordIndex) score(scores []float32, request string) {
	clear(scores)
	var terms []string
	for word := range splitWords(request) {
		if term := termOf(word); term != "" {
			terms = append(terms, term)
		}
	}
	slices.Sort(terms)
	unit := x.rarity(1)
	for _, term := range slices.Compact(terms) {
		if id, ok := x.terms[term]; ok {
			rarity := x.rarity(len(x.postings[id])) / unit
			for _, p := range x.postings[id] {
				scores[p.document] += float32(rarity * p.weight) // rounded, so that no CPU fuses it with the sum
			}
		}
	}
}
