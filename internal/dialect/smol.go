package dialect

import (
	"bytes"
	"context"
	"crypto/sha256"
	"regexp"
	"sort"
	"strings"
	"sync"

	"github.com/thimble/thimble/internal/decode"
	"github.com/thimble/thimble/internal/grammar"
	"github.com/thimble/thimble/internal/schema"
	"github.com/thimble/thimble/model"
	"github.com/thimble/thimble/tokenizer"
	"github.com/thimble/thimble/tools"
)

const (
	imStart    = "<|im_start|>"
	smolHeader = imStart + "system\nAnswer each request with a JSON list of calls to these tools.\n"
	// turnStart is where the request starts. Every tool ends just before it, so that all tools overlap.
	turnStart = 1024
	// longestContext is the most tokens of system text, of facts or of results. The adapter learned on much less.
	longestContext = 512
	// The last exchange is always shown, and these bound the tokens of those before it.
	mostSmolHistory, keptSmolHistory = 128, 0
)

// smol reads a header, the system text and each tool alone behind it, and then facts and turns.
// A sink is named by the header and its own text.
type smol struct {
	vocabulary tokenizer.Tokenizer
	info       model.Info
	header     []int32
}

func newSmol(info model.Info, vocabulary tokenizer.Tokenizer) (*smol, error) {
	header := make([]int32, 1)
	if err := controls(vocabulary, map[string]*int32{imStart: &header[0]}); err != nil {
		return nil, err
	}
	return &smol{vocabulary, info, vocabulary.Encode(header, smolHeader[len(imStart):])}, nil
}

func (d *smol) Traits() Traits {
	return Traits{Context: d.info.ReadsContext, Dates: d.info.ReadsContext, Modular: true, Steered: true, Budget: 512}
}

func (d *smol) Reads(text string) bool {
	return d.info.ReadsContext && (len(text) <= longestContext || len(text) <= 16*longestContext && len(d.vocabulary.Encode(nil, text)) <= longestContext)
}

var takesZone = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[:[](date-)?time[],?}]`) })

var takesDates = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)[:[](date|time|date-time)[],?}]|yyyy|hh:mm|iso[ -]?8601`)
})

func (d *smol) Spell(set []*tools.Tool) ([]*Tool, error) {
	room := turnStart - len(d.header)
	spelled := make([]*Tool, len(set))
	for i, source := range set {
		text := smolText(source)
		if len(text) > room { // a token has at least one byte
			if len(text) > longestText || len(d.vocabulary.Encode(nil, text)) > room {
				return nil, tooLong(source, model.Smol, room)
			}
		}
		spelled[i] = &Tool{Source: source, Name: source.Name(), text: text, spell: func(t *Tool) {
			t.compile(schema.Of(source))
			t.dated, t.zoned = takesDates().MatchString(text), takesZone().MatchString(text)
		}}
	}
	return spelled, nil
}

func (t *Tool) compile(parameters *schema.Schema) {
	t.decoded = decode.Tool{
		Name: t.Name, Description: t.Source.Description(), Parameters: parameters, Grammar: grammar.Compile(t.Name, parameters),
	}
}

func (d *smol) Prompt(scene Scene) (Prompt, error) {
	type hashed struct {
		hash [sha256.Size]byte
		text string
	}
	texts := make([]hashed, len(scene.Tools))
	for i, tool := range scene.Tools {
		texts[i] = hashed{sha256.Sum256([]byte(tool.text)), tool.text}
	}
	sort.Slice(texts, func(i, j int) bool { return bytes.Compare(texts[i].hash[:], texts[j].hash[:]) < 0 })
	prompt := Prompt{Sinks: append(make([]string, 0, 2+len(texts)), smolHeader), Position: turnStart}
	if scene.System != "" {
		prompt.Sinks = append(prompt.Sinks, smolHeader+"System: "+strings.TrimSpace(scene.System)+"\n")
	}
	for _, tool := range texts {
		prompt.Sinks = append(prompt.Sinks, smolHeader+tool.text)
	}
	var facts []int32
	if len(scene.Facts) > 0 {
		facts = d.vocabulary.Encode(nil, "Facts: "+scene.FactLine()+"\n")
	}
	if !d.info.ReadsContext {
		prompt.Dropped = len(scene.Turns) - 1
	}
	room := d.info.Context - turnStart - scene.Budget
	spell := func(dst []int32, turns []Turn) ([]int32, int) { return d.turns(append(dst, facts...), turns) }
	if !prompt.fit(scene.Turns, room, mostSmolHistory, keptSmolHistory, spell) {
		return Prompt{}, &OverflowError{len(prompt.Tokens), room}
	}
	return prompt, nil
}

// turns appends turns, and counts their tokens before the last exchange but one.
func (d *smol) turns(dst []int32, turns []Turn) (tokens []int32, history int) {
	start, latest := len(dst), 0
	for i, turn := range turns {
		if i > 0 {
			dst = d.vocabulary.Encode(dst, "\n")
		}
		text := "Results: " + turn.Results + "\n"
		if turn.Results == "" {
			text, history, latest = "Request: "+turn.Request+"\n", latest, len(dst)-start
		}
		if turn.Dates != "" {
			text += "Dates: " + turn.Dates + "\n"
		}
		dst = append(d.vocabulary.Encode(dst, text), turn.Answer...)
	}
	return dst, history
}

func (d *smol) Sink(name string) Sink {
	text := strings.TrimPrefix(name, smolHeader)
	if text == "" {
		return Sink{Tokens: d.header, Text: smolHeader}
	}
	tokens := d.vocabulary.Encode(nil, text)
	return Sink{Behind: smolHeader, Position: turnStart - len(tokens), Tokens: tokens, Text: text}
}

func (d *smol) Recite(calls []Call, _ string) []int32 {
	return d.vocabulary.Encode(nil, writeList(calls))
}

func (d *smol) Answer(scene Scene, job decode.Job, emit Emit) Answer {
	job.Options.Unsaid, job.Emit = true, emit.of(List)
	return smolAnswer{decode.NewCalls(job), scene.Tools, scene.Turns[len(scene.Turns)-1].Results != ""}
}

// smolAnswer is a bare list of calls.
type smolAnswer struct {
	*decode.Calls
	offered      []*Tool
	afterResults bool
}

func (a smolAnswer) Finish(_ context.Context, _ model.Session, tokens []int32) (Said, error) {
	calls, err := readList(a.Calls, a.offered)
	said := Said{List: string(a.Text()), Calls: calls, Confidence: a.Confidence(), Odds: a.Odds(), Tokens: tokens, Read: len(tokens) - 1}
	if a.afterResults && len(calls) == 0 {
		said.List = "" // it is done, and has refused nothing
	}
	return said, err
}
