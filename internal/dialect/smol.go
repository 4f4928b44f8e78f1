package dialect

import (
	"bytes"
	"context"
	"crypto/sha256"
	"sort"
	"strings"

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
)

// smol reads a header, each tool alone behind it, and a request. A tool's sink is named by the header and its text.
type smol struct {
	vocabulary tokenizer.Tokenizer
	context    int
	header     []int32
}

func newSmol(info model.Info, vocabulary tokenizer.Tokenizer) (*smol, error) {
	header := make([]int32, 1)
	if err := controls(vocabulary, map[string]*int32{imStart: &header[0]}); err != nil {
		return nil, err
	}
	return &smol{vocabulary, info.Context, vocabulary.Encode(header, smolHeader[len(imStart):])}, nil
}

func (d *smol) Traits() Traits { return Traits{Modular: true, Budget: 512} }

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
		spelled[i] = &Tool{Source: source, Name: source.Name(), text: text, spell: func(t *Tool) { t.compile(schema.Of(source)) }}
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
	prompt := Prompt{Sinks: append(make([]string, 0, 1+len(texts)), smolHeader), Position: turnStart}
	for _, tool := range texts {
		prompt.Sinks = append(prompt.Sinks, smolHeader+tool.text)
	}
	prompt.Tokens = d.vocabulary.Encode(nil, "Request: "+scene.Turns[len(scene.Turns)-1].Request+"\n")
	if room := d.context - turnStart - scene.Budget; len(prompt.Tokens) > room {
		return Prompt{}, &OverflowError{len(prompt.Tokens), room}
	}
	return prompt, nil
}

func (d *smol) Sink(name string) Sink {
	text := strings.TrimPrefix(name, smolHeader)
	if text == "" {
		return Sink{Tokens: d.header, Text: smolHeader}
	}
	tokens := d.vocabulary.Encode(nil, text)
	return Sink{Behind: smolHeader, Position: turnStart - len(tokens), Tokens: tokens, Text: text}
}

func (d *smol) Recite([]Call, string) []int32 { return nil }

func (d *smol) Answer(scene Scene, job decode.Job, emit Emit) Answer {
	job.Options.Unsaid, job.Emit = true, emit.of(List)
	return smolAnswer{decode.NewCalls(job), scene.Tools}
}

// smolAnswer is a bare list of calls.
type smolAnswer struct {
	*decode.Calls
	offered []*Tool
}

func (a smolAnswer) Finish(context.Context, model.Session, []int32) (Said, error) {
	calls, err := readList(a.Calls, a.offered)
	return Said{List: string(a.Text()), Calls: calls, Confidence: a.Confidence()}, err
}
