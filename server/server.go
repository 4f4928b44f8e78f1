// Package server answers requests over HTTP: OpenAI's chat completions, embeddings and models,
// Needle's /complete and /reset, and a playground page. It proposes calls and never executes one.
//
//	options := server.Options{Tools: list}
//	listener, err := server.Listen("127.0.0.1:8080", options)
//	s, err := server.New(model, options)
//	err = s.Serve(ctx, listener)
//
// A [Server] is also an [http.Handler], with the same guards and limits.
package server

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/thimble/thimble"
	"github.com/thimble/thimble/tools"
)

// Defaults of the options.
const (
	DefaultMaxBody  = 4 << 20
	DefaultMaxQueue = 64
	DefaultTimeout  = 2 * time.Minute
)

// transferTime bounds the arrival of a request and the departure of its answer.
const transferTime = 30 * time.Second

// Options sets what a server offers, and to whom. The zero value serves this machine alone.
type Options struct {
	// Tools is the standing set, for requests that bring no tools.
	Tools []*tools.Tool
	// Agent holds for every request, unless the request says otherwise.
	Agent []thimble.Option
	// Name is the model's id on the wire. The default is its family.
	Name string

	// APIKey is the bearer token that clients must send. Without one, only loopback clients are answered.
	APIKey string
	// Hosts are names that clients may reach the server by, besides localhost.
	// With an APIKey, IP addresses and the machine's own name are accepted too.
	Hosts []string

	// MaxBody bounds the bytes of a request.
	MaxBody int64
	// MaxQueue bounds the requests that are running or waiting. Others get status 429 at once.
	MaxQueue int
	// Timeout bounds the work on a request, its wait included.
	Timeout time.Duration

	// Logger gets a line for each request, at debug level unless it failed. Bodies and keys are never logged.
	Logger *slog.Logger
}

// Server serves one model. It is safe for concurrent use.
type Server struct {
	model        *thimble.Model
	options      Options
	started      time.Time
	guard        *guard
	routes       map[string]route
	queue        chan struct{}
	standing     *thimble.Agent
	conversation *thimble.Conversation // the one behind /complete
	agents       *agentCache
}

type route struct {
	method string
	public bool // needs no key
	serve  func(w http.ResponseWriter, r *http.Request) error
}

// New returns a server for a model, which the caller closes afterwards.
func New(m *thimble.Model, options Options) (*Server, error) {
	if options.MaxBody < 0 || options.MaxQueue < 0 || options.Timeout < 0 {
		return nil, errors.New("the limits on body, queue and time must not be negative")
	}
	standing, err := thimble.NewAgent(m, options.Tools, options.Agent...)
	if err != nil {
		return nil, err
	}
	options.Agent = slices.Clone(options.Agent)
	options.Name = cmp.Or(options.Name, string(m.Info().Family))
	options.MaxBody = cmp.Or(options.MaxBody, DefaultMaxBody)
	options.MaxQueue = cmp.Or(options.MaxQueue, DefaultMaxQueue)
	options.Timeout = cmp.Or(options.Timeout, DefaultTimeout)
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	s := &Server{
		model: m, options: options, started: time.Now(),
		guard:    newGuard(options.APIKey, options.Hosts),
		queue:    make(chan struct{}, options.MaxQueue),
		standing: standing, conversation: standing.NewConversation(),
	}
	s.agents = newAgentCache(s.parseAgent)
	s.routes = map[string]route{
		"/v1/chat/completions":       s.post(s.chat),
		"/v1/embeddings":             s.post(s.embeddings),
		"/v1/models":                 {http.MethodGet, false, s.listModels},
		"/v1/models/" + options.Name: {http.MethodGet, false, s.showModel},
		"/complete":                  s.post(s.complete),
		"/reset":                     s.post(s.reset),
		"/call":                      s.post(s.call),
		"/rank":                      s.post(s.rank),
		"/tools":                     {http.MethodGet, false, s.listTools},
		"/health":                    {http.MethodGet, true, health},
		"/":                          playgroundFile("index.html", "text/html"),
		"/playground.css":            playgroundFile("playground.css", "text/css"),
		"/playground.js":             playgroundFile("playground.js", "text/javascript"),
		"/example.json":              playgroundFile("example.json", "application/json"),
	}
	return s, nil
}

// ServeHTTP answers one request.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	start := time.Now()
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	path, level, status, code := "unknown", slog.LevelDebug, http.StatusOK, ""
	if _, known := s.routes[r.URL.Path]; known {
		path = r.URL.Path
	}
	if err := s.dispatch(w, r); err != nil {
		f := classify(err)
		f.write(w, r)
		level, status, code = slog.LevelWarn, f.status, f.code
		if status == http.StatusInternalServerError {
			level, code = slog.LevelError, f.message
		}
	}
	s.options.Logger.LogAttrs(r.Context(), level, "request", slog.String("path", path), slog.Int("status", status),
		slog.String("error", code), slog.String("client", r.RemoteAddr), slog.Duration("took", time.Since(start)))
}

func (s *Server) dispatch(w http.ResponseWriter, r *http.Request) error {
	route, known := s.routes[r.URL.Path]
	if err := s.guard.check(r, route.public); err != nil {
		return err
	}
	switch {
	case !known:
		return fail(http.StatusNotFound, "not_found", "there is no such route; OpenAI's are under /v1, and the playground is at /")
	case r.Method != route.method && (r.Method != http.MethodHead || route.method != http.MethodGet):
		w.Header().Set("Allow", route.method)
		return fail(http.StatusMethodNotAllowed, "method_not_allowed", "%s takes %s", r.URL.Path, route.method)
	}
	return route.serve(w, r)
}

// post puts a handler behind the limits on queue, body and time. Its context also ends when the client leaves.
func (s *Server) post(serve func(ctx context.Context, w http.ResponseWriter, body []byte) error) route {
	return route{method: http.MethodPost, serve: func(w http.ResponseWriter, r *http.Request) error {
		select {
		case s.queue <- struct{}{}:
			defer func() { <-s.queue }()
		default:
			return fail(http.StatusTooManyRequests, "queue_full", "%d requests are already running or waiting; try again shortly", cap(s.queue))
		}
		body, err := s.readBody(w, r)
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(r.Context(), s.options.Timeout)
		defer cancel()
		return serve(ctx, w, body)
	}}
}

func (s *Server) readBody(w http.ResponseWriter, r *http.Request) (body []byte, err error) {
	// A wrapped writer may not support deadlines; its own server's then apply.
	connection, deadline := http.NewResponseController(w), time.Now().Add(transferTime)
	_ = connection.SetReadDeadline(deadline)
	_ = connection.SetWriteDeadline(deadline.Add(s.options.Timeout + transferTime))
	if r.ContentLength <= s.options.MaxBody {
		body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, s.options.MaxBody))
	}
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case tooLarge || r.ContentLength > s.options.MaxBody:
		return nil, fail(http.StatusRequestEntityTooLarge, "body_too_large", "the body is over the limit of %d bytes", s.options.MaxBody)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, fail(http.StatusRequestTimeout, "body_too_slow", "the body did not arrive within %v", transferTime)
	case err != nil:
		return nil, invalid("the body was cut short")
	}
	_ = connection.SetReadDeadline(time.Time{}) // or it would cancel a long request
	return body, nil
}

func health(w http.ResponseWriter, _ *http.Request) error {
	return writeJSON(w, http.StatusOK, map[string]string{"status": "ok"})
}
