package dialect

import (
	"bytes"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/thimble/thimble/internal/decode"
	"github.com/thimble/thimble/kernels"
	"github.com/thimble/thimble/model"
)

// roomForCalls is the part of the budget that reasoning may not use.
const roomForCalls = 32

type stage int

const (
	opening stage = iota
	thinking
	thought
	listing
	ended
)

// needleAnswer writes <think>reasoning</think>, then <tool_call>list</tool_call> or prose.
type needleAnswer struct {
	*needle
	list    *decode.Calls
	offered []*Tool
	emit    Emit
	budget  int

	afterResult bool
	mustCall    bool
	led         bool // the markers are forced, as Needle 3's engine does on a request

	stage            stage
	tokens           []int32 // before the list
	reasoning, prose []byte
	logSum           float64 // of the probabilities of the tokens chosen before the list
	chosen           int
}

func (d *needle) Answer(scene Scene, job decode.Job, emit Emit) Answer {
	job.Renormalise, job.Emit = true, emit.of(List)
	afterResult := scene.Turns[len(scene.Turns)-1].Results != ""
	return &needleAnswer{
		needle: d, list: decode.NewCalls(job), offered: scene.Tools, emit: emit, budget: scene.Budget,
		afterResult: afterResult, mustCall: job.Options.Required, led: d.info.Family == model.Needle3 && !afterResult,
	}
}

func (a *needleAnswer) Done() bool { return a.stage == ended || a.list.Done() }

// Forced gives only markers, and text between two markers, which has one tokenisation.
func (a *needleAnswer) Forced(dst []int32) []int32 {
	before := len(a.tokens)
	if a.stage == opening && a.led {
		a.take(a.think)
	}
	if a.stage == thinking && (a.budget-len(a.tokens) <= roomForCalls || decode.Loop(a.tokens) != nil) {
		a.take(a.thinkEnd)
	}
	if a.stage == thought && (a.led || a.mustCall) {
		a.tokens = a.encode(a.tokens, "\n")
		a.take(a.call)
	}
	return append(dst, a.tokens[before:]...)
}

func (a *needleAnswer) Choose(logits []float32) (int32, error) {
	if a.stage == listing {
		return a.list.Choose(logits)
	}
	top, logSum := kernels.LogSumExp(logits)
	for range logits {
		token := int32(kernels.ArgMax(logits))
		if logit := logits[token]; a.allows(token) && logit > decode.Banned {
			a.logSum += float64(logit - top - logSum)
			a.chosen++
			a.take(token)
			return token, nil
		}
		logits[token] = decode.Banned
	}
	return 0, decode.ErrMalformed
}

func (a *needleAnswer) allows(token int32) bool {
	blank := len(bytes.TrimSpace(a.prose)) == 0
	switch token {
	case a.end, needleEOS:
		return !a.mustCall
	case a.think:
		return a.stage == opening && blank
	case a.thinkEnd:
		return a.stage == thinking
	case a.call:
		return a.stage != thinking && (blank || !a.afterResult)
	}
	if int(token) >= a.vocabulary.Len() {
		return false
	}
	piece := a.vocabulary.Piece(token)
	if a.mustCall && a.stage != thinking { // a tuned Needle 2 opens with one space
		return len(a.tokens) == 0 && string(piece) == " "
	}
	return len(piece) > 0
}

func (a *needleAnswer) take(token int32) {
	a.tokens = append(a.tokens, token)
	switch token {
	case a.end, needleEOS:
		a.stage = ended
	case a.think:
		a.stage = thinking
	case a.thinkEnd:
		a.stage = thought
	case a.call:
		a.stage = listing
	default:
		piece, part, text := a.vocabulary.Piece(token), Prose, &a.prose
		if a.stage == thinking {
			part, text = Reasoning, &a.reasoning
		}
		*text = append(*text, piece...)
		if a.emit != nil && len(bytes.TrimSpace(*text)) > 0 {
			a.emit(part, piece)
		}
	}
}

func (a *needleAnswer) Finish(ctx context.Context, session model.Session, tokens []int32) (Said, error) {
	said := Said{Reasoning: trimmed(a.reasoning), Prose: trimmed(a.prose), Read: len(tokens) - 1}
	if a.stage == ended {
		said.Tokens = slices.Concat(tokens[:said.Read], []int32{a.end})
		said.Confidence = math.Exp(a.logSum / float64(a.chosen))
	} else {
		var err error
		if said.Calls, err = readList(a.list, a.offered); err != nil {
			return said, err
		}
		said.Tokens = slices.Concat(tokens, []int32{a.callEnd, a.end})
		said.List, said.Confidence = string(a.list.Text()), a.list.Confidence()
	}
	if !a.info.ConfidenceHead {
		return said, nil
	}
	// The head pools every token short of the closing marker.
	if a.stage != ended {
		if err := session.Feed(ctx, tokens[said.Read:]); err != nil {
			return said, err
		}
		said.Read++
	}
	logit, err := session.Confidence()
	said.Confidence = min(said.Confidence, 1/(1+math.Exp(-float64(logit))))
	return said, err
}

func trimmed(text []byte) string { return strings.ToValidUTF8(string(bytes.TrimSpace(text)), "\uFFFD") }
