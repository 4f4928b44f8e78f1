package thimble

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/thimble/thimble/internal/schema"
	"github.com/thimble/thimble/tools"
)

// Inspection is what the model sees of an agent's tools.
type Inspection struct {
	Header Shown    `json:"header"` // the text around the tools
	Tools  []Shown  `json:"tools"`
	Tokens int      `json:"tokens"` // of the header and all tools, each counted alone
	Unused []string `json:"unused"` // as in [Reply]
	Advice []Advice `json:"advice"`
}

// Shown is a piece of the prompt.
type Shown struct {
	Name   string `json:"name,omitempty"`
	Text   string `json:"text"`
	Tokens int    `json:"tokens"`
}

// Advice is a way to make tools easier for the model.
type Advice struct {
	Code    string `json:"code"` // "no_description", "look_alike", "size" or "schema"
	Tool    string `json:"tool,omitempty"`
	Message string `json:"message"`
}

const (
	longTool   = 300 // tokens
	alikeShare = 0.7 // of their words that two tools have in common
)

// Inspect returns the text that the model sees, and advice on it. It runs no forward pass.
func (a *Agent) Inspect() (*Inspection, error) {
	m, set := a.model, a.set.Load()
	return use(context.Background(), m, func(context.Context) (*Inspection, error) {
		prompt, err := a.promptFor(nil)
		if err != nil {
			return nil, err
		}
		var header Shown
		for _, name := range prompt.Sinks {
			sink := m.dialect.Sink(name)
			header.Text, header.Tokens = header.Text+sink.Text, header.Tokens+len(sink.Tokens)
		}
		in := &Inspection{
			Header: header, Tokens: header.Tokens,
			Tools: []Shown{}, Unused: orEmpty(a.settings.brief(m.dialect).unused), Advice: []Advice{},
		}
		for _, tool := range set.spelled {
			shown := Shown{tool.Source.Name(), tool.Text(), len(m.weights.Tokenizer().Encode(nil, tool.Text()))}
			in.Tools, in.Tokens = append(in.Tools, shown), in.Tokens+shown.Tokens
			in.adviseOn(tool.Source, shown.Tokens)
		}
		in.findLookAlikes(set.list)
		if len(set.list) > a.settings.shortlist {
			in.advise("size", "", "There are %d tools, so each request is offered the best %d. Name in each description the words that people use for it.",
				len(set.list), a.settings.shortlist)
		} else if _, err := a.promptFor(set.spelled); err != nil {
			in.advise("size", "", "The tools leave no room for a request: %v.", err)
		}
		return in, nil
	})
}

func (in *Inspection) advise(code, tool, format string, args ...any) {
	in.Advice = append(in.Advice, Advice{code, tool, fmt.Sprintf(format, args...)})
}

func (in *Inspection) adviseOn(tool *tools.Tool, tokens int) {
	name := tool.Name()
	if strings.TrimSpace(tool.Description()) == "" {
		in.advise("no_description", name, "%s has no description. Say in one sentence what it does.", name)
	}
	var bare []string
	for _, p := range schema.Of(tool).Properties {
		if p.Schema.Description == "" && p.Schema.Enum == nil {
			bare = append(bare, p.Name)
		}
	}
	if len(bare) > 0 {
		in.advise("no_description", name, "%s has arguments without a description: %s.", name, strings.Join(bare, ", "))
	}
	if tokens > longTool {
		in.advise("size", name, "%s takes %d tokens. Every request attends to them all: shorten it, or split it.", name, tokens)
	}
	for _, warning := range tool.Warnings() {
		in.advise("schema", name, "%s: %s", name, warning)
	}
}

// findLookAlikes compares each tool with the few before it that last used one of its words,
// so that the work grows only as the catalogue does.
func (in *Inspection) findLookAlikes(list []*tools.Tool) {
	const perWord = 8
	words := make([][]string, len(list))
	users := map[string][]int{}
	for i, tool := range list {
		words[i] = strings.FieldsFunc(strings.ToLower(tool.Name()+" "+tool.Description()), func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r)
		})
		slices.Sort(words[i])
		words[i] = slices.Compact(words[i])
		var rivals []int
		for _, word := range words[i] {
			rivals = append(rivals, users[word][max(len(users[word])-perWord, 0):]...)
			users[word] = append(users[word], i)
		}
		slices.Sort(rivals)
		for _, j := range slices.Compact(rivals) {
			if sharedShare(words[i], words[j]) >= alikeShare {
				in.advise("look_alike", tool.Name(), "%s and %s read almost alike. Say what sets them apart, or make them one tool with an enum.",
					list[j].Name(), tool.Name())
				break
			}
		}
	}
}

// sharedShare returns the part of two sorted sets of words that both have.
func sharedShare(a, b []string) float64 {
	shared := 0
	for _, word := range a {
		if _, found := slices.BinarySearch(b, word); found {
			shared++
		}
	}
	return 2 * float64(shared) / float64(len(a)+len(b))
}
