package server

import (
	"bytes"
	"crypto/rand"
	"net/http"
	"time"

	"github.com/thimble/thimble"
	"github.com/thimble/thimble/internal/jsonout"
)

// completion is OpenAI's chat completion, or one chunk of it.
type completion struct {
	ID      string         `json:"id"`
	Object  string         `json:"object"`
	Created int64          `json:"created"`
	Model   string         `json:"model"`
	Choices []choice       `json:"choices"`
	Usage   *usage         `json:"usage,omitempty"`
	Thimble *thimble.Reply `json:"thimble,omitempty"`
}

type choice struct {
	Index        int      `json:"index"`
	Message      *message `json:"message,omitempty"`
	Delta        any      `json:"delta,omitempty"`
	FinishReason *string  `json:"finish_reason"`
}

type message struct {
	Role      string     `json:"role"`
	Content   *string    `json:"content"`
	Refusal   *string    `json:"refusal"`
	ToolCalls []toolCall `json:"tool_calls,omitempty"`
}

type usage struct {
	Prompt     int `json:"prompt_tokens"`
	Completion int `json:"completion_tokens"`
	Total      int `json:"total_tokens"`
	Details    struct {
		Cached int `json:"cached_tokens"`
	} `json:"prompt_tokens_details"`
}

func (s *Server) completion(o outcome) completion {
	m, finish := &message{Role: "assistant"}, "stop"
	switch {
	case len(o.calls) > 0:
		finish = "tool_calls"
	case o.refusal != "":
		m.Refusal = &o.refusal
	case o.truncated:
		m.Content, finish = &o.content, "length"
	default:
		m.Content = &o.content
	}
	for _, call := range o.calls {
		wire := toolCall{ID: "call_" + rand.Text(), Type: "function"}
		wire.Function.Name, wire.Function.Arguments = call.Name, string(call.Arguments)
		m.ToolCalls = append(m.ToolCalls, wire)
	}
	counts := o.reply.Usage
	u := &usage{Prompt: counts.PromptTokens + counts.PinnedTokens + counts.ReusedTokens, Completion: counts.AnswerTokens}
	u.Total, u.Details.Cached = u.Prompt+u.Completion, counts.ReusedTokens
	return completion{
		ID: "chatcmpl-" + rand.Text(), Object: "chat.completion", Created: time.Now().Unix(), Model: s.options.Name,
		Choices: []choice{{Message: m, FinishReason: &finish}}, Usage: u, Thimble: o.reply,
	}
}

// stream sends a finished completion as server-sent events. Nothing can go sooner:
// a client acts on the calls that it is sent, and the gates judge only whole answers.
func (c completion) stream(w http.ResponseWriter, includeUsage bool) error {
	var chunks []completion
	add := func(choices ...choice) *completion {
		chunks = append(chunks, completion{ID: c.ID, Object: "chat.completion.chunk", Created: c.Created, Model: c.Model, Choices: choices})
		return &chunks[len(chunks)-1]
	}
	m := c.Choices[0].Message
	add(choice{Delta: message{Role: m.Role, Content: m.Content, Refusal: m.Refusal}})
	for i, call := range m.ToolCalls {
		call.Index = &i
		add(choice{Delta: map[string][]toolCall{"tool_calls": {call}}})
	}
	add(choice{Delta: struct{}{}, FinishReason: c.Choices[0].FinishReason}).Thimble = c.Thimble
	if includeUsage {
		add([]choice{}...).Usage = c.Usage
	}

	var events bytes.Buffer
	for _, chunk := range chunks {
		events.WriteString("data: ")
		if err := jsonout.Write(&events, chunk); err != nil {
			return err
		}
		events.WriteString("\n")
	}
	events.WriteString("data: [DONE]\n\n")
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = w.Write(events.Bytes())
	return nil
}
