package server_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/thimble/thimble"
	"github.com/thimble/thimble/internal/testenv"
	"github.com/thimble/thimble/internal/toyhome"
	"github.com/thimble/thimble/server"
	"github.com/thimble/thimble/tools"
)

const chatPath = "/v1/chat/completions"

func tinyModel(t testing.TB) *thimble.Model {
	m := testenv.Must(thimble.Open(t.Context(), testenv.Fixture(t, toyhome.Model), thimble.WithCacheDir(t.TempDir())))
	t.Cleanup(func() { m.Close() })
	return m
}

func smol(t *testing.T) *thimble.Model {
	m := testenv.Must(thimble.Open(t.Context(), testenv.Smol(t), thimble.WithSinkDisk(0)))
	t.Cleanup(func() { m.Close() })
	return m
}

// newServer serves the tiny model, with its two tools as the standing set.
func newServer(t testing.TB, options server.Options) *server.Server {
	options.Tools = testenv.Must(tools.ParseList([]byte(toyhome.Tools)))
	options.Agent = append(options.Agent, thimble.WithoutDate())
	return testenv.Must(server.New(tinyModel(t), options))
}

// local returns a request as a client on this machine sends it: a POST if it has a body.
func local(path, body string) *http.Request {
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	r := httptest.NewRequest(method, "http://localhost:8080"+path, strings.NewReader(body))
	r.RemoteAddr = "127.0.0.1:50000"
	return r
}

type response struct {
	status int
	header http.Header
	body   string
}

func send(handler http.Handler, r *http.Request) response {
	w := httptest.NewRecorder()
	handler.ServeHTTP(w, r)
	return response{w.Code, w.Header(), w.Body.String()}
}

func post(client *http.Client, url, body string) (response, error) {
	r, err := client.Post(url, "application/json", strings.NewReader(body))
	if err != nil {
		return response{}, err
	}
	defer r.Body.Close()
	text, err := io.ReadAll(r.Body)
	return response{r.StatusCode, r.Header, string(text)}, err
}

// at returns the value at a path such as "choices.0.message", as text if it is one and else as JSON.
func (r response) at(path string) string {
	value := json.RawMessage(r.body)
	for key := range strings.SplitSeq(path, ".") {
		var object map[string]json.RawMessage
		var array []json.RawMessage
		if i, err := strconv.Atoi(key); err == nil && json.Unmarshal(value, &array) == nil && i < len(array) {
			value = array[i]
		} else {
			_ = json.Unmarshal(value, &object)
			value = object[key]
		}
	}
	text := string(value)
	_ = json.Unmarshal(value, &text)
	return text
}

// expect checks the status, and then pairs of a path and its value.
func (r response) expect(t *testing.T, status int, pairs ...string) response {
	t.Helper()
	if r.status != status {
		t.Fatalf("got status %d, want %d: %s", r.status, status, r.body)
	}
	for i := 0; i < len(pairs); i += 2 {
		if got := r.at(pairs[i]); got != pairs[i+1] {
			t.Errorf("%s is %q, want %q, in %s", pairs[i], got, pairs[i+1], r.body)
		}
	}
	return r
}

// chatBody is a chat request with one user message, and more fields.
func chatBody(request string, fields ...string) string {
	return fmt.Sprintf(`{%s}`, strings.Join(append([]string{fmt.Sprintf(`"messages":[{"role":"user","content":%q}]`, request)}, fields...), ","))
}
