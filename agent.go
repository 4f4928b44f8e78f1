package thimble

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/thimble/thimble/tools"
)

// Agent answers requests with calls to its tools. It is safe for concurrent use.
type Agent struct {
	model    *Model
	settings settings
	set      atomic.Pointer[toolset]
	changing sync.Mutex
}

// NewAgent checks the tools and returns an agent. It is cheap: the model reads a tool when a request
// first needs it, and once for all its agents. [Agent.Index] does that ahead of time.
func NewAgent(m *Model, list []*tools.Tool, options ...Option) (*Agent, error) {
	if m == nil {
		return nil, badInput(CodeInvalidOption, "the model is nil")
	}
	s, err := defaultSettings(m.info.Family).with(options)
	if err != nil {
		return nil, err
	}
	set, err := newToolset(m, slices.Clone(list))
	if err != nil {
		return nil, err
	}
	a := &Agent{model: m, settings: s}
	a.set.Store(set)
	return a, nil
}

// Complete proposes the calls for a request, and executes none.
func (a *Agent) Complete(ctx context.Context, request string, options ...Option) (*Reply, error) {
	return a.NewConversation().Complete(ctx, request, options...)
}

// Run answers a request and executes the calls in order, or none if any is withheld. A tool's error or panic
// is its [Result]. Needle is then shown the results, and may call again. With an error, the reply is nil
// unless calls were executed.
func (a *Agent) Run(ctx context.Context, request string, options ...Option) (*Reply, error) {
	return a.NewConversation().Run(ctx, request, options...)
}

// Tools returns the agent's tools, in the order of declaration.
func (a *Agent) Tools() []*tools.Tool { return slices.Clone(a.set.Load().list) }

// Add adds tools. Requests in progress keep the tools that they began with.
func (a *Agent) Add(list ...*tools.Tool) error {
	return a.change(func(set *toolset) ([]*tools.Tool, error) { return slices.Concat(set.list, list), nil })
}

// Remove removes the named tools, or none if a name is unknown.
func (a *Agent) Remove(names ...string) error {
	return a.change(func(set *toolset) ([]*tools.Tool, error) {
		kept := slices.Clone(set.list)
		for _, name := range names {
			i, ok := set.place[name]
			if !ok {
				return nil, badInput(CodeInvalidTool, "there is no tool named %q", name)
			}
			kept[i] = nil
		}
		return slices.DeleteFunc(kept, func(t *tools.Tool) bool { return t == nil }), nil
	})
}

func (a *Agent) change(edit func(*toolset) ([]*tools.Tool, error)) error {
	a.changing.Lock()
	defer a.changing.Unlock()
	list, err := edit(a.set.Load())
	if err != nil {
		return err
	}
	set, err := newToolset(a.model, list)
	if err == nil {
		a.set.Store(set)
	}
	return err
}
