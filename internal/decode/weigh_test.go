package decode

import (
	"math"
	"strings"
	"testing"

	"github.com/thimble/thimble/internal/scripted"
	"github.com/thimble/thimble/internal/testenv"
	"github.com/thimble/thimble/model"
)

func TestNamesAndOptionsAreWeighedWhole(t *testing.T) {
	const note, lights = `[{"name":"take_note","arguments":{"text":"a"}}]`, `[{"name":"set_lights","arguments":{"room":"living_room"}}]`
	for _, c := range []struct{ favourite, rival, want string }{
		{`[{"name":"set_note"`, note, note},
		{strings.Replace(lights, "living_room", "living_area", 1), strings.Replace(lights, "living_room", "kitchen", 1), "kitchen"},
		{lights, note, lights},
		{strings.Replace(lights, "living_room", "garage", 1), lights, "garage"}, // what the schema forbids is never bent
	} {
		var confidence [2]float64
		for i, draft := range []bool{false, true} {
			weights := scripted.New(model.Smol, func(string) string { return c.favourite })
			weights.Rival = c.rival
			calls, session := NewCalls(newJob(weights.Tokenizer(), "a")), weights.NewSession()
			outcome := testenv.Must(Run(t.Context(), session, weights.Tokenizer().Encode(nil, "a\n"), calls, 512, draft))
			if confidence[i] = calls.Confidence(); !strings.Contains(string(calls.Text()), c.want) || session.Position() != 1+len(outcome.Tokens) {
				t.Errorf("wrote %s, and read %d of %d tokens; want %s", calls.Text(), session.Position()-2, len(outcome.Tokens), c.want)
			}
		}
		if confidence[0] != confidence[1] || math.Abs(confidence[0]-0.5) > 0.15 {
			t.Errorf("%s: confidence %v without and with drafting", c.want, confidence)
		}
	}
}
