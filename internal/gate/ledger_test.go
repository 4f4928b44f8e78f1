package gate

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/thimble/thimble/internal/decode"
	"github.com/thimble/thimble/internal/grammar"
	"github.com/thimble/thimble/internal/schema"
	"github.com/thimble/thimble/internal/scripted"
	"github.com/thimble/thimble/internal/testenv"
)

func TestALedgerFollowsAnAnswer(t *testing.T) {
	l := NewLedger(Request{
		Text:    "Pay Ana Lopez an amount of 1.5 million at 3pm. Then dim the lounge to 40% for half an hour",
		Context: []string{"currency: EUR"},
	})
	pay, lights := parseCalls(t, "pay {}")[0].Parameters, parseCalls(t, "set_lights {}")[0].Parameters
	want := func(what string, got, want decode.Support) {
		t.Helper()
		if got != want {
			t.Errorf("%s: support %d, want %d", what, got, want)
		}
	}
	want("the start of a name", l.Text("ana lo", false), decode.Near)
	want("a cut word", l.Text("Ana Lo", true), decode.Unsaid)
	want("the inside of a word", l.Text("opez", false), decode.Unsaid)
	want("a fact", l.Text("EUR", true), decode.InContext)
	l.Take("to", pay.Member("to"), `"Ana Lopez"`)
	want("a name again", l.Text("Lopez", true), decode.UsedByThis)

	want("too few zeros, so far", l.Number("amount", schema.Any(), "15000", false), decode.Near)
	want("its label", l.Label(pay, "amount"), decode.Near)
	want("another's label", l.Label(pay, "currency"), decode.InContext)
	want("too few zeros", l.Number("amount", schema.Any(), "15000", true), decode.Unsaid)
	want("a number without its scale", NewLedger(Request{Text: "pay 60k"}).Number("amount", schema.Any(), "60", true), decode.Unsaid)
	want("a length", NewLedger(Request{Text: "move 10m"}).Number("distance", schema.Any(), "10", true), decode.Near)
	want("a number of the next sentence", l.Number("amount", schema.Any(), "40", true), decode.Far)
	want("a time in figures", l.Figure("15:0"), decode.Near)
	want("the wrong half of the day", l.Figure("2027-01-02T03"), decode.Unsaid)
	l.Take("amount", pay.Member("amount"), "1500000")
	_, request := l.Rest()
	want("a further request", request, decode.Near)

	l.NextCall()
	want("a name of the last call", l.Text("Ana", true), decode.UsedEarlier)
	want("a synonym", l.Option("living_room"), decode.Near)
	want("another option", l.Option("kitchen"), decode.Unsaid)
	want("a converted unit", l.Number("minutes", schema.Any(), "30", true), decode.Near)
	l.Take("room", lights.Member("room"), `"living_room"`)
	want("an option again", l.Option("living_room"), decode.UsedByThis)
}

func TestNumbersComeInTheUnitOfTheirKey(t *testing.T) {
	pay := parseCalls(t, "pay {}")[0].Parameters
	for _, c := range []struct{ request, key, description, want string }{
		{"a 60k loan, or 1.5 million", "amount", "", "60000 1500000"},
		{"at 7.5%", "rate", "As a decimal.", "0.075"},
		{"for two hours", "minutes", "", "120"},
	} {
		var got []string
		for _, r := range NewLedger(Request{Text: c.request}).Numbers(pay, c.key, &schema.Schema{Description: c.description}) {
			got = append(got, r.Digits)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v, want %s", c.request, got, c.want)
		}
	}
}

func TestLeftovers(t *testing.T) {
	for request, want := range map[string]Leftovers{
		"please turn on the kitchen lights":                         {},
		"turn on the kitchen and bedroom lights at 40, then sneeze": {Numbers: 1, Options: 1, Words: 1},
	} {
		if got := Leftover(Request{Text: request}, parseCalls(t, `set_lights {"room":"kitchen","state":"on"}`)); got != want {
			t.Errorf("%s: got %+v, want %+v", request, got, want)
		}
	}
}

// FuzzSteering wanders through steered answers. Whatever the request, they must stay well formed.
func FuzzSteering(f *testing.F) {
	for seed := range uint64(60) {
		f.Add([]string{"", "pay Zoë 1,200.5 dollars, then 5% in 2 days", "İ \xff 'a' and 3 to 7 May at 7", "today is 2027-02-28T23:59 or 1e999 hours ago"}[seed%4], seed)
	}
	vocabulary := scripted.NewTokenizer()
	job := decode.Job{Tokenizer: vocabulary, Vocabulary: grammar.NewVocabulary(vocabulary), Options: grammar.Options{Required: true, Unsaid: true}}
	for _, call := range parseCalls(f, "pay {}; set_lights {}; invite {}; add_note {}; open_gate {}") {
		job.Tools = append(job.Tools, &decode.Tool{Name: call.Name, Parameters: call.Parameters, Grammar: grammar.Compile(call.Name, call.Parameters)})
	}
	free := testenv.Must(schema.Compile(parseJSON(f, `{"type":"object","properties":{"on":{"type":"string","format":"date"},"any":{}}}`)))
	job.Tools = append(job.Tools, &decode.Tool{Name: "free", Parameters: free, Grammar: grammar.Compile("free", free)})
	f.Fuzz(func(t *testing.T, request string, seed uint64) {
		today, _ := StatedDay(request, now)
		job.Request, job.Evidence = request, NewLedger(Request{Text: request, Context: []string{Dates(request, today, true)}})
		random, calls := rand.New(rand.NewPCG(seed, 0)), decode.NewCalls(job)
		logits, likely := make([]float32, vocabulary.Len()), `",:[]{}012`+request
		for step := 0; step < 150 && !calls.Done(); step++ {
			for i := range logits {
				logits[i] = random.Float32()
			}
			for range 6 {
				at := random.IntN(len(likely))
				logits[vocabulary.Encode(nil, likely[at:at+1])[0]] = 2 + random.Float32()
			}
			if _, err := calls.Choose(logits); err != nil {
				return
			}
		}
		if calls.Done() && !json.Valid(calls.Text()) {
			t.Errorf("wrote %s", calls.Text())
		}
	})
}
