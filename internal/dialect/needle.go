package dialect

import (
	"slices"
	"strings"

	"github.com/thimble/thimble/model"
	"github.com/thimble/thimble/tokenizer"
)

const (
	needleEOS   = 1
	mostHistory = 512
	keptHistory = 256 // the model's window
	// inSinkName parts the tools from the system text in a sink's name. Compact JSON never holds it.
	inSinkName = "\x00"
)

// needle reads one prefix, with the system text and all the tools, and then turns.
type needle struct {
	vocabulary tokenizer.Tokenizer
	info       model.Info

	start, end, think, thinkEnd, tools, toolsEnd, call, callEnd, result, resultEnd int32
}

func newNeedle(info model.Info, vocabulary tokenizer.Tokenizer) (*needle, error) {
	d := &needle{vocabulary: vocabulary, info: info}
	return d, controls(vocabulary, map[string]*int32{
		imStart: &d.start, "<|im_end|>": &d.end, "<think>": &d.think, "</think>": &d.thinkEnd,
		"<tools>": &d.tools, "</tools>": &d.toolsEnd, "<tool_call>": &d.call, "</tool_call>": &d.callEnd,
		"<tool_result>": &d.result, "</tool_result>": &d.resultEnd,
	})
}

func (d *needle) Traits() Traits {
	budget := 512
	if d.info.Family == model.Needle2 {
		budget = 256
	}
	return Traits{Context: true, Budget: min(budget, d.info.Context/3)}
}

func (d *needle) Reads(string) bool { return true }

// encode appends markers, given as ids, and the text between them. Each run of text is tokenised whole,
// as it would be in the whole prompt, but a marker's spelling inside it stays text.
func (d *needle) encode(dst []int32, parts ...any) []int32 {
	for _, part := range parts {
		switch part := part.(type) {
		case int32:
			dst = append(dst, part)
		case string:
			dst = d.vocabulary.Encode(dst, part)
		}
	}
	return dst
}

func (d *needle) Sink(name string) Sink {
	list, system, _ := strings.Cut(name, inSinkName)
	sink := Sink{Tokens: slices.Clone(d.vocabulary.Start())}
	if system != "" {
		sink.Tokens = d.encode(sink.Tokens, d.start, "system\n"+system, d.end, "\n")
		sink.Text = "<|im_start|>system\n" + system + "<|im_end|>\n"
	}
	sink.Tokens = d.encode(sink.Tokens, d.start, "user\n", d.tools, list, d.toolsEnd)
	sink.Text += "<|im_start|>user\n<tools>" + list + "</tools>"
	return sink
}

func (d *needle) Prompt(scene Scene) (Prompt, error) {
	texts := make([]string, len(scene.Tools))
	for i, tool := range scene.Tools {
		texts[i] = tool.Text()
	}
	name := "[" + strings.Join(texts, ",") + "]" + inSinkName + scene.Line(scene.Today)
	prompt := Prompt{Sinks: []string{name}, Position: len(d.Sink(name).Tokens)}
	room := d.info.Context - prompt.Position - scene.Budget

	switch {
	case prompt.fit(scene.Turns, room, mostHistory, keptHistory, d.turns):
		return prompt, nil
	case room <= 0:
		return Prompt{}, &OverflowError{prompt.Position + len(prompt.Tokens), d.info.Context - scene.Budget}
	}
	return Prompt{}, &OverflowError{len(prompt.Tokens), room}
}

// turns appends turns, and counts the tokens before the last request.
func (d *needle) turns(dst []int32, turns []Turn) (tokens []int32, history int) {
	for i, turn := range turns {
		switch {
		case i == 0:
			dst = d.encode(dst, "\n"+turn.Request)
		case turn.Results == "":
			history = len(dst)
			dst = d.encode(dst, "\n", d.start, "user\n"+turn.Request)
		default:
			dst = d.encode(dst, "\n", d.start, "tool\n", d.result, turn.Results, d.resultEnd)
		}
		dst = append(d.encode(dst, d.end, "\n", d.start, "assistant\n"), turn.Answer...)
	}
	return dst, history
}

func (d *needle) Recite(calls []Call, prose string) []int32 {
	if len(calls) == 0 && prose != "" {
		return d.encode(nil, prose, d.end)
	}
	return d.encode(nil, d.call, writeList(calls), d.callEnd, d.end)
}
