package server_test

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/thimble/thimble"
	"github.com/thimble/thimble/internal/testenv"
	"github.com/thimble/thimble/server"
	"github.com/thimble/thimble/tools"
)

func TestCompleteKeepsHistoryUntilReset(t *testing.T) {
	s := newServer(t, server.Options{})
	const body, promptTokens = `{"input":"timer for 11 minutes"}`, "usage.prompt_tokens"
	first := send(s, local("/complete", body)).expect(t, 200, "type", "call", "success", "true",
		"function_calls", `[{"name":"set_timer","arguments":{"minutes":11}}]`)
	send(s, local("/call", body)).expect(t, 200, promptTokens, first.at(promptTokens))
	if second := send(s, local("/complete", body)); second.at(promptTokens) == first.at(promptTokens) {
		t.Errorf("the second turn saw no history: %s", second.body)
	}
	send(s, local("/reset", "{}")).expect(t, 200)
	send(s, local("/complete", "\uFEFF"+body)).expect(t, 200, promptTokens, first.at(promptTokens), "function_calls", first.at("function_calls"))

	send(s, local("/complete", `{"prompt":"hi"}`)).expect(t, 400, "success", "false", "error", `"input" must hold the request`, "function_calls", "[]")
	send(s, local("/complete", `{"input":"hi","tools":[{"name":"f"}]}`)).expect(t, 400, "error_code", "invalid_request")
}

func TestSmallRoutes(t *testing.T) {
	s := newServer(t, server.Options{})
	send(s, local("/v1/models", "")).expect(t, 200, "data.0.id", "needle3", "data.0.object", "model")
	send(s, local("/v1/models/needle3", "")).expect(t, 200, "id", "needle3")
	send(s, local("/v1/models/smol", "")).expect(t, 404, "error.code", "not_found")
	send(s, local("/tools", "")).expect(t, 200, "1.function.name", "set_timer")
	send(s, local("/rank", `{"input":"start a timer","top":1}`)).expect(t, 200, "matches.0.name", "set_timer", "matches.1", "")
	send(s, local("/v1/embeddings", `{"input":"hi"}`)).expect(t, 400, "error.code", "no_embeddings")
	if r := send(s, local("/complete", "")).expect(t, 405); r.header.Get("Allow") != "POST" {
		t.Errorf("Allow is %q", r.header.Get("Allow"))
	}
}

func TestEmbeddings(t *testing.T) {
	m := smol(t)
	s, want := testenv.Must(server.New(m, server.Options{})), testenv.Must(m.Embed(t.Context(), "lights"))

	floats := send(s, local("/v1/embeddings", `{"input":["timer","lights"]}`)).expect(t, 200, "object", "list", "data.1.index", "1")
	var got []float32
	if err := json.Unmarshal([]byte(floats.at("data.1.embedding")), &got); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	packed := send(s, local("/v1/embeddings", `{"input":"lights","encoding_format":"base64"}`)).expect(t, 200)
	clear(got)
	if _, err := binary.Decode(testenv.Must(base64.StdEncoding.DecodeString(packed.at("data.0.embedding"))), binary.LittleEndian, got); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	for _, body := range []string{`{}`, `{"input":[]}`, `{"input":[""]}`, `{"input":[1,2]}`, `{"input":"a","dimensions":3}`, `{"input":"a","encoding_format":"hex"}`} {
		send(s, local("/v1/embeddings", body)).expect(t, 400)
	}
}

func TestPlaygroundNeedsNothingFromOutside(t *testing.T) {
	s := newServer(t, server.Options{APIKey: "key"})
	for _, path := range []string{"/", "/playground.css", "/playground.js"} {
		r := send(s, local(path, "")).expect(t, 200)
		text := strings.ReplaceAll(r.body, "http://www.w3.org/2000/svg", "")
		if strings.Contains(text, "://") || !strings.HasPrefix(r.header.Get("Content-Security-Policy"), "default-src 'self'") {
			t.Errorf("%s may reach outside", path)
		}
	}
	if list, err := tools.ParseList([]byte(send(s, local("/example.json", "")).at("tools"))); len(list) <= thimble.DefaultShortlist {
		t.Errorf("the example has %d tools, too few to show a shortlist: %v", len(list), err)
	}
}
