// Package decode is the one decoding loop: greedy, under a grammar, with guesses checked in batches.
package decode

import (
	"context"
	"errors"
	"time"

	"github.com/thimble/thimble/model"
)

// Ways in which an answer fails.
var (
	ErrTruncated = errors.New("tool call truncated: token budget exhausted")
	ErrMalformed = errors.New("the model's answer is malformed")
)

// Writer picks the tokens of one answer.
type Writer interface {
	// Forced appends and takes the tokens that come next whatever the model thinks.
	Forced(dst []int32) []int32
	// Choose takes the next token. It may change the logits.
	Choose(logits []float32) (int32, error)
	// Done reports whether the answer has ended.
	Done() bool
}

// Guesser is a writer that can guess how its answer goes on.
type Guesser interface {
	Writer
	// Guess appends at most [model.MaxDraft] tokens, for a pass that already holds known tokens.
	Guess(dst []int32, known int) []int32
}

// Outcome is an answer's tokens and what they cost.
type Outcome struct {
	Tokens       []int32 // the session has read all but the last
	Passes       int
	Guesses      int
	WrongGuesses int
	FirstPass    time.Duration
}

// Run reads the prompt and lets the writer write at most budget tokens.
//
// Plainly: read a token, choose the next from its logits, and repeat. With draft set, and a session and
// writer that can, each pass also reads guesses at the tokens to come. The writer still chooses every token from
// the same logits; while it chooses what was guessed, the next logits are there without another pass.
func Run(ctx context.Context, session model.Session, prompt []int32, writer Writer, budget int, draft bool) (Outcome, error) {
	drafter, canCheck := session.(model.Drafter)
	guesser, canGuess := writer.(Guesser)
	draft = draft && canCheck && canGuess

	var out Outcome
	right, unsettled := 0, false // the guesses of this pass that were chosen, and whether the session still holds the others
	settle := func() {
		if unsettled {
			drafter.Keep(right)
			unsettled = false
		}
	}
	if weigher, ok := writer.(Weigher); ok && canCheck {
		weigher.WeighWith(func(tokens []int32) (float32, error) {
			settle()
			out.Passes++
			return scoreAhead(ctx, drafter, tokens)
		})
	}
	var guesses []int32
	known := append(make([]int32, 0, len(prompt)+4), prompt...)
	began := time.Now()
	for {
		if err := ctx.Err(); err != nil {
			return out, err
		}
		before := len(out.Tokens)
		out.Tokens = writer.Forced(out.Tokens)
		known = append(known, out.Tokens[before:]...)
		room := budget - len(out.Tokens)
		if room <= 0 {
			return out, ErrTruncated
		}

		var err error
		if draft {
			guesses = guesser.Guess(guesses[:0], len(known))
			guesses = guesses[:min(len(guesses), room-1)]
			err = drafter.Draft(ctx, known, guesses)
		} else {
			err = session.Feed(ctx, known)
		}
		if err != nil {
			return out, err
		}
		if out.Passes++; out.Passes == 1 {
			out.FirstPass = time.Since(began)
		}

		var token int32
		for right, unsettled = 0, draft; ; right++ {
			if draft {
				token, err = writer.Choose(drafter.DraftLogits(right))
			} else {
				token, err = writer.Choose(session.Logits())
			}
			if err != nil {
				return out, err
			}
			out.Tokens = append(out.Tokens, token)
			if writer.Done() || !unsettled || right == len(guesses) || token != guesses[right] {
				break
			}
		}
		if settle(); draft {
			out.Guesses += len(guesses)
			out.WrongGuesses += len(guesses) - right
		}
		if writer.Done() {
			return out, nil
		}
		known = append(known[:0], token)
	}
}
