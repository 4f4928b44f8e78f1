package server_test

import (
	"context"
	"log"
	"os"
	"os/signal"

	"github.com/thimble/thimble"
	"github.com/thimble/thimble/server"
)

func Example() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	options := server.Options{APIKey: os.Getenv("API_KEY")}
	listener, err := server.Listen("127.0.0.1:8080", options)
	if err != nil {
		log.Fatal(err)
	}
	model, err := thimble.Open(ctx, "smol")
	if err != nil {
		log.Fatal(err)
	}
	defer model.Close()
	s, err := server.New(model, options)
	if err != nil {
		log.Fatal(err)
	}
	if err := s.Serve(ctx, listener); err != nil {
		log.Fatal(err)
	}
}
