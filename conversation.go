package thimble

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/thimble/thimble/internal/dialect"
	"github.com/thimble/thimble/internal/schema"
)

// keptRequests bounds the past requests of a conversation. A model's window may bound them sooner.
const keptRequests = 16

// Conversation is a sequence of requests with a bounded history: the oldest exchanges go first, and the tools
// never do. Requests made at once take turns, and one that fails leaves the history as it was.
type Conversation struct {
	agent   *Agent
	busy    lock
	turns   []turn
	offer   *offer
	pending []string // results that came with the history
	awaits  atomic.Bool
}

type turn struct {
	dialect.Turn
	unread    bool     // its results are more than the model reads, and an empty list stands for them
	called    []string // the tools of its calls, delivered or not
	delivered []Call
}

// arguments returns those of the delivered calls, one a line.
func (t *turn) arguments() (text string) {
	for _, call := range t.delivered {
		text += string(call.Arguments) + ";\n"
	}
	return text
}

// NewConversation starts a conversation. It holds no working memory between requests, and needs no closing.
func (a *Agent) NewConversation() *Conversation { return &Conversation{agent: a, busy: newLock()} }

// Complete is [Agent.Complete] with history.
func (c *Conversation) Complete(ctx context.Context, request string, options ...Option) (*Reply, error) {
	q, err := c.begin(ctx, options)
	if err != nil {
		return nil, err
	}
	defer c.busy.release()
	return c.ask(ctx, q, request)
}

// Continue shows the model the results of the last calls, each JSON or plain text, and proposes what follows.
// The smol model reads at most 512 tokens of results; after more, it responds with no call.
func (c *Conversation) Continue(ctx context.Context, results []string, options ...Option) (*Reply, error) {
	q, err := c.begin(ctx, options)
	if err != nil {
		return nil, err
	}
	defer c.busy.release()
	if !c.awaits.Load() {
		return nil, badInput(CodeInvalidRequest, "no call is waiting for a result")
	}
	return c.report(ctx, q, slices.Concat(c.pending, results))
}

// AwaitsResults reports whether the last reply delivered calls whose results the model has not seen.
func (c *Conversation) AwaitsResults() bool { return c.awaits.Load() }

// Reset forgets the history, once any request in progress has ended.
func (c *Conversation) Reset() {
	c.busy <- struct{}{}
	defer c.busy.release()
	c.turns, c.offer, c.pending = nil, nil, nil
	c.awaits.Store(false)
}

// begin takes the conversation's lock, and fixes the settings, tools and time of a request.
func (c *Conversation) begin(ctx context.Context, options []Option) (query, error) {
	s, err := c.agent.settings.with(options)
	if err != nil {
		return query{}, err
	}
	q := query{settings: s, model: c.agent.model, set: c.agent.set.Load(), briefing: s.brief(c.agent.model.dialect)}
	return q, c.busy.take(ctx)
}

func (c *Conversation) ask(ctx context.Context, q query, request string) (*Reply, error) {
	if err := checkRequest(request); err != nil {
		return nil, err
	}
	return c.step(ctx, q, turn{Turn: dialect.Turn{Request: request}})
}

func (c *Conversation) report(ctx context.Context, q query, results []string) (*Reply, error) {
	next, err := resultTurn(results, q.model.dialect)
	if err != nil {
		return nil, err
	}
	return c.step(ctx, q, next)
}

func (c *Conversation) step(ctx context.Context, q query, next turn) (*Reply, error) {
	q.turns, q.offer = recent(slices.Concat(c.turns, []turn{next})), c.offer
	q.request = q.asked().Request
	reply, err := use(ctx, q.model, q.answer)
	if err != nil {
		return nil, err
	}
	c.turns, c.offer, c.pending = q.turns, q.offer, nil
	c.awaits.Store(len(reply.Calls) > 0)
	return reply, nil
}

// recent drops all but the last keptRequests exchanges.
func recent(turns []turn) []turn {
	requests := 0
	for i, t := range slices.Backward(turns) {
		if t.Results == "" {
			if requests++; requests == keptRequests {
				return turns[i:]
			}
		}
	}
	return turns
}

func checkRequest(request string) error {
	if err := checkText("the request", request); err != nil {
		return err
	}
	if strings.TrimSpace(request) == "" {
		return badInput(CodeInvalidRequest, "the request is empty")
	}
	return nil
}

// resultTurn returns results as a compact JSON list.
func resultTurn(results []string, d dialect.Dialect) (t turn, err error) {
	if len(results) == 0 {
		return t, badInput(CodeInvalidRequest, "there are no results to show")
	}
	list, joined := schema.Value{Kind: schema.Array}, strings.Join(results, ",")
	if t.unread = !d.Reads(joined); t.unread {
		results = nil
	} else if err := checkText("the list of results", joined); err != nil {
		return t, err
	}
	for _, result := range results {
		value, err := schema.ParseJSON([]byte(result))
		if err != nil {
			value = schema.Text(result)
		}
		list.Items = append(list.Items, value)
	}
	t.Results = list.String()
	return t, nil
}
