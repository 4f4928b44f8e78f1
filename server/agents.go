package server

import (
	"container/list"
	"crypto/sha256"
	"encoding/json"
	"net/http"
	"sync"

	"github.com/thimble/thimble"
	"github.com/thimble/thimble/tools"
)

// Bounds on the tool sets that are remembered. The latest is kept whatever its size.
const (
	maxAgents     = 32
	maxAgentBytes = 4 << 20 // of their JSON
)

// agentFor returns the agent for the tools of a request, or the standing one if it brings none.
func (s *Server) agentFor(toolsJSON json.RawMessage) (*thimble.Agent, error) {
	if absent(toolsJSON) {
		return s.standing, nil
	}
	return s.agents.get(toolsJSON)
}

func (s *Server) parseAgent(toolsJSON []byte) (*thimble.Agent, error) {
	parsed, err := tools.ParseList(toolsJSON)
	if err != nil {
		return nil, fail(http.StatusBadRequest, thimble.CodeInvalidTool, "%v", err)
	}
	return thimble.NewAgent(s.model, parsed, s.options.Agent...)
}

// agentCache keeps the agents of recent tool sets, since clients send the same tools with every request.
// What the model has read of each tool is kept by the model.
type agentCache struct {
	build func(toolsJSON []byte) (*thimble.Agent, error)

	mu     sync.Mutex
	byHash map[[sha256.Size]byte]*list.Element
	recent list.List // of *cachedAgent, latest first
	bytes  int
}

type cachedAgent struct {
	hash  [sha256.Size]byte
	bytes int
	get   func() (*thimble.Agent, error)
}

func newAgentCache(build func([]byte) (*thimble.Agent, error)) *agentCache {
	return &agentCache{build: build, byHash: map[[sha256.Size]byte]*list.Element{}}
}

func (c *agentCache) get(toolsJSON []byte) (*thimble.Agent, error) {
	hash := sha256.Sum256(toolsJSON)
	c.mu.Lock()
	element, known := c.byHash[hash]
	if known {
		c.recent.MoveToFront(element)
	} else {
		once := sync.OnceValues(func() (*thimble.Agent, error) { return c.build(toolsJSON) })
		element = c.recent.PushFront(&cachedAgent{hash, len(toolsJSON), once})
		c.byHash[hash] = element
		c.bytes += len(toolsJSON)
	}
	for c.recent.Len() > maxAgents || c.bytes > maxAgentBytes && c.recent.Len() > 1 {
		oldest := c.recent.Remove(c.recent.Back()).(*cachedAgent)
		delete(c.byHash, oldest.hash)
		c.bytes -= oldest.bytes
	}
	entry := element.Value.(*cachedAgent)
	c.mu.Unlock()
	return entry.get()
}
