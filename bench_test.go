package thimble

import (
	"testing"
	"time"

	"github.com/thimble/thimble/internal/decode"
	"github.com/thimble/thimble/internal/dialect"
	"github.com/thimble/thimble/internal/testenv"
)

// BenchmarkRequests answers each evaluation set on one thread. Its speedup is over reading the same prompts
// and answers at llama.cpp's Q8_0 rates on the reference machine. Pinning is left out of every figure but ns/op.
// Masking is all the work of choosing tokens, softmax and steering included.
func BenchmarkRequests(b *testing.B) {
	const peerPrefill, peerDecode = 278.0, 70.0
	for _, name := range []string{"suites", "bfcl"} {
		b.Run(name, func(b *testing.B) {
			m, set := open(b, testenv.Smol(b), WithThreads(1)), evaluationCases(b, name)
			timed := &timedDialect{Dialect: m.dialect}
			m.dialect = timed
			var total Reply
			answered := 0.0
			for b.Loop() {
				for _, c := range set {
					if reply, err := complete(b, m, c); err == nil {
						total.extend(reply)
						answered++
					}
				}
			}
			usage, took := total.Usage, total.Timings.Answer()
			b.ReportMetric((float64(usage.PromptTokens)/peerPrefill+float64(usage.AnswerTokens)/peerDecode)/took.Seconds(), "speedup")
			b.ReportMetric(float64(took)/float64(time.Millisecond)/answered, "ms/request")
			b.ReportMetric(float64(usage.AnswerTokens)/answered, "tokens/answer")
			b.ReportMetric(float64(usage.Passes)/answered, "passes/request")
			b.ReportMetric(float64(usage.WrongGuesses)/answered, "wrong-guesses/request")
			b.ReportMetric(100*timed.choosing.Seconds()/took.Seconds(), "%masking")
			b.ReportMetric(100*timed.guessing.Seconds()/took.Seconds(), "%guessing")
			b.ReportMetric(answered/float64(b.N), "requests")
		})
	}
}

// timedAnswer adds up the time that an answer takes outside the model.
type timedAnswer struct {
	dialect.Answer
	total *timedDialect
}

type timedDialect struct {
	dialect.Dialect
	choosing, guessing time.Duration
}

func (d *timedDialect) Answer(scene dialect.Scene, job decode.Job, emit dialect.Emit) dialect.Answer {
	return timedAnswer{d.Dialect.Answer(scene, job, emit), d}
}

func (a timedAnswer) Choose(logits []float32) (int32, error) {
	defer func(began time.Time) { a.total.choosing += lap(&began) }(time.Now())
	return a.Answer.Choose(logits)
}

func (a timedAnswer) WeighWith(score func([]int32) (float32, error)) {
	a.Answer.(decode.Weigher).WeighWith(func(tokens []int32) (float32, error) {
		defer func(began time.Time) { a.total.choosing -= lap(&began) }(time.Now())
		return score(tokens)
	})
}

func (a timedAnswer) Guess(dst []int32, known int) []int32 {
	defer func(began time.Time) { a.total.guessing += lap(&began) }(time.Now())
	return a.Answer.(decode.Guesser).Guess(dst, known)
}
