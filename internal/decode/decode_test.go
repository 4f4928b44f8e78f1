package decode

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/thimble/thimble/internal/grammar"
	"github.com/thimble/thimble/internal/schema"
	"github.com/thimble/thimble/internal/scripted"
	"github.com/thimble/thimble/internal/testenv"
	"github.com/thimble/thimble/model"
	"github.com/thimble/thimble/tokenizer"
)

func newJob(vocabulary tokenizer.Tokenizer, request string) Job {
	job := Job{Tokenizer: vocabulary, Vocabulary: grammar.NewVocabulary(vocabulary), Request: request, Options: grammar.Options{Unsaid: true}}
	for _, tool := range [][2]string{
		{"set_lights", `{"properties":{"room":{"enum":["kitchen","living_room"]},"level":{"type":"integer","maximum":100},
			"fade":{"type":"boolean"}},"required":["room"]}`},
		{"take_note", `{"properties":{"text":{"type":"string"},"tags":{"type":"array","items":{"type":"string"}}},"required":["text"]}`},
		{"plot", `{"properties":{"points":{"type":"array","items":{"type":"object","properties":{"x":{"type":"number"},"y":{}}}},
			"style":{"anyOf":[{"type":"object"},{"enum":[1,"thin",null]},{"$ref":"#"}]}}}`},
		{"stop", `{"properties":{},"additionalProperties":false}`},
	} {
		parameters := testenv.Must(schema.Compile(testenv.Must(schema.ParseJSON([]byte(tool[1]))).With("type", schema.Text("object"))))
		job.Tools = append(job.Tools, &Tool{Name: tool[0], Parameters: parameters, Grammar: grammar.Compile(tool[0], parameters)})
	}
	return job
}

func write(t *testing.T, request, wanted string, draft bool) (*Calls, Outcome, error) {
	weights := scripted.New(model.Smol, func(string) string { return wanted })
	calls, session := NewCalls(newJob(weights.Tokenizer(), request)), weights.NewSession()
	prompt := weights.Tokenizer().Encode(nil, request+"\n")
	outcome, err := Run(t.Context(), session, prompt, calls, 512, draft)
	if read := session.Position() - len(prompt); err == nil && read != len(outcome.Tokens)-1 {
		t.Errorf("the session holds %d of %d tokens", read, len(outcome.Tokens))
	}
	return calls, outcome, err
}

func TestDraftingChangesOnlyTheCost(t *testing.T) {
	for request, wanted := range map[string]string{
		"hello":                            `[]`,
		"stop":                             `[{"name":"stop","arguments":{}}]`,
		"living room lights to 40":         `[{"name":"set_lights","arguments":{"room":"living_room","level":40}}]`,
		"garage lights to 150":             `[{"name":"set_lights","arguments":{"level":150,"room":"garage"}}]`,
		"lights":                           `[{"name":"set_lights","arguments":{"room":null}}]`,
		"note 'Café é' tagged a, b; stop":  `[{"name":"take_note","arguments":{"text":"Café é","tags":["a","b"]}},{"name":"stop","arguments":{}}]`,
		"plot (1.5, -2) and (3,000, true)": `[{"name":"plot","arguments":{"points":[{"x":1.5,"y":-2},{"x":3000,"y":true}],"style":{"k":[]}}}]`,
	} {
		plain, slow, err1 := write(t, request, wanted, false)
		drafted, fast, err2 := write(t, request, wanted, true)
		if err := errors.Join(err1, err2); err != nil || string(plain.Text()) != wanted {
			t.Fatalf("%s: wrote %s: %v", request, plain.Text(), err)
		}
		if !slices.Equal(fast.Tokens, slow.Tokens) || drafted.Confidence() != plain.Confidence() {
			t.Errorf("%s: drafting gave %s at %v, not at %v", request, drafted.Text(), drafted.Confidence(), plain.Confidence())
		}
		if slow.Passes != len(slow.Tokens) || fast.Passes*2 > slow.Passes || fast.Passes+fast.Guesses-fast.WrongGuesses != len(fast.Tokens) {
			t.Errorf("%s: %+v with drafting, and %d passes without", request, fast, slow.Passes)
		}
	}
}

func TestAMalformedFavouriteLowersConfidence(t *testing.T) {
	calls, _, err := write(t, "stop", `[ {"name":"stop","arguments":{}}]`, true)
	if err != nil || !json.Valid(calls.Text()) || calls.Confidence() > 0.001 {
		t.Errorf("wrote %s at %v: %v", calls.Text(), calls.Confidence(), err)
	}
}

func TestLoopsEndEarlyUnlessAskedFor(t *testing.T) {
	laughter := strings.Repeat("ha ", 30)
	note := fmt.Sprintf(`[{"name":"take_note","arguments":{"text":%q}}]`, laughter)
	for _, wanted := range []string{note, "[" + strings.Repeat(`{"name":"stop","arguments":{}},`, 50)} {
		if _, outcome, err := write(t, "laugh", wanted, true); !errors.Is(err, ErrMalformed) || len(outcome.Tokens) > 100 {
			t.Errorf("after %d tokens: %v", len(outcome.Tokens), err)
		}
	}
	if calls, _, err := write(t, "note "+laughter, note, true); err != nil || string(calls.Text()) != note {
		t.Errorf("wrote %s: %v", calls.Text(), err)
	}
}

func TestAnAnswerThatTheGrammarCutsIsAnError(t *testing.T) {
	var tags []string
	for i := range grammar.MaxItems + 5 {
		tags = append(tags, fmt.Sprintf(`"%d"`, i))
	}
	_, _, err := write(t, "note", `[{"name":"take_note","arguments":{"text":"","tags":[`+strings.Join(tags, ",")+`]}}]`, true)
	if !errors.Is(err, ErrTruncated) {
		t.Errorf("got %v", err)
	}
}

func TestDamagedLogitsAreAnError(t *testing.T) {
	vocabulary := scripted.NewTokenizer()
	for _, bad := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
		_, err := NewCalls(newJob(vocabulary, "")).Choose(slices.Repeat([]float32{float32(bad)}, vocabulary.Len()))
		if !errors.Is(err, ErrMalformed) {
			t.Errorf("%v: got %v", bad, err)
		}
	}
}

// FuzzGuess wanders through answers, some of it by the guesses, which must leave no trace.
func FuzzGuess(f *testing.F) {
	for seed := range uint64(40) {
		f.Add([]string{"", "'", "note \"A é\", b and 1,000.5 -3", "kitchen lights \xff 007"}[seed%4], seed)
	}
	vocabulary := scripted.NewTokenizer()
	job := newJob(vocabulary, "")
	f.Fuzz(func(t *testing.T, request string, seed uint64) {
		job.Request, job.Options.Required = request, true
		random, guessing, plain := rand.New(rand.NewPCG(seed, 0)), NewCalls(job), NewCalls(job)
		logits := make([]float32, vocabulary.Len())
		for step := 0; step < 150 && !plain.Done(); step++ {
			for i := range logits {
				logits[i] = random.Float32()
			}
			logits[vocabulary.Encode(nil, string(`",:[]{}01`[random.IntN(9)]))[0]] = 2
			guesses := guessing.Guess(nil, 1)
			if len(guesses) > model.MaxDraft {
				t.Fatalf("%d guesses", len(guesses))
			}
			if len(guesses) > 0 && random.IntN(2) == 0 {
				logits[guesses[0]] = 3
			}
			got, _ := guessing.Choose(slices.Clone(logits))
			if want, _ := plain.Choose(logits); got != want || string(guessing.Text()) != string(plain.Text()) {
				t.Fatalf("with guesses %s, and without %s", guessing.Text(), plain.Text())
			}
		}
		if plain.Done() && !json.Valid(plain.Text()) {
			t.Errorf("wrote %s", plain.Text())
		}
	})
}
