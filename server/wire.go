package server

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/thimble/thimble"
	"github.com/thimble/thimble/internal/jsonout"
)

// failure is an error as a client gets it.
type failure struct {
	status        int
	code, message string
}

func (f *failure) Error() string { return f.message }

func fail(status int, code, format string, args ...any) *failure {
	return &failure{status, code, fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) *failure {
	return fail(http.StatusBadRequest, thimble.CodeInvalidRequest, format, args...)
}

func classify(err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	if input, ok := errors.AsType[*thimble.InputError](err); ok {
		return &failure{http.StatusBadRequest, input.Code, err.Error()}
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return fail(http.StatusGatewayTimeout, "timeout", "the request took longer than the server allows")
	case errors.Is(err, context.Canceled), errors.Is(err, thimble.ErrClosed):
		return fail(http.StatusServiceUnavailable, "cancelled", "the request was cancelled, or the server is stopping")
	case errors.Is(err, thimble.ErrNoEmbeddings):
		return &failure{http.StatusBadRequest, "no_embeddings", err.Error()}
	case errors.Is(err, thimble.ErrTruncated):
		return &failure{http.StatusUnprocessableEntity, "truncated", err.Error()}
	case errors.Is(err, thimble.ErrMalformed):
		return &failure{http.StatusUnprocessableEntity, "malformed", err.Error()}
	}
	return &failure{http.StatusInternalServerError, "internal", err.Error()}
}

type needleFailure struct {
	Type       string  `json:"type"`
	Success    bool    `json:"success"`
	Error      string  `json:"error"`
	Code       string  `json:"error_code"`
	Reason     string  `json:"reason"`
	Calls      [0]any  `json:"function_calls"`
	Suppressed [0]any  `json:"suppressed_calls"`
	Reasoning  *string `json:"reasoning"`
	Confidence float64 `json:"confidence"`
}

// write sends the failure in OpenAI's form under /v1, and in Needle's elsewhere.
func (f *failure) write(w http.ResponseWriter, r *http.Request) {
	kind, reason := "invalid_request_error", "invalid_input"
	if f.status >= http.StatusUnprocessableEntity {
		kind, reason = "server_error", "runtime_failure"
	}
	switch f.status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests:
		w.Header().Set("Retry-After", "1")
	case http.StatusGatewayTimeout:
		w.Header().Set("X-Should-Retry", "false") // OpenAI's clients would try twice more
	}
	var body any = needleFailure{Type: "call", Error: f.message, Code: f.code, Reason: reason}
	if strings.HasPrefix(r.URL.Path, "/v1/") || r.URL.Path == "/chat/completions" {
		body = map[string]any{"error": map[string]any{"message": f.message, "type": kind, "param": nil, "code": f.code}}
	}
	_ = writeJSON(w, f.status, body) // these values always marshal
}

func readJSON(body []byte, into any) error {
	// Decoding would quietly turn other encodings into U+FFFD.
	if !utf8.Valid(body) {
		return invalid("the body is not UTF-8")
	}
	err := json.Unmarshal(bytes.TrimPrefix(body, []byte("\uFEFF")), into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if mismatch.Field == "" {
			return invalid("the body must be a JSON object, not a JSON %s", mismatch.Value)
		}
		return invalid("%q cannot be a JSON %s", mismatch.Field, mismatch.Value)
	}
	if _, ours := errors.AsType[*failure](err); err != nil && !ours {
		return invalid("the body is not JSON: %v", err)
	}
	return err
}

// maxValues bounds the values in a list, at any depth. Decoded, each takes many times the bytes of its JSON.
const maxValues = 1 << 15

// boundedList is a list that is measured before it is decoded.
type boundedList[T any] []T

func (l *boundedList[T]) UnmarshalJSON(data []byte) error {
	values, inString := 1, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case c == ',' && !inString:
			values++
		}
	}
	if values > maxValues {
		return invalid("a list holds %d values; the limit is %d", values, maxValues)
	}
	return json.Unmarshal(data, (*[]T)(l))
}

// writeJSON fails only before it has written anything. A client that has left is not an error.
func writeJSON(w http.ResponseWriter, status int, value any) error {
	var body bytes.Buffer
	if err := jsonout.Write(&body, value); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(body.Len()))
	w.WriteHeader(status)
	_, _ = w.Write(body.Bytes())
	return nil
}

// absent reports whether an optional field says nothing.
func absent(raw json.RawMessage) bool {
	return len(raw) == 0 || string(raw) == "null" || raw[0] == '[' && len(bytes.TrimSpace(raw[1:])) == 1
}
