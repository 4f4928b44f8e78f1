package thimble

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/thimble/thimble/internal/decode"
	"github.com/thimble/thimble/internal/dialect"
	"github.com/thimble/thimble/internal/testenv"
	"github.com/thimble/thimble/model"
	"github.com/thimble/thimble/tools"
)

var (
	steeringCases   = flag.String("steering", "", "fit the steering weights on this `file` from tuning/tune.py cases")
	steeringAdapter = flag.String("adapter", "", "the adapter `file` to fit them to")
)

// choice is the tokens that were considered at one step, and which of them was right.
type choice struct {
	Candidates []decode.Candidate
	Right      int
}

// TestFitSteering leads the model along right answers, and prints the weights that make their tokens likeliest.
func TestFitSteering(t *testing.T) {
	if *steeringCases == "" {
		t.Skip("needs -steering")
	}
	m := open(t, "smol", WithAdapter(*steeringAdapter), WithThreads(1))
	var choices []choice
	for line := range bytes.Lines(testenv.Must(os.ReadFile(*steeringCases))) {
		choices = append(choices, choicesOf(t, m, line)...)
	}
	weights := make([]float64, decode.Features)
	before := descend(choices, weights, 0)
	for range 3000 {
		descend(choices, weights, 4/float64(len(choices)))
	}
	after := descend(choices, weights, 0)
	for row := range slices.Chunk(weights, 6) {
		fmt.Printf("{%.1f, %.1f, %.1f, %.1f, %.1f, %.1f},\n", row[0], row[1], row[2], row[3], row[4], row[5])
	}
	if t.Logf("the loss of %d choices falls from %.0f to %.0f", len(choices), before, after); after >= before {
		t.Error("steering does not help")
	}
}

func choicesOf(t *testing.T, m *Model, line []byte) (choices []choice) {
	var c struct {
		Tools, Facts    json.RawMessage
		System, Query   string
		History         []Message
		Calls, Withheld []Call
	}
	if err := json.Unmarshal(line, &c); err != nil {
		t.Fatal(err)
	}
	right := m.weights.Tokenizer().Encode(nil, string(testenv.Must(marshal(orEmpty(append(c.Calls, c.Withheld...))))))
	agent := testenv.Must(NewAgent(m, testenv.Must(tools.ParseList(c.Tools)), WithSystem(c.System), WithShortlist(MaxOffered), func(s *settings) {
		s.facts = dialect.NewBriefing(string(c.Facts), nil).Facts
		s.observe = func(candidates []decode.Candidate, logits []float32) {
			if len(right) == 0 {
				return
			}
			legal := slices.DeleteFunc(slices.Clone(candidates), func(c decode.Candidate) bool { return c.Features == nil })
			for i := range legal {
				legal[i].Features = slices.Clone(legal[i].Features)
			}
			if i := slices.IndexFunc(legal, func(c decode.Candidate) bool { return c.Token == right[0] }); len(legal) > 1 && i >= 0 {
				choices = append(choices, choice{Candidates: legal, Right: i})
			}
			logits[right[0]], right = candidates[0].Logit+100, right[1:]
		}
	}))
	conversation := testenv.Must(agent.Resume(c.History))
	var err error
	if c.Query == "" {
		_, err = conversation.Continue(t.Context(), nil)
	} else {
		_, err = conversation.Complete(t.Context(), c.Query)
	}
	if err != nil {
		t.Logf("%s: %v", c.Query, err)
	}
	return choices
}

// descend takes one step down the gradient of a ridged conditional logit, and returns the loss before it.
func descend(choices []choice, weights []float64, rate float64) (loss float64) {
	const ridge = 2
	gradient := make([]float64, len(weights))
	for _, c := range choices {
		odds, total := make([]float64, len(c.Candidates)), 0.0
		for i, candidate := range c.Candidates {
			score := float64(candidate.Logit - c.Candidates[0].Logit)
			for _, feature := range candidate.Features {
				score += weights[feature]
			}
			odds[i] = math.Exp(score)
			total += odds[i]
		}
		loss -= math.Log(odds[c.Right] / total)
		for i, candidate := range c.Candidates {
			for _, feature := range candidate.Features {
				if gradient[feature] += odds[i] / total; i == c.Right {
					gradient[feature]--
				}
			}
		}
	}
	for i := range weights {
		weights[i] -= rate * (gradient[i] + ridge*weights[i])
	}
	return loss
}

func TestSteeringSettlesCloseCalls(t *testing.T) {
	lights := func(room string) string { return strings.Replace(lightsOn, "kitchen", room, 1) }
	for _, c := range []struct{ request, favourite, rival, want string }{
		{"kitchen lights on", list(lights("bedroom")), list(lightsOn), list(lightsOn)},
		{"kitchen lights on", list(lightsOn), list(lights("bedroom")), list(lightsOn)},
		{"make it 19", list(strings.Replace(heat19, "19", "21", 1)), list(heat19), list(heat19)},
		{"garage lights on", list(lights("garage")), list(lightsOn), list(lights("garage"))},
		{"make it 40", list(strings.Replace(heat19, "19", "30", 1)), list(strings.Replace(heat19, "19", "40", 1)), list(strings.Replace(heat19, "19", "40", 1))},
	} {
		weights := always(model.Smol, c.favourite)
		weights.Rival = c.rival
		agent, _ := houseAgent(t, weights)
		drafted, plain := testenv.Must(agent.Complete(t.Context(), c.request)), testenv.Must(agent.Complete(t.Context(), c.request, WithoutDrafting()))
		equal(t, c.request, drafted.Raw, c.want)
		equal(t, "without drafting", fmt.Sprint(plain.Raw, plain.Confidence), fmt.Sprint(drafted.Raw, drafted.Confidence))
	}
}
