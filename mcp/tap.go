package mcp

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// tap is a transport that keeps tools' schemas as the server wrote them. The SDK decodes them into maps,
// which lose the order of properties, and the model fills in arguments better in their author's order.
type tap struct {
	sdk.Transport

	mu      sync.Mutex
	version string
	schemas map[string]json.RawMessage // by tool; nil once the tools are listed
}

func (t *tap) Connect(ctx context.Context) (sdk.Connection, error) {
	connection, err := t.Transport.Connect(ctx)
	if err != nil {
		return nil, err
	}
	t.schemas = map[string]json.RawMessage{}
	return tappedConnection{connection, t}, nil
}

type tappedConnection struct {
	sdk.Connection
	tap *tap
}

func (c tappedConnection) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := c.Connection.Read(ctx)
	if response, ok := message.(*jsonrpc.Response); ok {
		c.tap.note(response.Result)
	}
	return message, err
}

func (t *tap) note(result json.RawMessage) {
	t.mu.Lock()
	defer t.mu.Unlock()
	var fields struct {
		ProtocolVersion string
		Tools           []struct {
			Name        string
			InputSchema json.RawMessage
		}
	}
	if t.schemas == nil || json.Unmarshal(result, &fields) != nil {
		return // the SDK reports a malformed result
	}
	if t.version == "" {
		t.version = fields.ProtocolVersion
	}
	for _, tool := range fields.Tools {
		t.schemas[tool.Name] = tool.InputSchema
	}
}

// protocolVersion returns the version that the handshake agreed on, if there was one.
func (t *tap) protocolVersion() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.version
}

// takeSchemas returns the schemas seen so far, and stops looking.
func (t *tap) takeSchemas() map[string]json.RawMessage {
	t.mu.Lock()
	defer t.mu.Unlock()
	schemas := t.schemas
	t.schemas = nil
	return schemas
}
