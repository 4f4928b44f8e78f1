package mcp_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/thimble/thimble"
	"github.com/thimble/thimble/internal/testenv"
	"github.com/thimble/thimble/internal/toyhome"
	"github.com/thimble/thimble/mcp"
)

const token = "t0ken-of-the-test"

func TestMain(m *testing.M) {
	toyhome.ServeIfAsked()
	os.Exit(m.Run())
}

// host serves a handler to those who have the token.
func host(t *testing.T, handler http.Handler) string {
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+token {
			http.Error(w, "who is "+r.Header.Get("Authorization"), http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(web.Close)
	return web.URL
}

func streamable(server *sdk.Server, options *sdk.StreamableHTTPOptions) http.Handler {
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, options)
}

func dial(t *testing.T, server *sdk.Server, options mcp.Options) *mcp.Client {
	options.Token = token
	client := testenv.Must(mcp.Dial(t.Context(), host(t, streamable(server, nil)), options))
	t.Cleanup(func() { client.Close() })
	return client
}

func TestEveryTransport(t *testing.T) {
	options := mcp.Options{Token: token, Confirm: mcp.Always}
	home := toyhome.NewServer(&sdk.ServerOptions{PageSize: 1}, func(string) {})
	over := func(handler http.Handler, path string) func(context.Context, *testing.T) (*mcp.Client, error) {
		return func(ctx context.Context, t *testing.T) (*mcp.Client, error) {
			return mcp.Dial(ctx, host(t, handler)+path, options)
		}
	}
	for name, connect := range map[string]func(context.Context, *testing.T) (*mcp.Client, error){
		"stdio": func(ctx context.Context, _ *testing.T) (*mcp.Client, error) {
			return mcp.Start(ctx, exec.Command(testenv.Must(os.Executable()), toyhome.StdioFlag), options)
		},
		"sessions":  over(streamable(home, nil), "/mcp"),
		"stateless": over(streamable(home, &sdk.StreamableHTTPOptions{Stateless: true, JSONResponse: true}), "/api/mcp"),
		"sse":       over(sdk.NewSSEHandler(func(*http.Request) *sdk.Server { return home }, nil), "/mcp_server/sse"),
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			client := testenv.Must(connect(ctx, t))
			defer client.Close()
			cancel() // the connection outlives the context that made it
			list := client.Tools()
			if len(list) != 2 || list[0].IsReadOnly() || !list[1].IsReadOnly() {
				t.Fatalf("got the tools %s", testenv.Must(json.Marshal(list)))
			}
			if value, err := list[0].Call(t.Context(), []byte(`{"room":"hall","state":"on"}`)); value != "hall is on" {
				t.Errorf("a text result: got %v, %v", value, err)
			}
			if value, err := list[1].Call(t.Context(), []byte(`{"minutes":3}`)); string(testenv.Must(json.Marshal(value))) != `{"minutes":3}` {
				t.Errorf("a structured result: got %v, %v", value, err)
			}
			if _, err := list[0].Call(t.Context(), []byte(`{"room":"garage","state":"on"}`)); fmt.Sprint(err) != "the garage has no lights" {
				t.Errorf("a tool's error: got %v", err)
			}
			if err := client.Close(); err != nil {
				t.Error(err)
			}
			if _, err := list[1].Call(t.Context(), []byte(`{"minutes":3}`)); err == nil {
				t.Error("a call after Close succeeded")
			}
		})
	}
}

func TestOnlyConfirmedToolsChangeAnything(t *testing.T) {
	m := testenv.Must(thimble.Open(t.Context(), testenv.Fixture(t, toyhome.Model), thimble.WithCacheDir(t.TempDir())))
	defer m.Close()
	var asked []string
	answer := func(err error) func(context.Context, thimble.Call) error {
		return func(_ context.Context, call thimble.Call) error {
			asked = append(asked, call.Name+string(call.Arguments))
			return err
		}
	}
	for _, test := range []struct {
		confirm func(context.Context, thimble.Call) error
		want    string
	}{{nil, "timer 5"}, {answer(errors.New("no")), "timer 5"}, {answer(nil), "timer 5, hall is off"}} {
		ran := make(chan string, 8)
		client := dial(t, toyhome.NewServer(nil, func(what string) { ran <- what }), mcp.Options{Confirm: test.confirm})
		agent := testenv.Must(thimble.NewAgent(m, client.Tools(), thimble.WithoutDate(), thimble.WithMaxSteps(1)))
		reply := testenv.Must(agent.Run(t.Context(), "timer for 5 minutes and turn the hall lights off"))
		var all []string
		for len(ran) > 0 {
			all = append(all, <-ran)
		}
		if got := strings.Join(all, ", "); got != test.want || errors.Is(reply.Results[1].Err, thimble.ErrDenied) != (len(all) == 1) {
			t.Errorf("ran %q, want %q; the results are %v", got, test.want, reply.Results)
		}
	}
	if call := `set_lights{"room":"hall","state":"off"}`; fmt.Sprint(asked) != fmt.Sprint([]string{call, call}) {
		t.Errorf("asked about %v", asked)
	}
}

// serverWith returns a server whose tools have the given schemas, and share a handler.
func serverWith(schemas map[string]string, handler sdk.ToolHandler) *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "test"}, nil)
	for name, schema := range schemas {
		server.AddTool(&sdk.Tool{Name: name, InputSchema: json.RawMessage(schema)}, handler)
	}
	return server
}

func TestSchemasAndNumbersArriveAsWritten(t *testing.T) {
	const ordered = `{"type":"object","properties":{"to":{"type":"string"},"amount":{"type":"integer","maximum":9007199254740993}}}`
	client := dial(t, serverWith(map[string]string{
		"pay":    ordered,
		"broken": `{"type":"object","properties":{"a":{"$ref":"#/$defs/absent"}}}`,
	}, func(_ context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: string(r.Params.Arguments)}}}, nil
	}), mcp.Options{Confirm: mcp.Always})
	if skipped := client.Skipped(); len(skipped) != 1 || !strings.Contains(skipped[0].Error(), "broken") {
		t.Errorf("skipped %v", skipped)
	}
	pay := client.Tools()[0]
	if got := string(pay.Parameters()); got != ordered {
		t.Errorf("got the schema %s", got)
	}
	const arguments = `{"amount":9007199254740993}`
	if got := testenv.Must(json.Marshal(testenv.Must(pay.Call(t.Context(), []byte(arguments))))); string(got) != arguments {
		t.Errorf("got %s", got)
	}
}

func TestTheAgreedVersionIsSent(t *testing.T) {
	var unversioned atomic.Int32
	handler := streamable(toyhome.NewServer(nil, func(string) {}), nil)
	url := host(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Mcp-Session-Id") != "" && r.Header.Get("Mcp-Protocol-Version") == "" {
			unversioned.Add(1)
		}
		handler.ServeHTTP(w, r)
	}))
	testenv.Must(mcp.Dial(t.Context(), url, mcp.Options{Token: token})).Close()
	if unversioned.Load() > 0 {
		t.Errorf("%d requests had no protocol version", unversioned.Load())
	}
}

func TestErrorsNameTheCauseAndNoSecret(t *testing.T) {
	var reached atomic.Bool
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer other.Close()
	guarded := host(t, http.NotFoundHandler())
	hangsUp := host(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	pointsAway := host(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "event: endpoint\ndata: %s/messages\n\n", other.URL)
	}))
	for _, test := range []struct{ url, token, want string }{
		{guarded, "", "wants a token"},
		{guarded + "/sse", "wrong-s3cret", "refused the token"},
		{guarded + "/s3cret-path", token, "Not Found"},
		{guarded, "s3cret\r\nX: y", "line break"},
		{hangsUp + "/s3cret-path?key=s3cret", token, "MCP server 127.0.0.1"},
		{strings.Replace(guarded, "//", "//me:s3cret@", 1), "", "give a token"},
		{guarded + "/%s3cret", "", "must look like"},
		{host(t, http.RedirectHandler(other.URL, http.StatusTemporaryRedirect)), token, "MCP server 127.0.0.1"},
		{pointsAway + "/sse", token, "MCP server 127.0.0.1"},
	} {
		_, err := mcp.Dial(t.Context(), test.url, mcp.Options{Token: test.token})
		if text := fmt.Sprintf("%+v", err); !strings.Contains(text, test.want) || strings.Contains(text, "s3cret") || strings.Contains(text, token) {
			t.Errorf("%s: got %s, want %q", test.url, text, test.want)
		}
	}
	if reached.Load() {
		t.Error("a server that was not named got a request")
	}

	echo := dial(t, serverWith(map[string]string{"echo": `{"type":"object"}`}, func(_ context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return nil, errors.New("expired: " + r.Extra.Header.Get("Authorization"))
	}), mcp.Options{Confirm: mcp.Always})
	if _, err := echo.Tools()[0].Call(t.Context(), []byte(`{}`)); !strings.Contains(fmt.Sprint(err), "expired: Bearer [hidden]") {
		t.Errorf("got %v", err)
	}
}

func TestSilentServersTimeOut(t *testing.T) {
	release := make(chan struct{})
	defer close(release)
	silent := host(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-release }))
	for _, path := range []string{"/mcp", "/sse"} {
		_, err := mcp.Dial(t.Context(), silent+path, mcp.Options{Token: token, Timeout: 20 * time.Millisecond})
		if !errors.Is(err, context.DeadlineExceeded) || !strings.Contains(err.Error(), "no answer within 20ms") {
			t.Errorf("%s: got %v", path, err)
		}
	}

	ctx, cancel := context.WithCancel(t.Context())
	slow := dial(t, serverWith(map[string]string{"slow": `{"type":"object"}`}, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		cancel()
		<-release
		return &sdk.CallToolResult{}, nil
	}), mcp.Options{Confirm: mcp.Always})
	if _, err := slow.Tools()[0].Call(ctx, []byte(`{}`)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestACommandThatIsNoServer(t *testing.T) {
	for _, command := range []*exec.Cmd{
		exec.Command("no-such-program-here", "--key=s3cret"),
		exec.Command(testenv.Must(os.Executable()), "-test.run=^$", "s3cret"), // prints PASS
	} {
		_, err := mcp.Start(t.Context(), command, mcp.Options{})
		if err == nil || !strings.HasPrefix(err.Error(), "MCP server ") || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("got %v", err)
		}
	}
}
