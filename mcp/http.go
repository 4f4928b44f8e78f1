package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"unicode"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// Dial connects to a server over streamable HTTP, or over the older SSE transport if the path ends in /sse,
// and lists its tools. Errors name only the host, since some servers keep a secret in the path or query.
func Dial(ctx context.Context, endpoint string, options Options) (*Client, error) {
	u, err := url.Parse(endpoint)
	switch {
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
		return nil, errors.New("an MCP server's URL must look like http://host:port/path")
	case u.User != nil:
		return nil, fmt.Errorf("MCP server %s: give a token, not a user and password in the URL", u.Host)
	case strings.ContainsFunc(options.Token, unicode.IsControl):
		return nil, fmt.Errorf("MCP server %s: the token holds a line break or another control character", u.Host)
	}
	c := &Client{name: u.Host, options: options}
	if u.RequestURI() != "/" {
		c.secrets = append(c.secrets, u.String())
	}
	for _, secret := range []string{options.Token, u.RawQuery} {
		if secret != "" {
			c.secrets = append(c.secrets, secret)
		}
	}

	transport := &tap{}
	headers := &headers{origin: u, token: options.Token, tap: transport}
	client := &http.Client{Transport: headers}
	transport.Transport = &sdk.StreamableClientTransport{Endpoint: endpoint, HTTPClient: client, DisableStandaloneSSE: true}
	if strings.HasSuffix(strings.TrimSuffix(u.Path, "/"), "/sse") {
		transport.Transport = &sdk.SSEClientTransport{Endpoint: endpoint, HTTPClient: client}
	}
	c, err = c.connect(ctx, transport)
	if status := headers.status.Load(); err != nil && (status == http.StatusUnauthorized || status == http.StatusForbidden) {
		if options.Token == "" {
			return nil, fmt.Errorf("MCP server %s: it wants a token (status %d): %w", u.Host, status, ErrUnauthorized)
		}
		return nil, fmt.Errorf("MCP server %s: it refused the token (status %d): %w", u.Host, status, ErrUnauthorized)
	}
	return c, err
}

// ErrUnauthorized reports that a server wants a token, or another one.
var ErrUnauthorized = errors.New("not authorized")

// headers completes requests to one origin, and lets none go elsewhere.
type headers struct {
	origin *url.URL
	token  string
	tap    *tap
	status atomic.Int64 // of the last response
}

func (h *headers) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Scheme != h.origin.Scheme || !strings.EqualFold(r.URL.Host, h.origin.Host) {
		if r.Body != nil {
			r.Body.Close()
		}
		return nil, fmt.Errorf("the server points to %s://%s; name that address if it is the one you mean", r.URL.Scheme, r.URL.Host)
	}
	r = r.Clone(r.Context())
	if h.token != "" {
		r.Header.Set("Authorization", "Bearer "+h.token)
	}
	// The SDK tells the agreed version only to connections of its own types.
	if version := h.tap.protocolVersion(); version != "" {
		r.Header.Set("Mcp-Protocol-Version", version)
	}
	response, err := http.DefaultTransport.RoundTrip(r)
	if err == nil {
		h.status.Store(int64(response.StatusCode))
	}
	return response, err
}
