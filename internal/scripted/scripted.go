// Package scripted is a model for tests, which wants to write whatever a function says.
package scripted

import (
	"context"
	"hash/crc32"
	"math"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/thimble/thimble/kernels"
	"github.com/thimble/thimble/kvcache"
	"github.com/thimble/thimble/model"
	"github.com/thimble/thimble/tokenizer"
)

// Doubt, in an answer, makes the model give the next token a probability near 0.3.
const Doubt = "¿"

// Model follows a script. Its logits depend a little on every token read, so that a wrong history shows in confidence.
type Model struct {
	// Script returns the answer to a prompt, which has its sinks and markers spelled out.
	Script func(prompt string) string
	// Rival, if set, is an answer that the model wants a little less.
	Rival string
	// OnRead, if set, is called before each pass.
	OnRead func(ctx context.Context)
	// Head is the logit of the confidence head, which the model has if it is not 0.
	Head float32
	// ReadsContext and Calibration are as in [model.Info].
	ReadsContext bool
	Calibration  []float64

	Sessions, Pinned, Embedded atomic.Int64
	Closed                     atomic.Bool

	family     model.Family
	vocabulary *Tokenizer
}

// New returns a model that speaks the dialect of a family.
func New(family model.Family, script func(prompt string) string) *Model {
	return &Model{Script: script, family: family, vocabulary: NewTokenizer()}
}

// Info implements [model.Model].
func (m *Model) Info() model.Info {
	info := model.Info{Family: m.family, ID: "scripted", Vocab: m.vocabulary.Len(), Context: 4096, Threads: 2, ConfidenceHead: m.Head != 0}
	if info.ReadsContext, info.Calibration = m.ReadsContext, m.Calibration; m.family != model.Needle3 {
		info.EmbeddingSize = embeddingSize
	}
	return info
}

// Tokenizer implements [model.Model].
func (m *Model) Tokenizer() tokenizer.Tokenizer { return m.vocabulary }

// NewSession implements [model.Model]. Only the smol family drafts.
func (m *Model) NewSession() model.Session {
	m.Sessions.Add(1)
	if m.family == model.Smol {
		return &session{model: m}
	}
	return struct{ model.Session }{&session{model: m}}
}

// Close implements [model.Model].
func (m *Model) Close() error {
	m.Closed.Store(true)
	return nil
}

type session struct {
	model    *Model
	tokens   []int32 // of the sinks too
	position int
	guesses  int
}

func (s *session) Reset(sinks []*kvcache.Block, position int) error {
	s.tokens, s.position, s.guesses = nil, position, 0
	for _, sink := range sinks {
		for _, token := range sink.State() {
			s.tokens = append(s.tokens, int32(token))
		}
	}
	return nil
}

func (s *session) Pin(ctx context.Context, tokens []int32) (*kvcache.Block, error) {
	window := kvcache.NewWindow(kvcache.Geometry{Layers: 1, QueryHeads: 1, KVHeads: 1, Head: kernels.Head{Key: 16, Value: 16}}, nil, 1)
	if err := window.Reset(nil, s.position, 0); err != nil {
		return nil, err
	}
	window.Extend(len(tokens))
	state := make([]float32, len(tokens))
	for i, token := range tokens {
		state[i] = float32(token)
	}
	s.model.Pinned.Add(1)
	return window.Pin(state), s.Feed(ctx, tokens)
}

func (s *session) Feed(ctx context.Context, tokens []int32) error { return s.Draft(ctx, tokens, nil) }

func (s *session) Draft(ctx context.Context, known, guesses []int32) error {
	if s.model.OnRead != nil {
		s.model.OnRead(ctx)
	}
	if s.model.Closed.Load() || len(known) == 0 || len(guesses) > model.MaxDraft {
		panic("scripted: the session was misused")
	}
	s.tokens, s.guesses = slices.Concat(s.tokens, known, guesses), len(guesses)
	s.position += len(known) + len(guesses)
	return ctx.Err()
}

func (s *session) Keep(n int) {
	s.tokens, s.position, s.guesses = s.tokens[:len(s.tokens)-s.guesses+n], s.position-s.guesses+n, n
}

func (s *session) Position() int { return s.position }

func (s *session) Logits() []float32 { return s.DraftLogits(s.guesses) }

func (s *session) DraftLogits(n int) []float32 {
	vocabulary := s.model.vocabulary
	text, cue := vocabulary.Text(s.tokens[:len(s.tokens)-s.guesses+n]), "assistant\n"
	if s.model.family == model.Smol {
		cue = "\n"
	}
	end := strings.LastIndex(text, cue) + len(cue)
	wanted, sure := rest(s.model.Script(text[:end]), text[end:]), 12+float32(crc32.ChecksumIEEE([]byte(text))%100)/100
	if rest, doubts := strings.CutPrefix(wanted, Doubt); doubts {
		wanted, sure = rest, sure-7.6
	}

	// Off its script, it wants to end.
	logits := make([]float32, vocabulary.Len())
	for i, closer := range []string{"0", "}", "]", `"`} {
		logits[vocabulary.first(closer)] = 0.1 * float32(i+1)
	}
	if rival := rest(s.model.Rival, text[end:]); rival != "" {
		logits[vocabulary.first(rival)] = sure - 0.3
	}
	if wanted == "" {
		wanted, sure = "<|im_end|>", 1
	}
	if id := slices.IndexFunc(vocabulary.markers, func(marker string) bool { return strings.HasPrefix(wanted, marker) }); id >= 0 {
		logits[id] = sure
	} else {
		logits[vocabulary.first(wanted)] = sure
	}
	return logits
}

// rest returns what is left of an answer after some text, or "" if the text has left it.
func rest(answer, written string) string {
	for _, b := range []byte(written) {
		if answer = strings.TrimPrefix(answer, Doubt); answer == "" || answer[0] != b {
			return ""
		}
		answer = answer[1:]
	}
	return answer
}

func (s *session) Confidence() (float32, error) {
	if s.model.Head == 0 {
		return 0, model.ErrNoHead
	}
	return s.model.Head, nil
}

const embeddingSize = 64

// Embed counts runs of four bytes.
func (s *session) Embed(ctx context.Context, tokens []int32) ([]float32, error) {
	s.model.Embedded.Add(1)
	text, vector := []byte(s.model.vocabulary.Text(tokens)), make([]float32, embeddingSize)
	for i := 4; i <= len(text); i++ {
		vector[crc32.ChecksumIEEE(text[i-4:i])%embeddingSize]++
	}
	norm := float32(math.Sqrt(float64(kernels.Dot(vector, vector))))
	for i := range vector {
		vector[i] /= norm
	}
	return vector, ctx.Err()
}
