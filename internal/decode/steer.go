package decode

import (
	"github.com/thimble/thimble/internal/grammar"
	"github.com/thimble/thimble/internal/schema"
	"github.com/thimble/thimble/kernels"
)

// Steering adds to the logits of the few likeliest tokens, by what the request says of where each leads: to an option
// that it names, a number that no value has used yet, an optional key for which it has no value. A small model is weak
// at just this bookkeeping. Steering only reorders tokens that the model itself finds plausible, and it counts a value
// that the request says as much when the schema forbids it.
const (
	mostCandidates = 6
	plausible      = 7 // logits below the favourite
)

// Feature is a cue with its support, as an index into the weights.
type Feature uint8

// Features is the number of features.
const Features = int(cues) * int(supports)

// Candidate is a token that was considered.
type Candidate struct {
	Token    int32
	Logit    float32 // before steering
	Features []Feature
}

type steerer struct {
	*Calls
	key        string            // the latest that was written
	left       []schema.Property // the keys that the latest could have been
	features   []Feature         // never nil, so that only a refused candidate has none
	candidates []Candidate
}

func (s *steerer) note(c cue, support Support) {
	s.features = append(s.features, Feature(int(c)*int(supports)+int(support)))
}

// steer changes the logits. The favourite's stays, and so those of the tokens that were not considered.
func (s *steerer) steer(logits []float32) {
	s.candidates, s.features = s.candidates[:0], s.features[:0]
	for len(s.candidates) < mostCandidates {
		token := int32(kernels.ArgMax(logits))
		if !usable(logits[token]) || len(s.candidates) > 0 && logits[token] < s.candidates[0].Logit-plausible {
			break
		}
		s.candidates, logits[token] = append(s.candidates, Candidate{Token: token, Logit: logits[token]}), Banned
	}
	var base float32
	legal := 0
	for i := range s.candidates {
		c := &s.candidates[i]
		if logits[c.Token] = c.Logit; len(s.candidates) == 1 || s.verdict(c.Token) == grammar.Refused {
			continue
		}
		from := len(s.features)
		s.follow(c.Token, false)
		c.Features = s.features[from:len(s.features):len(s.features)]
		var bonus float32
		for _, feature := range c.Features {
			bonus += steering[int(feature)/int(supports)][int(feature)%int(supports)]
		}
		if legal++; legal == 1 {
			base = bonus
		}
		logits[c.Token] += bonus - base
	}
	if s.job.Observe != nil {
		s.job.Observe(s.candidates, logits)
	}
}
