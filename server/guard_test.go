package server_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/thimble/thimble"
	"github.com/thimble/thimble/internal/testenv"
	"github.com/thimble/thimble/server"
)

const callBody = `{"input":"timer for 11 minutes"}`

// These requests go straight to the handler: the addresses are only text in them.
func TestWhoIsAnswered(t *testing.T) {
	var log bytes.Buffer
	const key, remote = "s3cret-key", "192.0.2.7:4000"
	open := newServer(t, server.Options{Hosts: []string{"Thimble.example"}})
	keyed := newServer(t, server.Options{APIKey: key, Logger: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))})
	for _, test := range []struct {
		server                            *server.Server
		peer, host, origin, authorization string
		refusal                           string
	}{
		{server: open},
		{server: open, peer: "[::1]:4000", host: "[::1]:8080", origin: "http://[::1]:8080"},
		{server: open, peer: "@", host: "LOCALHOST."},
		{server: open, host: "thimble.example:8080", authorization: "Bearer anything"},
		{server: open, origin: "https://thimble.example"},
		{server: open, peer: remote, refusal: "foreign_client"},
		{server: open, host: "rebound.example:8080", origin: "http://rebound.example:8080", refusal: "foreign_host"},
		{server: open, host: "localhost.rebound.example", refusal: "foreign_host"},
		{server: open, host: "0.0.0.0:8080", refusal: "foreign_host"},
		{server: open, origin: "https://other.example", refusal: "foreign_origin"},
		{server: open, origin: "http://localhost:3000", refusal: "foreign_origin"},
		{server: open, origin: "null", refusal: "foreign_origin"},
		{server: keyed, peer: remote, host: "192.0.2.1:8080", authorization: "bearer " + key},
		{server: keyed, refusal: "invalid_api_key"},
		{server: keyed, authorization: "Bearer " + key + "2", refusal: "invalid_api_key"},
		{server: keyed, authorization: "Basic " + key, refusal: "invalid_api_key"},
		{server: keyed, host: "rebound.example", authorization: "Bearer " + key, refusal: "foreign_host"},
		{server: keyed, origin: "https://other.example", authorization: "Bearer " + key, refusal: "foreign_origin"},
	} {
		r := local("/v1/models?key="+key, "")
		r.RemoteAddr, r.Host = cmp.Or(test.peer, r.RemoteAddr), cmp.Or(test.host, r.Host)
		r.Header.Set("Origin", test.origin)
		r.Header.Set("Authorization", test.authorization)
		got := send(test.server, r)
		if got.at("error.code") != test.refusal || (got.status == 200) != (test.refusal == "") || strings.Contains(got.body, key) {
			t.Errorf("%+v: got %d %s", test, got.status, got.body)
		}
	}
	for _, path := range []string{chatPath, "/v1/embeddings", "/complete", "/reset", "/call", "/rank", "/tools", "/" + key} {
		send(keyed, local(path, callBody)).expect(t, 401)
	}
	send(keyed, local("/health", "")).expect(t, 200)
	if !strings.Contains(log.String(), "status=401") || strings.Contains(log.String(), key) {
		t.Errorf("the log is %s", &log)
	}
}

func TestOnlyLoopbackIsBoundWithoutAKey(t *testing.T) {
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0"} {
		if _, err := server.Listen(address, server.Options{}); !errors.Is(err, server.ErrNeedsKey) {
			t.Errorf("%s: got %v", address, err)
		}
	}
}

func TestBodyIsBounded(t *testing.T) {
	s := newServer(t, server.Options{MaxBody: int64(len(callBody))})
	send(s, local("/call", callBody)).expect(t, 200)
	send(s, local("/call", callBody+" ")).expect(t, 413, "error_code", "body_too_large")
	chunked := local("/call", callBody+" ")
	chunked.ContentLength = -1
	send(s, chunked).expect(t, 413)
}

// stall returns an option that holds a request at its first token until release is called.
func stall(t *testing.T) (option thimble.Option, stalled <-chan struct{}, release func()) {
	reached, released := make(chan struct{}), make(chan struct{})
	release = sync.OnceFunc(func() { close(released) })
	t.Cleanup(release)
	var once sync.Once
	return thimble.WithStream(func(thimble.Token) {
		once.Do(func() { close(reached) })
		<-released
	}), reached, release
}

func TestQueueIsBounded(t *testing.T) {
	option, stalled, release := stall(t)
	s := newServer(t, server.Options{MaxQueue: 1, Agent: []thimble.Option{option}})
	first := make(chan response)
	go func() { first <- send(s, local("/call", callBody)) }()
	<-stalled
	refused, health := send(s, local("/call", callBody)), send(s, local("/health", ""))
	release()
	(<-first).expect(t, 200)
	health.expect(t, 200)
	if refused.expect(t, 429, "error_code", "queue_full").header.Get("Retry-After") == "" {
		t.Error("there is no Retry-After")
	}
	send(s, local("/call", callBody)).expect(t, 200)
}

func TestTimeIsBounded(t *testing.T) {
	slowly := thimble.WithStream(func(thimble.Token) { time.Sleep(5 * time.Millisecond) })
	s := newServer(t, server.Options{Timeout: time.Millisecond, Agent: []thimble.Option{slowly}})
	send(s, local(chatPath, chatBody(twoIntents))).expect(t, 504, "error.code", "timeout")
}

func TestWorkStopsWhenTheClientLeaves(t *testing.T) {
	option, stalled, release := stall(t)
	s := newServer(t, server.Options{Agent: []thimble.Option{option}})
	outcome := make(chan response, 1)
	web := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		// The contexts derived from this one end a moment after it does.
		context.AfterFunc(r.Context(), func() { time.AfterFunc(250*time.Millisecond, release) })
		outcome <- send(s, r)
	}))
	defer web.Close()
	ctx, leave := context.WithCancel(t.Context())
	go func() { <-stalled; leave() }()
	if r, err := web.Client().Do(testenv.Must(http.NewRequestWithContext(ctx, http.MethodPost, web.URL+"/call", strings.NewReader(callBody)))); err == nil {
		r.Body.Close()
		t.Fatal("the request was answered")
	}
	(<-outcome).expect(t, 503, "error_code", "cancelled")
	send(s, local("/call", callBody)).expect(t, 200, "function_calls.0.name", "set_timer")
}

func TestShutdownFinishesRequestsInProgress(t *testing.T) {
	option, stalled, release := stall(t)
	s := newServer(t, server.Options{Agent: []thimble.Option{option}})
	listener := &closeWatcher{testenv.Must(server.Listen("127.0.0.1:0", server.Options{})), release}
	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error)
	go func() { served <- s.Serve(ctx, listener) }()
	go func() { <-stalled; stop() }()
	testenv.Must(post(http.DefaultClient, "http://"+listener.Addr().String()+"/call", callBody)).expect(t, 200, "function_calls.0.name", "set_timer")
	if err := <-served; err != nil {
		t.Error(err)
	}
}

type closeWatcher struct {
	net.Listener
	closed func()
}

func (w *closeWatcher) Close() error {
	defer w.closed()
	return w.Listener.Close()
}
