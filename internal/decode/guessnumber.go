package decode

import (
	"slices"
	"strings"

	"github.com/thimble/thimble/internal/grammar"
	"github.com/thimble/thimble/internal/schema"
)

// How likely a number is to be a key's value, by its support and its label.
var (
	bySupport = [supports]float64{UsedByThis: 0.02, UsedEarlier: 0.25, Far: 0.4, Near: 1}
	byLabel   = [supports]float64{Unsaid: 1, InContext: 0.2, UsedByThis: 1, UsedEarlier: 1, Far: 4, Near: 4}
)

// likeliestNumber returns the best number for a key that has begun so, with its weight and that of all such.
func (g *guesser) likeliestNumber(at grammar.Position, key string, s *schema.Schema, begun string) (digits string, best, total float64) {
	if g.job.Evidence == nil {
		return "", 0, 0
	}
	lateness := 1.0
	for _, r := range g.job.Evidence.Numbers(g.job.Tools[at.Tool].Parameters, key, s) {
		if !strings.HasPrefix(r.Digits, begun) {
			continue
		}
		if slices.Contains(g.numbers, r.Digits) {
			r.Support = UsedByThis
		}
		weight := bySupport[r.Support] * byLabel[r.Label] * lateness
		if r.Support >= Far {
			lateness *= 0.4 // values tend to be said in declared order
		}
		if total += weight; weight > best {
			digits, best = r.Digits, weight
		}
	}
	return digits, best, total
}

// number returns the rest of a number that has begun so.
func (g *guesser) number(at grammar.Position, begun string) (rest string, odds float64) {
	path := g.matcher.Path()
	key, _, _ := strings.Cut(path[strings.LastIndexByte(path, '.')+1:], "[")
	digits, best, total := g.likeliestNumber(at, key, at.Schema, begun)
	switch {
	case digits == "" && begun == "":
		return "1", 0.2
	case digits == "":
		return "", 1
	case begun == "":
		total += 0.1 // or none of them
	}
	g.numbers = append(g.numbers, digits)
	return digits[len(begun):], best / total
}
