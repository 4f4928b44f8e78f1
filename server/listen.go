package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"
)

// grace is how long requests may go on after the server is told to stop.
const grace = 5 * time.Second

// ErrNeedsKey reports an address that other machines can reach, for a server without an API key.
var ErrNeedsKey = errors.New("an address other than loopback needs an API key")

// Listen binds a TCP address such as "127.0.0.1:8080". Without an API key in options, it must be a loopback address.
func Listen(address string, options Options) (net.Listener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, err
	}
	if options.APIKey == "" && !resolved.IP.IsLoopback() {
		return nil, fmt.Errorf("%s: %w", address, ErrNeedsKey)
	}
	return net.Listen("tcp", resolved.String())
}

// Serve answers requests until ctx ends. It then closes the listener, gives requests in progress
// five seconds to finish, cancels the rest, and returns nil.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	work, cancelWork := context.WithCancel(context.WithoutCancel(ctx))
	defer cancelWork()
	web := &http.Server{
		Handler:        s,
		BaseContext:    func(net.Listener) context.Context { return work },
		ReadTimeout:    transferTime,
		WriteTimeout:   transferTime,
		IdleTimeout:    2 * time.Minute,
		MaxHeaderBytes: 32 << 10,
		ErrorLog:       slog.NewLogLogger(s.options.Logger.Handler(), slog.LevelError),
	}
	defer web.Close()
	stopped := make(chan error, 1)
	go func() { stopped <- web.Serve(listener) }()
	select {
	case err := <-stopped:
		return err
	case <-ctx.Done():
	}

	// Cancelled requests get a moment to tell their clients so.
	defer time.AfterFunc(grace, cancelWork).Stop()
	patience, cancel := context.WithTimeout(context.Background(), grace+time.Second)
	defer cancel()
	_ = web.Shutdown(patience) // Close drops whatever is left
	if err := <-stopped; !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
