package thimble

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/thimble/thimble/model"
	"github.com/thimble/thimble/tools"
)

var errUnfinished = errors.New("not implemented yet")

// Model is a loaded model, with the sinks and embeddings that all its agents share. It is safe for concurrent use.
type Model struct{}

// Open loads "smol", "needle2", "needle3" or the model file at a path. A named model is downloaded and packed on first use.
func Open(ctx context.Context, nameOrPath string, options ...ModelOption) (*Model, error) {
	return nil, errUnfinished
}

// OpenBytes loads a model file from memory, such as one that go:embed holds. The bytes must not change afterwards.
func OpenBytes(data []byte, options ...ModelOption) (*Model, error) { return nil, errUnfinished }

// Fetch downloads and packs a named model into the cache, so that it opens offline.
func Fetch(ctx context.Context, name string, options ...ModelOption) error { return errUnfinished }

// Export fetches a named model and writes it to path as one self-contained file, for [Open] or [OpenBytes].
func Export(ctx context.Context, name, path string, options ...ModelOption) error {
	return errUnfinished
}

// Info describes the model.
func (m *Model) Info() model.Info { return model.Info{} }

// Close frees the model. Requests in progress end with [ErrClosed], and Close waits for them to let go of it.
func (m *Model) Close() error { return errUnfinished }

// Embed returns the unit vector of text under the retrieval head, or [ErrNoEmbeddings].
func (m *Model) Embed(ctx context.Context, text string) ([]float32, error) { return nil, errUnfinished }

// CountTokens returns the number of tokens in text.
func (m *Model) CountTokens(text string) (int, error) { return 0, errUnfinished }

// Agent answers requests with calls to its tools. It is safe for concurrent use.
type Agent struct{}

// NewAgent checks the tools and returns an agent. It is cheap: the model reads a tool when a request first needs it.
func NewAgent(m *Model, list []*tools.Tool, options ...Option) (*Agent, error) {
	return nil, errUnfinished
}

// Complete proposes the calls for a request, and executes none.
func (a *Agent) Complete(ctx context.Context, request string, options ...Option) (*Reply, error) {
	return nil, errUnfinished
}

// Run answers a request and executes the calls in order. With an error, the reply is nil unless calls were executed.
func (a *Agent) Run(ctx context.Context, request string, options ...Option) (*Reply, error) {
	return nil, errUnfinished
}

// Tools returns the agent's tools, in the order of declaration.
func (a *Agent) Tools() []*tools.Tool { return nil }

// Add adds tools. Requests in progress keep the tools that they began with.
func (a *Agent) Add(list ...*tools.Tool) error { return errUnfinished }

// Remove removes the named tools.
func (a *Agent) Remove(names ...string) error { return errUnfinished }

// Ranking is the tools that suit a request, best first.
type Ranking struct {
	Matches    []Match `json:"matches"`
	NoToolNear bool    `json:"no_tool_near"`
}

// Rank returns the best top tools for a request.
func (a *Agent) Rank(ctx context.Context, request string, top int) (*Ranking, error) {
	return nil, errUnfinished
}

// IndexOptions says what [Agent.Index] computes, and where it goes.
type IndexOptions struct {
	Sinks bool   // read the tools too, not only embed them
	Path  string // a file to write, for [WithIndexFile]; "" means the cache alone
}

// IndexStats says what [Agent.Index] did.
type IndexStats struct {
	Tools        int   `json:"tools"`
	Embeddings   int   `json:"embeddings"`
	Sinks        int   `json:"sinks"`
	SinkBytes    int64 `json:"sink_bytes"`
	PinnedTokens int   `json:"pinned_tokens"` // in sinks that had not been read before
}

// Index does ahead of time the work that first requests would wait for.
func (a *Agent) Index(ctx context.Context, options IndexOptions) (IndexStats, error) {
	return IndexStats{}, errUnfinished
}

// Inspection is what the model sees of an agent's tools.
type Inspection struct {
	Header Shown    `json:"header"` // the text around the tools
	Tools  []Shown  `json:"tools"`
	Tokens int      `json:"tokens"` // of the header and all tools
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
	Code    string `json:"code"` // "no_description", "look_alike" or "size"
	Tool    string `json:"tool,omitempty"`
	Message string `json:"message"`
}

// Inspect returns the text that the model sees, and advice on it. It runs no forward pass.
func (a *Agent) Inspect() (*Inspection, error) { return nil, errUnfinished }

// Conversation is a sequence of requests with a bounded history. Requests made at once take turns.
type Conversation struct{}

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

// NewConversation starts a conversation. It holds no working memory between requests, and needs no closing.
func (a *Agent) NewConversation() *Conversation { return nil }

// Resume rebuilds a conversation from past messages. If they end with tool results, go on with
// [Conversation.Continue], with no further results.
func (a *Agent) Resume(history []Message) (*Conversation, error) { return nil, errUnfinished }

// Complete is [Agent.Complete] with history.
func (c *Conversation) Complete(ctx context.Context, request string, options ...Option) (*Reply, error) {
	return nil, errUnfinished
}

// Run is [Agent.Run] with history.
func (c *Conversation) Run(ctx context.Context, request string, options ...Option) (*Reply, error) {
	return nil, errUnfinished
}

// Continue shows the model the results of the last calls, each JSON or plain text, and proposes what follows.
// The smol model has not learned results, so it responds with no call.
func (c *Conversation) Continue(ctx context.Context, results []string, options ...Option) (*Reply, error) {
	return nil, errUnfinished
}

// AwaitsResults reports whether the last reply delivered calls whose results the model has not seen.
func (c *Conversation) AwaitsResults() bool { return false }

// Reset forgets the history.
func (c *Conversation) Reset() {}

// Extract turns text into a T, whose tags are those of a tool's input. If no record is delivered,
// the error wraps [ErrNoRecord] and says why.
func Extract[T any](ctx context.Context, m *Model, text string, options ...Option) (T, error) {
	var zero T
	return zero, errUnfinished
}

// ExtractJSON turns text into a record under the JSON Schema of an object. The record is the arguments
// of the reply's one call, delivered or withheld.
func ExtractJSON(ctx context.Context, m *Model, schema json.RawMessage, text string, options ...Option) (*Reply, error) {
	return nil, errUnfinished
}
