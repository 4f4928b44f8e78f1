package server

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/thimble/thimble"
)

// inputRequest is the body of /complete, /call and /rank.
type inputRequest struct {
	Input     string          `json:"input"`
	Tools     json.RawMessage `json:"tools"`
	System    *string         `json:"system"`
	Threshold *float64        `json:"threshold"`
	Top       int             `json:"top"`
}

func (s *Server) readInput(body []byte) (*inputRequest, *thimble.Agent, error) {
	var request inputRequest
	if err := readJSON(body, &request); err != nil {
		return nil, nil, err
	}
	if strings.TrimSpace(request.Input) == "" {
		return nil, nil, invalid(`"input" must hold the request`)
	}
	agent, err := s.agentFor(request.Tools)
	return &request, agent, err
}

// overrides returns the options that a request sets for itself.
func overrides(system *string, threshold *float64) (options []thimble.Option) {
	if system != nil {
		options = append(options, thimble.WithSystem(*system))
	}
	if threshold != nil {
		options = append(options, thimble.WithThreshold(*threshold))
	}
	return options
}

// complete takes the next turn of the server's one conversation, as Needle's runner does.
func (s *Server) complete(ctx context.Context, w http.ResponseWriter, body []byte) error {
	request, agent, err := s.readInput(body)
	if err != nil {
		return err
	}
	if agent != s.standing {
		return invalid(`/complete uses the server's own tools; send "tools" to /call`)
	}
	var reply *thimble.Reply
	options := overrides(request.System, request.Threshold)
	if results, ok := asResults(request.Input); ok && s.conversation.AwaitsResults() {
		reply, err = s.conversation.Continue(ctx, results, options...)
	} else {
		reply, err = s.conversation.Complete(ctx, request.Input, options...)
	}
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, reply)
}

// asResults reads an input that is a JSON array of tool results, or one result that is an object.
func asResults(input string) (results []string, ok bool) {
	input = strings.TrimSpace(input)
	if input[0] == '{' {
		return []string{input}, json.Valid([]byte(input))
	}
	var items boundedList[json.RawMessage]
	if json.Unmarshal([]byte(input), &items) != nil {
		return nil, false
	}
	for _, item := range items {
		results = append(results, string(item))
	}
	return results, len(results) > 0
}

func (s *Server) reset(_ context.Context, w http.ResponseWriter, _ []byte) error {
	s.conversation.Reset()
	return writeJSON(w, http.StatusOK, map[string]bool{"success": true})
}

// call answers one request, with no history.
func (s *Server) call(ctx context.Context, w http.ResponseWriter, body []byte) error {
	request, agent, err := s.readInput(body)
	if err != nil {
		return err
	}
	reply, err := agent.Complete(ctx, request.Input, overrides(request.System, request.Threshold)...)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, reply)
}

func (s *Server) rank(ctx context.Context, w http.ResponseWriter, body []byte) error {
	request, agent, err := s.readInput(body)
	if err != nil {
		return err
	}
	ranking, err := agent.Rank(ctx, request.Input, cmp.Or(request.Top, thimble.DefaultShortlist))
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, ranking)
}

func (s *Server) listTools(w http.ResponseWriter, _ *http.Request) error {
	list := []any{}
	for _, tool := range s.standing.Tools() {
		list = append(list, tool)
	}
	return writeJSON(w, http.StatusOK, list)
}
