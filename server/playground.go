package server

import (
	"embed"
	"net/http"
)

//go:embed playground
var playground embed.FS

// pagePolicy lets the page load and reach nothing but this server.
const pagePolicy = "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// playgroundFile serves a part of the page. It needs no key, since the page is where one is typed.
func playgroundFile(name, contentType string) route {
	return route{http.MethodGet, true, func(w http.ResponseWriter, _ *http.Request) error {
		data, err := playground.ReadFile("playground/" + name)
		if err != nil {
			return err
		}
		w.Header().Set("Content-Type", contentType+"; charset=utf-8")
		w.Header().Set("Content-Security-Policy", pagePolicy)
		_, _ = w.Write(data)
		return nil
	}}
}
