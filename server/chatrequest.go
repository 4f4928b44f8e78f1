package server

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/thimble/thimble"
)

// chatRequest holds the fields of OpenAI's request that matter here. Decoding is greedy,
// so those that steer sampling are ignored.
type chatRequest struct {
	Model               string                   `json:"model"`
	Messages            boundedList[chatMessage] `json:"messages"`
	Tools               json.RawMessage          `json:"tools"`
	ToolChoice          toolChoice               `json:"tool_choice"`
	ParallelToolCalls   *bool                    `json:"parallel_tool_calls"`
	MaxTokens           int                      `json:"max_tokens"`
	MaxCompletionTokens int                      `json:"max_completion_tokens"`
	Stream              bool                     `json:"stream"`
	StreamOptions       struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	ResponseFormat struct {
		Type       string `json:"type"`
		JSONSchema struct {
			Schema json.RawMessage `json:"schema"`
		} `json:"json_schema"`
	} `json:"response_format"`
	Threshold *float64 `json:"threshold"` // ours

	// Ignoring these would give the client something other than it asked for.
	N         int             `json:"n"`
	Logprobs  bool            `json:"logprobs"`
	Functions json.RawMessage `json:"functions"`
}

type chatMessage struct {
	Role       string      `json:"role"`
	Content    messageText `json:"content"`
	ToolCalls  []toolCall  `json:"tool_calls"`
	ToolCallID string      `json:"tool_call_id"`
}

type toolCall struct {
	Index    *int   `json:"index,omitempty"` // in a stream
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

// messageText is a string, or a list of text parts.
type messageText string

func (t *messageText) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(t)) == nil {
		return nil
	}
	var parts []struct{ Type, Text, Refusal string }
	if json.Unmarshal(data, &parts) != nil {
		return invalid(`"content" must be a text or a list of parts`)
	}
	texts := make([]string, len(parts))
	for i, part := range parts {
		if part.Type != "text" && part.Type != "refusal" {
			return invalid("the model reads only text, not a part of type %.40q", part.Type)
		}
		texts[i] = part.Text + part.Refusal
	}
	*t = messageText(strings.Join(texts, "\n"))
	return nil
}

type toolChoice struct {
	choice  *thimble.ToolChoice // nil leaves the server's
	allowed []string            // nil allows all
}

func (c *toolChoice) UnmarshalJSON(data []byte) error {
	type named struct{ Function struct{ Name string } }
	var object struct {
		named
		Type    string
		Allowed struct {
			Mode  string
			Tools boundedList[named]
		} `json:"allowed_tools"`
	}
	var mode string
	if json.Unmarshal(data, &mode) != nil && json.Unmarshal(data, &object) == nil && object.Type == "allowed_tools" {
		mode, c.allowed = object.Allowed.Mode, []string{}
		for _, tool := range object.Allowed.Tools {
			c.allowed = append(c.allowed, tool.Function.Name)
		}
	}
	switch {
	case string(data) == "null":
	case mode == "auto":
		c.choice = new(thimble.ChooseAuto())
	case mode == "none":
		c.choice = new(thimble.ChooseNone())
	case mode == "required":
		c.choice = new(thimble.ChooseRequired())
	case object.Function.Name != "":
		c.choice = new(thimble.ChooseTool(object.Function.Name))
	default:
		return invalid(`"tool_choice" must be "auto", "none", "required", a named function or "allowed_tools"`)
	}
	return nil
}

func (r *chatRequest) check() error {
	switch format := r.ResponseFormat; {
	case r.N < 0 || r.N > 1:
		return invalid(`"n" must be 1: decoding is greedy, so every choice would be the same`)
	case r.Logprobs:
		return invalid(`"logprobs" is not supported; the answer has "thimble.confidence"`)
	case !absent(r.Functions):
		return invalid(`"functions" is not supported; send them as "tools"`)
	case format.Type != "" && format.Type != "text" && (format.Type != "json_schema" || absent(format.JSONSchema.Schema)):
		return invalid(`"response_format" must be "text", or "json_schema" with a schema`)
	}
	return nil
}

func (s *Server) chatOptions(r *chatRequest, system *string) []thimble.Option {
	options := overrides(system, r.Threshold)
	if budget := cmp.Or(r.MaxCompletionTokens, r.MaxTokens); budget != 0 {
		// Clients set it for far larger models, and history would give way to keep that much of the context free.
		options = append(options, thimble.WithMaxTokens(min(budget, s.model.Info().Context/4)))
	}
	return options
}

// transcript is a list of OpenAI's messages in the SDK's terms.
type transcript struct {
	system  *string
	turns   []thimble.Message
	request int // the last user turn; only calls and their results follow it
}

func readTranscript(messages []chatMessage) (*transcript, error) {
	t := &transcript{request: -1}
	var system []string
	for i := 0; i < len(messages); i++ {
		text := string(messages[i].Content)
		switch messages[i].Role {
		case "system", "developer":
			system = append(system, text)
		case "user":
			t.request = len(t.turns)
			t.turns = append(t.turns, thimble.Message{Role: thimble.RoleUser, Text: text})
		case "assistant":
			results, err := t.addAnswer(messages[i], messages[i+1:])
			if err != nil {
				return nil, invalid("messages[%d]: %v", i, err)
			}
			i += results
		case "tool":
			return nil, invalid("messages[%d]: a tool result must follow the assistant message that made the call", i)
		default:
			return nil, invalid("messages[%d]: unknown role %.40q", i, messages[i].Role)
		}
	}
	if system != nil {
		t.system = new(strings.Join(system, "\n"))
	}
	if t.request < 0 || t.turns[len(t.turns)-1].Role == thimble.RoleAssistant {
		return nil, invalid(`"messages" must hold a user message, and end with one or with tool results`)
	}
	return t, nil
}

// addAnswer adds an assistant message and the results that follow it, and returns their number.
// Clients send results in any order, and the model expects that of the calls.
func (t *transcript) addAnswer(answer chatMessage, following []chatMessage) (results int, err error) {
	byID := map[string][]string{}
	for ; results < len(following) && following[results].Role == "tool"; results++ {
		id := following[results].ToolCallID
		byID[id] = append(byID[id], string(following[results].Content))
	}
	if results > 0 && results != len(answer.ToolCalls) {
		return 0, fmt.Errorf("%d tool calls are followed by %d results", len(answer.ToolCalls), results)
	}
	at := len(t.turns)
	t.turns = append(t.turns, thimble.Message{Role: thimble.RoleAssistant, Text: string(answer.Content)})
	for _, call := range answer.ToolCalls {
		arguments := cmp.Or(strings.TrimSpace(call.Function.Arguments), "{}")
		t.turns[at].Calls = append(t.turns[at].Calls, thimble.Call{Name: call.Function.Name, Arguments: json.RawMessage(arguments)})
		if texts := byID[call.ID]; len(texts) > 0 {
			t.turns = append(t.turns, thimble.Message{Role: thimble.RoleTool, Text: texts[0]})
			byID[call.ID] = texts[1:]
		} else if results > 0 {
			return 0, fmt.Errorf(`no result has the "tool_call_id" %.80q`, call.ID)
		}
	}
	return results, nil
}

// progress returns the calls that were made for the request, and their results.
func (t *transcript) progress() (calls []thimble.Call, results []string) {
	for _, turn := range t.turns[t.request+1:] {
		calls = append(calls, turn.Calls...)
		if turn.Role == thimble.RoleTool {
			results = append(results, turn.Text)
		}
	}
	return calls, results
}
