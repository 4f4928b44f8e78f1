package decode

import (
	"context"
	"strings"

	"github.com/thimble/thimble/internal/grammar"
	"github.com/thimble/thimble/kernels"
	"github.com/thimble/thimble/model"
)

const (
	// A token is a rival to the favourite if its logit is within closeCall, so that it has a fifth of the probability.
	closeCall  = 1.6
	mostRivals = 3
	mostWays   = 3 // to finish a name or an option after each rival
)

// Weigher is a writer that compares whole names and options where their first tokens are close.
type Weigher interface {
	// WeighWith gives it a function that returns the log probability of tokens after the first, were they to come next.
	// Calling it spoils the logits in hand.
	WeighWith(score func(tokens []int32) (float32, error))
}

// WeighWith implements [Weigher].
func (c *Calls) WeighWith(score func([]int32) (float32, error)) { c.score = score }

// scoreAhead reads tokens, scores all but the first, and forgets them.
func scoreAhead(ctx context.Context, drafter model.Drafter, tokens []int32) (sum float32, err error) {
	if len(tokens) < 2 {
		return 0, nil
	}
	if err := drafter.Draft(ctx, tokens[:1], tokens[1:len(tokens)-1]); err != nil {
		return 0, err
	}
	for i, token := range tokens[1:] {
		logits := drafter.DraftLogits(i)
		top, logSum := kernels.LogSumExp(logits)
		sum += logits[token] - top - logSum
	}
	drafter.Keep(-1)
	return sum, nil
}

// weigh returns the token that starts the likeliest whole name or option, and its logit. Without it, a name that merely
// starts as the model expects would win.
func (c *Calls) weigh(logits []float32, favourite int32) (token int32, logit float32, err error) {
	type way struct {
		tokens []int32
		logit  float32
	}
	var ways []way
	token, logit = favourite, logits[favourite]
	at := c.matcher.Position()
	if c.score == nil || at.Place != grammar.InName && (at.Place != grammar.InValue || at.Schema == nil || at.Schema.Enum == nil) {
		return token, logit, nil
	}
	var rivals []Candidate
	for rival := favourite; len(rivals) < mostRivals && logits[rival] > logit-closeCall && c.verdict(rival) == grammar.Fits; {
		rivals, logits[rival] = append(rivals, Candidate{Token: rival, Logit: logits[rival]}), Banned
		rival = int32(kernels.ArgMax(logits))
	}
	if len(rivals) < 2 {
		return token, logit, nil
	}
	for _, rival := range rivals {
		for _, tokens := range c.waysAfter(rival.Token, at) {
			ways = append(ways, way{tokens, rival.Logit})
		}
	}
	best := Banned
	for _, w := range ways {
		if w.logit <= best {
			break // the rest cannot win
		}
		rest, err := c.score(w.tokens)
		if err != nil {
			return 0, 0, err
		}
		if w.logit+rest > best {
			token, logit, best = w.tokens[0], w.logit, w.logit+rest
		}
	}
	return token, logit, nil
}

// waysAfter returns a token with each of the first few ways to finish its name or option, up to the closing quote.
func (c *Calls) waysAfter(token int32, at grammar.Position) (ways [][]int32) {
	defer c.matcher.Restore(c.matcher.Mark())
	c.matcher.Accept(c.job.Tokenizer.Piece(token))
	rests := c.matcher.Choices(nil)
	if c.matcher.Position().Start != at.Start || len(rests) == 0 || len(rests) > mostWays {
		rests = []string{""} // it has ended, or is too open to tell
	}
	for _, rest := range rests {
		tokens := c.job.Tokenizer.Encode([]int32{token}, strings.TrimSuffix(rest, `"`))
		ways = append(ways, tokens[:min(len(tokens), model.MaxDraft)])
	}
	return ways
}
