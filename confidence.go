package thimble

import (
	"math"

	"github.com/thimble/thimble/internal/decode"
	"github.com/thimble/thimble/internal/gate"
)

const signalCount = 9

// signalsOf returns what tells a right answer from a wrong one, in the order of an adapter's confidence weights.
// Packed models hold such weights, so a new signal goes at the end.
func signalsOf(odds decode.Odds, left gate.Leftovers) []float64 {
	sureness := func(logP float64) float64 { return -math.Log(1.0001 - math.Exp(logP)) }
	logit := func(logP float64) float64 { return logP + sureness(logP) }
	few := func(n int) float64 { return math.Log1p(float64(n)) }
	return []float64{
		1, logit(odds.Whole), logit(odds.Lowest), few(odds.Tokens), few(left.Numbers), few(left.Options), few(left.Words),
		sureness(odds.Whole), few(odds.Reused),
	}
}

// calibrated returns the chance that an answer is right, by logistic regression.
func calibrated(weights, signals []float64) float64 {
	sum := 0.0
	for i, weight := range weights {
		sum += float64(weight * signals[i])
	}
	return 1 / (1 + math.Exp(-sum))
}
