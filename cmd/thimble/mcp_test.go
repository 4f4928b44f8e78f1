package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/thimble/thimble/internal/testenv"
	"github.com/thimble/thimble/internal/toyhome"
)

// stdioServer returns the flags that start this test binary as an MCP server.
func stdioServer(args ...string) string {
	return fmt.Sprintf(`--no-date --mcp '"%s" %s %s' `, testenv.Must(os.Executable()), toyhome.StdioFlag, strings.Join(args, " "))
}

// The tiny model never learned to read results, so these tests stop after one step.
func TestToolsRunOnlyAfterAYes(t *testing.T) {
	s := newShell(t)
	lights, ran := "call --max-steps 1 "+stdioServer()+"turn the hall lights off", "^"+hallOff+"\n  -> hall is off\n"
	s.expect(lights, "y\n", 0, ran, `(?s)Run `+hallOff+`\? \[y/N\].*ran: hall is off`)
	s.expect(lights+" --yes", "", 0, ran, "^ran: ")
	s.expect("call --max-steps 1 "+stdioServer()+"timer for 5 minutes", "", 0, "^"+timerFor+"\n  -> {\"minutes\":5}\n", "^ran: ")
	s.expect("call --max-steps 1 "+stdioServer()+"--yes please turn on the garage lights", "", exitToolFailed, "error: the garage has no lights", "")
	for _, test := range []struct {
		flags, stdin string
		status       status
		stdout       string
	}{
		{"", "n\n", exitToolFailed, "denied: the answer was no"},
		{"", "\n", exitToolFailed, "denied"},
		{" --json", "", exitToolFailed, "--yes runs"},
		{" --dry-run --yes", "y\n", 0, "^" + hallOff + "\n$"},
	} {
		if _, stderr := s.expect(lights+test.flags, test.stdin, test.status, test.stdout, ""); strings.Contains(stderr, "ran:") {
			t.Errorf("%+v ran the tool", test)
		}
	}
	// A script's next line is not swallowed as an answer.
	s.expect("chat --max-steps 1 "+stdioServer(), "turn the hall lights off\n/reset\ntimer for 5 minutes\n", 0, `(?s)denied.*-> {"minutes":5}`, "")
}

func TestSecretsGoOnlyWhereTheyBelong(t *testing.T) {
	s := newShell(t)
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return toyhome.NewServer(nil, func(string) {}) }, nil)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer s3cret" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	defer web.Close()
	timer := "call timer for 5 minutes --max-steps 1 --no-date --mcp " + web.URL
	s.write("token.txt", "s3cret\r\n")
	s.expect(timer, "", exitFailure, "^$", "wants a token.*"+mcpTokenVariable)
	s.expect(timer+" --mcp-token-file token.txt", "", 0, timerFor, "")
	s.expect(timer+" --mcp-token-file token.txt --mcp "+web.URL, "", exitUsage, "^$", "one for each")

	t.Setenv(mcpTokenVariable, "s3cret")
	t.Setenv(apiKeyVariable, "s3cret")
	t.Setenv("OTHER", "kept")
	s.expect(timer, "", 0, timerFor, "")
	s.expect(timer+" --mcp "+web.URL, "", exitUsage, "^$", "is for one server")
	s.expect("inspect "+stdioServer(mcpTokenVariable, apiKeyVariable, "OTHER"), "", 0, "Switch lights", "TOKEN=;\n.*KEY=;\n.*OTHER=kept;")
}

func TestSplitWords(t *testing.T) {
	for line, want := range map[string]string{
		` npx  -y "my server" --name='a "b"' "" `: `["npx" "-y" "my server" "--name=a \"b\"" ""]`,
		`C:\bin\serve.exe $HOME;ls`:               `["C:\\bin\\serve.exe" "$HOME;ls"]`,
		`serve "open`:                             `[]`,
		` `:                                       `[]`,
	} {
		if words, err := splitWords(line); fmt.Sprintf("%q", words) != want || (err != nil) != (want == "[]") {
			t.Errorf("%s: got %q, %v", line, words, err)
		}
	}
}
