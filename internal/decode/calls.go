package decode

import (
	"fmt"
	"math"
	"strings"

	"github.com/thimble/thimble/internal/grammar"
	"github.com/thimble/thimble/internal/schema"
	"github.com/thimble/thimble/kernels"
	"github.com/thimble/thimble/tokenizer"
)

// Tool is a tool as the model spells it.
type Tool struct {
	Name        string
	Description string
	Parameters  *schema.Schema
	Grammar     *grammar.Tool
}

// Job describes a list of calls to write.
type Job struct {
	Tokenizer  tokenizer.Tokenizer
	Vocabulary *grammar.Vocabulary
	Tools      []*Tool
	Options    grammar.Options
	Request    string
	// Context is other text that a value may be copied from. It steers only guesses.
	Context string
	// Evidence, if set, steers the choice among close tokens. Observe then sees each choice, and may change the logits.
	Evidence Evidence
	Observe  func(candidates []Candidate, logits []float32)
	// Renormalise takes a token's probability among the legal tokens, not the whole vocabulary.
	Renormalise bool
	// Emit, if set, receives the bytes of each token.
	Emit func(piece []byte)
}

// Calls writes a list of calls. The model's favourite token stands if it is well formed, even where it breaks
// a constraint on a value, so that validation sees what the model wanted and not some other legal value.
type Calls struct {
	job     Job
	matcher *grammar.Matcher
	tokens  []int32
	mask    []int32
	given   int     // bytes of the answer that the caller decided, which do not count against confidence
	lowest  float32 // log probability
	whole   float32 // the same, of all tokens
	reused  int
	score   func([]int32) (float32, error) // see [Weigher]
	steerer *steerer
	hints   *clues
	guesser *guesser
}

const (
	// runnersUp is how many tokens are tried one by one before a mask is built.
	runnersUp = 6
	// negligible is how far below the chosen token's logit a rival adds nothing that four decimals would show.
	negligible = 14
)

// NewCalls starts a list.
func NewCalls(job Job) *Calls {
	offered := make([]*grammar.Tool, len(job.Tools))
	for i, tool := range job.Tools {
		offered[i] = tool.Grammar
	}
	c := &Calls{job: job, matcher: grammar.NewMatcher(offered, job.Options)}
	if job.Evidence != nil {
		c.steerer = &steerer{Calls: c, features: []Feature{}}
	}
	if job.Options.Required {
		c.given = len(c.matcher.Forced(nil))
	}
	return c
}

// Forced forces nothing: fixed text in any tokenisation but the model's own would mislead it.
func (c *Calls) Forced(dst []int32) []int32 { return dst }

// Done reports whether the list is closed.
func (c *Calls) Done() bool { return c.matcher.Done() }

// Text returns the list so far.
func (c *Calls) Text() []byte { return c.matcher.Text() }

// Violations lists the values that their schemas do not allow.
func (c *Calls) Violations() []grammar.Violation { return c.matcher.Violations() }

// Confidence returns the lowest probability of a chosen token.
func (c *Calls) Confidence() float64 { return math.Exp(float64(c.lowest)) }

// Odds are the log probabilities of an answer's tokens.
type Odds struct {
	Whole, Lowest float64
	Tokens        int
	Reused        int // values whose words another value of their call had taken
}

// Odds returns those of the list so far.
func (c *Calls) Odds() Odds {
	return Odds{float64(c.whole), float64(c.lowest), len(c.tokens), c.reused}
}

// Choose takes the likeliest well-formed token.
func (c *Calls) Choose(logits []float32) (int32, error) {
	if c.steerer != nil {
		c.steerer.steer(logits)
	}
	top, logSum := kernels.LogSumExp(logits)
	token, ok := c.best(logits)
	if !ok {
		return 0, ErrMalformed
	}
	token, logit, err := c.weigh(logits, token)
	if err != nil {
		return 0, err
	}
	piece := c.job.Tokenizer.Piece(token)
	if logP := logit - top - logSum; len(c.Text())+len(piece) > c.given {
		c.whole += logP
		if logP < c.lowest && c.job.Renormalise {
			logP = c.amongLegal(logits, token)
		}
		c.lowest = min(c.lowest, logP)
	}
	if c.steerer != nil {
		c.steerer.follow(token, true)
	}
	c.matcher.Accept(piece)
	c.tokens = append(c.tokens, token)
	if c.job.Emit != nil {
		c.job.Emit(piece)
	}
	return token, c.check()
}

func (c *Calls) best(logits []float32) (int32, bool) {
	for range runnersUp {
		token := int32(kernels.ArgMax(logits))
		if !usable(logits[token]) {
			return 0, false
		}
		if c.verdict(token) != grammar.Refused {
			return token, true
		}
		logits[token] = Banned
	}
	c.mask = c.matcher.Mask(c.mask[:0], c.job.Vocabulary, grammar.Breaks)
	best, score := int32(-1), Banned
	for _, token := range c.mask {
		if int(token) < len(logits) && (logits[token] > score || logits[token] == score && token < best) {
			best, score = token, logits[token]
		}
	}
	return best, usable(score)
}

// Banned is the logit of a token that must not be chosen.
const Banned float32 = -math.MaxFloat32

// usable is false for a banned token, and for what damaged weights give.
func usable(logit float32) bool { return logit > Banned && logit <= math.MaxFloat32 }

func (c *Calls) verdict(token int32) grammar.Verdict {
	if int(token) >= c.job.Tokenizer.Len() {
		return grammar.Refused
	}
	return c.matcher.Try(c.job.Tokenizer.Piece(token))
}

// amongLegal returns the log probability of the chosen token among those that fit.
func (c *Calls) amongLegal(logits []float32, chosen int32) float32 {
	sum, floor := 1.0, logits[chosen]-negligible
	for token, logit := range logits {
		if logit > floor && int32(token) != chosen && c.verdict(int32(token)) == grammar.Fits {
			sum += math.Exp(float64(logit - logits[chosen]))
		}
	}
	return float32(-math.Log(sum))
}

// check fails an answer that has run away.
func (c *Calls) check() error {
	if c.Done() {
		for _, violation := range c.matcher.Violations() {
			if violation.Keyword == grammar.Limit {
				return fmt.Errorf("%w: %w", ErrTruncated, violation.Violation)
			}
		}
		return nil
	}
	looped := Loop(c.tokens)
	if len(looped) == 0 {
		return nil
	}
	var text []byte
	for _, token := range looped {
		text = append(text, c.job.Tokenizer.Piece(token)...)
	}
	bare := strings.NewReplacer(" ", "", `"`, "", "'", "")
	if strings.Contains(bare.Replace(c.job.Request), bare.Replace(string(text))) {
		return nil
	}
	return fmt.Errorf("%w: it repeats itself", ErrMalformed)
}
