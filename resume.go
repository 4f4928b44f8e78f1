package thimble

import (
	"cmp"
	"context"
	"errors"

	"github.com/thimble/thimble/internal/dialect"
	"github.com/thimble/thimble/internal/schema"
	"github.com/thimble/thimble/tools"
)

// Role says who wrote a message.
type Role string

// The roles.
const (
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
)

// Message is a past turn of a conversation.
type Message struct {
	Role  Role   `json:"role"`
	Text  string `json:"text,omitempty"`  // a request, the assistant's prose, or one tool's result as JSON or plain text
	Calls []Call `json:"calls,omitempty"` // the assistant's calls
}

// exchange is a request or some results, and what the assistant answered.
type exchange struct {
	request string
	results []string
	prose   string
	calls   []Call
	open    bool // the assistant has not answered
}

// Resume rebuilds a conversation from past messages. If they end with tool results, go on with
// [Conversation.Continue], with no further results.
func (a *Agent) Resume(history []Message) (*Conversation, error) {
	exchanges, err := group(history)
	if err != nil {
		return nil, err
	}
	c := a.NewConversation()
	if n := len(exchanges); n > 0 && exchanges[n-1].open && exchanges[n-1].results != nil {
		c.pending, exchanges = exchanges[n-1].results, exchanges[:n-1]
	}
	c.awaits.Store(len(exchanges) > 0 && len(exchanges[len(exchanges)-1].calls) > 0)
	return use(context.Background(), a.model, func(context.Context) (*Conversation, error) {
		for _, e := range exchanges {
			t, err := a.recall(e)
			if err != nil {
				return nil, err
			}
			c.turns = append(c.turns, t)
		}
		return c, nil
	})
}

// group pairs messages with their answers, and keeps those that a conversation would.
func group(history []Message) ([]exchange, error) {
	if len(history) > MaxHistory {
		return nil, badInput(CodeContextOverflow, "the history has %d messages; the limit is %d", len(history), MaxHistory)
	}
	var exchanges []exchange
	var requests []int
	for i, message := range history {
		last := new(exchange) // a greeting before the first request answers nothing
		if len(exchanges) > 0 {
			last = &exchanges[len(exchanges)-1]
		}
		switch {
		case message.Role == RoleUser:
			requests = append(requests, len(exchanges))
			exchanges = append(exchanges, exchange{request: message.Text, open: true})
		case message.Role == RoleAssistant:
			last.prose, last.calls, last.open = message.Text, append(last.calls, message.Calls...), false
		case message.Role != RoleTool:
			return nil, badInput(CodeInvalidRequest, "message %d has the role %q; it must be user, assistant or tool", i+1, message.Role)
		case last.open && last.results != nil:
			last.results = append(last.results, message.Text)
		case len(last.calls) > 0:
			exchanges = append(exchanges, exchange{results: []string{message.Text}, open: true})
		default:
			return nil, badInput(CodeInvalidRequest, "message %d is a tool's result, and follows no request with calls", i+1)
		}
	}
	if len(requests) > keptRequests {
		exchanges = exchanges[requests[len(requests)-keptRequests]:]
	}
	return exchanges, nil
}

// recall turns an exchange into the turn that the model would have had.
func (a *Agent) recall(e exchange) (t turn, err error) {
	d := a.model.dialect
	t.Request = e.request
	if e.results != nil {
		if t, err = resultTurn(e.results, d); err != nil {
			return t, err
		}
	}
	size := 0
	calls := make([]dialect.Call, len(e.calls))
	for i, call := range e.calls {
		if size += len(call.Name) + len(call.Arguments); size > MaxRequestBytes {
			return t, badInput(CodeContextOverflow, "the calls of a past message have more than %d bytes", MaxRequestBytes)
		}
		call.Arguments = []byte(cmp.Or(string(call.Arguments), "{}"))
		if calls[i], err = a.recallCall(call); err != nil {
			return t, badInput(CodeInvalidRequest, "the past call to %q: %v", call.Name, err)
		}
		t.called, t.delivered = append(t.called, call.Name), append(t.delivered, call)
	}
	for _, text := range []string{e.request, e.prose} {
		if err := checkText("a past message", text); err != nil {
			return t, err
		}
	}
	t.Answer = d.Recite(calls, e.prose)
	return t, nil
}

func (a *Agent) recallCall(call Call) (dialect.Call, error) {
	arguments, err := schema.ParseJSON(call.Arguments)
	if err != nil {
		return dialect.Call{}, err
	}
	if arguments.Kind != schema.Object {
		return dialect.Call{}, errors.New("its arguments are not a JSON object")
	}
	if tool := a.set.Load().find(call.Name); tool != nil {
		return dialect.Call{Tool: tool, Arguments: arguments}, nil
	}
	gone, err := tools.Raw(call.Name, "", nil, nil)
	if err != nil {
		return dialect.Call{}, err
	}
	spelled, err := a.model.dialect.Spell([]*tools.Tool{gone})
	if err != nil {
		return dialect.Call{}, err
	}
	return dialect.Call{Tool: spelled[0], Arguments: arguments}, nil
}
