package server

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/thimble/thimble"
	"github.com/thimble/thimble/tools"
)

// outcome is what a chat request comes to: calls, content or a refusal.
type outcome struct {
	reply            *thimble.Reply
	calls            []thimble.Call
	content, refusal string
	truncated        bool
}

func (s *Server) chat(ctx context.Context, w http.ResponseWriter, body []byte) error {
	var request chatRequest
	if err := readJSON(body, &request); err != nil {
		return err
	}
	if err := cmp.Or(request.check(), s.checkModel(request.Model)); err != nil {
		return err
	}
	t, err := readTranscript(request.Messages)
	if err != nil {
		return err
	}
	o, err := s.answer(ctx, &request, t)
	if errors.Is(err, thimble.ErrTruncated) {
		o, err = outcome{reply: thimble.FailedReply(err), content: err.Error(), truncated: true}, nil
	}
	if err != nil {
		return err
	}
	if request.Stream {
		return s.completion(o).stream(w, request.StreamOptions.IncludeUsage)
	}
	return writeJSON(w, http.StatusOK, s.completion(o))
}

// answer tries the tools first. A response format shapes the content, which there is only without calls.
func (s *Server) answer(ctx context.Context, request *chatRequest, t *transcript) (outcome, error) {
	wantsRecord := request.ResponseFormat.Type == "json_schema"
	if !wantsRecord || !absent(request.Tools) {
		o, err := s.propose(ctx, request, t)
		if err != nil || !wantsRecord || len(o.calls) > 0 {
			return o, err
		}
		if len(o.reply.Withheld) > 0 {
			return outcome{reply: o.reply, refusal: o.content}, nil
		}
	}
	_, results := t.progress()
	text := strings.Join(slices.Insert(results, 0, t.turns[t.request].Text), "\n")
	options := slices.Concat(s.options.Agent, s.chatOptions(request, t.system))
	reply, err := thimble.ExtractJSON(ctx, s.model, request.ResponseFormat.JSONSchema.Schema, text, options...)
	switch {
	case err != nil:
		return outcome{}, err
	case len(reply.Calls) == 0:
		return outcome{reply: reply, refusal: cmp.Or(reply.Explain(), "The text holds no such record.")}, nil
	}
	return outcome{reply: reply, content: string(reply.Calls[0].Arguments)}, nil
}

func (s *Server) propose(ctx context.Context, request *chatRequest, t *transcript) (outcome, error) {
	agent, err := s.agentFor(request.Tools)
	if err == nil && request.ToolChoice.allowed != nil {
		agent, err = s.narrow(agent, request.ToolChoice.allowed)
	}
	if err != nil {
		return outcome{}, err
	}
	options := s.chatOptions(request, t.system)
	if choice := request.ToolChoice.choice; choice != nil {
		options = append(options, thimble.WithToolChoice(*choice))
	}
	oneAtATime := request.ParallelToolCalls != nil && !*request.ParallelToolCalls
	made, results := t.progress()

	// A client that takes one call at a time must still get them all. The same request
	// gives the same calls, so answer it again and hand over the next.
	if len(results) == 0 || oneAtATime {
		conversation, err := agent.Resume(t.turns[:t.request])
		if err != nil {
			return outcome{}, err
		}
		reply, err := conversation.Complete(ctx, t.turns[t.request].Text, options...)
		if err != nil {
			return outcome{}, err
		}
		o := outcomeOf(reply, noCall(agent, request))
		if len(results) == 0 || len(o.calls) > len(made) && slices.EqualFunc(made, o.calls[:len(made)], sameTool) {
			return o.skip(len(made), oneAtATime), nil
		}
	}
	conversation, err := agent.Resume(t.turns)
	if err != nil {
		return outcome{}, err
	}
	reply, err := conversation.Continue(ctx, nil, options...)
	if err != nil {
		return outcome{}, err
	}
	// The models write next to no prose, so the results stand for themselves.
	return outcomeOf(reply, strings.Join(results, "\n")).skip(0, oneAtATime), nil
}

// outcomeOf delivers all of a reply's calls or none, as Run would execute them.
func outcomeOf(reply *thimble.Reply, otherwise string) outcome {
	if len(reply.Withheld) == 0 && len(reply.Calls) > 0 {
		return outcome{reply: reply, calls: reply.Calls}
	}
	return outcome{reply: reply, content: cmp.Or(reply.Explain(), reply.Text, otherwise)}
}

func (o outcome) skip(made int, oneAtATime bool) outcome {
	if oneAtATime && len(o.calls) > made {
		o.calls = o.calls[made : made+1]
	}
	return o
}

func sameTool(a, b thimble.Call) bool { return a.Name == b.Name }

func noCall(agent *thimble.Agent, request *chatRequest) string {
	if choice := request.ToolChoice.choice; len(agent.Tools()) == 0 || choice != nil && *choice == thimble.ChooseNone() {
		return "This model only calls tools, and it was offered none."
	}
	return "No tool fits that request."
}

// narrow returns an agent with only the named tools.
func (s *Server) narrow(agent *thimble.Agent, names []string) (*thimble.Agent, error) {
	missing := map[string]bool{}
	for _, name := range names {
		missing[name] = true
	}
	var kept []*tools.Tool
	for _, tool := range agent.Tools() {
		if missing[tool.Name()] {
			kept = append(kept, tool)
			delete(missing, tool.Name())
		}
	}
	for name := range missing {
		return nil, invalid(`"allowed_tools" names %.80q, which is not among the tools`, name)
	}
	return thimble.NewAgent(s.model, kept, s.options.Agent...)
}
