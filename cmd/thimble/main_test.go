package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/thimble/thimble/internal/testenv"
	"github.com/thimble/thimble/internal/toyhome"
)

func TestMain(m *testing.M) {
	toyhome.ServeIfAsked()
	os.Exit(m.Run())
}

// shell runs commands on the tiny model, in a folder that holds its tools as tools.json.
type shell struct {
	*testing.T
	model string
}

func newShell(t *testing.T) shell {
	s := shell{t, testenv.Must(filepath.Abs(testenv.Fixture(t, toyhome.Model)))}
	t.Chdir(t.TempDir())
	t.Setenv("THIMBLE_CACHE", t.TempDir())
	t.Setenv(apiKeyVariable, "")
	t.Setenv(mcpTokenVariable, "")
	s.write("tools.json", toyhome.Tools)
	return s
}

func (s shell) write(name, text string) {
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		s.Fatal(err)
	}
}

func (s shell) args(line string) []string {
	return append([]string{"--offline", "--model", s.model}, testenv.Must(splitWords(line))...)
}

// sharedBuffer is also written by child processes.
type sharedBuffer struct {
	sync.Mutex
	text bytes.Buffer
}

func (b *sharedBuffer) Write(p []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.text.Write(p)
}

// expect runs a command line, and checks its status and that its streams match the patterns.
func (s shell) expect(line, stdin string, want status, stdoutPattern, stderrPattern string) (stdout, stderr string) {
	s.Helper()
	var out, errs sharedBuffer
	got := run(s.Context(), s.args(line), strings.NewReader(stdin), &out, &errs)
	stdout, stderr = out.text.String(), errs.text.String()
	if got != int(want) || !regexp.MustCompile(stdoutPattern).MatchString(stdout) || !regexp.MustCompile(stderrPattern).MatchString(stderr) {
		s.Errorf("thimble %s\ngot status %d, want %d\nstdout %q, want %s\nstderr %q, want %s", line, got, want, stdout, stdoutPattern, stderr, stderrPattern)
	}
	return stdout, stderr
}

const (
	call     = "call --no-date --tools tools.json "
	hallOff  = `set_lights {"room":"hall","state":"off"}`
	timerFor = `set_timer {"minutes":5}`
)

// asSaved returns text as editors save it.
func asSaved(text string) []string {
	windows := "\r\n" + strings.ReplaceAll(text, "\n", "\r\n\r\n")
	return []string{text, "\uFEFF" + windows, testenv.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows))}
}

func TestCall(t *testing.T) {
	s := newShell(t)
	s.expect(call+"timer for 5 minutes and turn the hall lights off", "", 0, "^"+timerFor+"\n"+hallOff+"\n$", `confidence \d`)
	s.expect(call+"tell me a joke", "", exitNoCall, "^no call\n$", "")
	s.expect(call+`"don't turn the hall lights off"`, "", exitWithheld, `^withheld: set_lights .*\n  .+ \(negated\)\n`, "")
	s.expect(call+"--json tell me a joke", "", 0, `^{"type":"call","success":true,.*"function_calls":\[\],.*}\n$`, "^$")
	s.expect(call+"--json --max-tokens 2 timer for 5 minutes", "", exitFailure, `"success":false,.*"error_code":"truncated"`, "truncated")
	for i, tools := range asSaved(toyhome.Tools + "\n") {
		s.write("tools.json", tools)
		s.expect(call, asSaved("turn the hall lights off\n")[i], 0, "^"+hallOff+"\n$", "")
	}
}

func TestMistakesAreNamed(t *testing.T) {
	s := newShell(t)
	s.write("empty.json", "[]")
	s.write("broken.json", `[{"name":"f",}]`)
	s.write("latin1.jsonl", "{\"query\":\"caf\xe9\",\"calls\":[]}")
	s.write("bare.jsonl", `{"query":"hi","calls":[]}`)
	for line, want := range map[string]string{
		"cal":                                 "Did you mean this\\?\n\tcall",
		"call --tool x":                       `(?s)unknown flag.*"thimble call --help"`,
		"call hi":                             "--tools FILE",
		"call --tools absent.json hi":         "absent.json",
		"call --tools broken.json hi":         "broken.json",
		"call --tools empty.json hi":          "no tools",
		call:                                  "give the text",
		call + "--tools tools.json hi":        "set_lights",
		call + "--threshold 50 hi":            "threshold",
		call + "--threads -1 hi":              "--threads",
		call + "--fact today hi":              "key=value",
		call + "--index absent hi":            "no file absent",
		call + strings.Repeat("x", 40000):     "limit",
		"call hi --mcp localhost:8123/s3cret": "8123: a URL starts with http",
		"extract hi":                          "--schema",
		"rank --tools tools.json --top 0":     "--top",
		"eval":                                "one file",
		"eval latin1.jsonl":                   "latin1.jsonl is not UTF-8",
		"eval bare.jsonl":                     `case 1 has no "tools"`,
		"eval bare.jsonl -t tools.json -o ./bare.jsonl": "overwrite",
		"index -t tools.json -o tools.json":             "overwrite",
		"fetch smol":                                    "one model",
		"serve --host 0.0.0.0":                          apiKeyVariable,
		"serve --api-key-file s3cret":                   "^thimble: --api-key-file: [^3]*$",
	} {
		s.expect(line, "", exitUsage, "^$", want)
	}
	s.expect(call+"--model smol hi", "", exitFailure, "^$", "model.safetensors|config.json")
}

func TestHelpVersionAndCompletion(t *testing.T) {
	s := newShell(t)
	for _, command := range new(app).rootCommand().Commands() {
		s.expect(command.Name()+" --help", "", 0, "(?s)Examples:.* thimble "+command.Name(), "^$")
	}
	s.expect("--version", "", 0, `^thimble version \S+ go`, "^$")
	s.expect("completion bash", "", 0, "__start_thimble", "^$")
	s.expect("__complete call --model nee", "", 0, "^needle2\nneedle3\n", "")
}

func TestChat(t *testing.T) {
	s := newShell(t)
	const chat = "chat --no-date --tools tools.json"
	s.expect(chat, "timer for 5 minutes\n\n/reset\nturn the hall lights off\n/quit\nbedroom lights on\n", 0, "^"+timerFor+"\n"+hallOff+"\n$", "")
	s.expect(chat+" --json", strings.Repeat("x", 40000)+"\ntimer for 5 minutes", exitUsage, `^.*"success":false.*\n.*"minutes":5.*\n$`, "limit")
	s.expect(chat, "turn the hall lights off \xe9\n", exitUsage, "^$", "not UTF-8")
}

func TestFetchAndExtractWithSmol(t *testing.T) {
	file := filepath.Join(t.TempDir(), "smol.thimble")
	shell{t, testenv.Smol(t)}.expect("fetch smol --out '"+file+"'", "", 0, "^smol is in ", "")
	s := newShell(t) // with an empty cache
	s.model = file
	for _, schema := range asSaved(`{"type":"object","properties":{"name":{"type":"string"},"age":{"type":"integer","maximum":120}},"required":["name","age"]}`) {
		s.write("person.json", schema)
		s.expect("extract --schema person.json Maya is 34 years old", "", 0, "^{\n  \"name\": \"Maya\",\n  \"age\": 34\n}\n$", "")
	}
	s.expect("extract --schema person.json Maya is 340 years old", "", exitWithheld, "^$", "no record: .*120")
}

func TestInspectRankAndIndex(t *testing.T) {
	s := newShell(t)
	s.write("bare.json", `[{"name":"set_fan","description":""}]`)
	s.expect("inspect", "", 0, "(?s)needle3.*3 layers of width 128.*kernel", "^$")
	s.expect("inspect --json", "", 0, `"layers":3`, "^$")
	s.expect("inspect -t tools.json -t bare.json", "", 0, `(?s)Switch lights.*3 tools, \d+ tokens.*advice: .*set_fan`, "^$")
	for _, requests := range append(asSaved("start a timer\nswitch the lights\n"), "start a timer\rswitch the lights") {
		s.expect("rank -t tools.json --top 1 --json", requests, 0, `^\[{"name":"set_timer","score":[^,]+}\]\n\[{"name":"set_lights","score":[^,]+}\]\n$`, "^$")
	}
	s.expect("index -t tools.json --no-date --sinks --out home.index", "", 0, "^2 tools: .* 1 sink .* home.index\n$", "")
	s.expect(call+"--json --sink-disk 0 timer for 5 minutes", "", 0, `"reused_tokens":0`, "")
	s.expect(call+"--json --sink-disk 0 --index home.index timer for 5 minutes", "", 0, `"minutes":5.*"pinned_tokens":0`, "")
}

func TestEval(t *testing.T) {
	s := newShell(t)
	const hall = `"calls":[{"name":"set_lights","arguments":{"room":"HALL","state":"off"}}]`
	for _, cases := range asSaved(`{"id":"a","category":"plain","query":"turn the hall lights off",` + hall + `}
{"id":"b","category":"plain","query":"bedroom lights on","critical":true,` + hall + `}
{"id":"c","category":"none","query":"don't turn the hall lights off","calls":[]}
{"id":"d","category":"none","query":"don't turn the hall lights off",` + hall + `}
{"id":"e","category":"none","query":"hello","calls":[],"tools":[{"name":"f","parameters":7}]}
`) {
		s.write("cases.jsonl", cases)
		s.expect("eval cases.jsonl --no-date -t tools.json --json --out out.jsonl", "", 0, regexp.QuoteMeta(
			`{"right":2,"cases":5,"accuracy":40,"categories":{"none":{"right":1,"cases":3},"plain":{"right":1,"cases":2}},"critical_failures":1,`+
				`"delivered":2,"wrong_among_delivered":1,"errors":1,"gates":{"negated":{"withheld":2,"false_withholds":1}}`), "case e: ")
	}
	lines := strings.Split(string(testenv.Must(os.ReadFile("out.jsonl"))), "\n")
	for i, want := range map[int]string{
		0: `^{"id":"a","function_calls":\[{"name":"set_lights",.*"confidence":.*"ms":.*"prompt_tokens":[1-9].*"answer_tokens":[1-9]`,
		2: `^{"id":"c","function_calls":\[\],.*"suppressed_calls"`,
		4: `^{"id":"e","function_calls":null,.*"error"`,
	} {
		if !regexp.MustCompile(want).MatchString(lines[i]) {
			t.Errorf("got %s, want %s", lines[i], want)
		}
	}
	s.write("typo.jsonl", `{"query":"timer for 5 minutes","calls":[{"name":"set_timer","arguments":{"minutes":"5"}}]}`)
	s.expect("eval typo.jsonl -t tools.json", "", 0, "0/1", "1 case answered wrongly may be mislabelled.*minutes")
	s.expect("eval cases.jsonl --no-date -t tools.json --show", "", 0, `(?s)^b: bedroom lights on\n  want .*\nplain +1/2 +50.0%\n.*\nall +2/5 .*\nnegated +2 +1\n`, "")
}

func TestBench(t *testing.T) {
	stdout, _ := newShell(t).expect("bench --json --threads 1", "", 0, `"prefill_tps":.*"decode_tps":.*"load_ms":.*"peak_rss_mb":.*"kernel":"\w`, "")
	var r benchResult
	if err := json.Unmarshal([]byte(stdout), &r); err != nil || r.PrefillTPS <= 0 || r.DecodeTPS <= 0 || r.Threads != 1 {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestServe(t *testing.T) {
	s := newShell(t)
	s.write("key.txt", "\uFEFFs3cret\r\n")
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	stdout, writer := io.Pipe()
	var stderr sharedBuffer
	exited := make(chan int, 1)
	go func() {
		defer writer.Close()
		exited <- run(ctx, s.args("serve --json --verbose --port 0 --no-date -t tools.json --api-key-file key.txt"), nil, writer, &stderr)
	}()
	var ready struct{ URL string }
	if err := json.NewDecoder(stdout).Decode(&ready); err != nil || !strings.HasPrefix(ready.URL, "http://127.0.0.1:") {
		t.Fatalf("got %v, %v: %s", ready, err, &stderr.text)
	}
	for key, want := range map[string]string{"s3cret": `"minutes":5`, "wrong": "invalid_api_key"} {
		request := testenv.Must(http.NewRequest(http.MethodPost, ready.URL+"/complete", strings.NewReader(`{"input":"timer for 5 minutes"}`)))
		request.Header.Set("Authorization", "Bearer "+key)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		if body := testenv.Must(io.ReadAll(response.Body)); !strings.Contains(string(body), want) {
			t.Errorf("got %s, want %s", body, want)
		}
		response.Body.Close()
	}
	interrupt()
	if code, log := <-exited, stderr.text.String(); code != 0 || !strings.Contains(log, "status=200") || strings.Contains(log, "s3cret") {
		t.Errorf("got status %d and the log %s", code, log)
	}
}

func TestInterruptEndsAWaitForInput(t *testing.T) {
	s := newShell(t)
	ctx, interrupt := context.WithCancel(t.Context())
	stdin, typing := io.Pipe()
	defer typing.Close()
	stdout, writer := io.Pipe()
	go func() {
		_, _ = io.WriteString(typing, "timer for 5 minutes\n")
		_, _ = bufio.NewReader(stdout).ReadString('\n') // answered before stdin ends
		interrupt()
	}()
	if got := run(ctx, s.args("chat --json -t tools.json"), stdin, writer, io.Discard); got != int(exitInterrupted) {
		t.Errorf("got status %d", got)
	}
}

func TestAFailedWriteIsAFailure(t *testing.T) {
	reader, writer := io.Pipe()
	reader.CloseWithError(errors.New("the disk is full"))
	var stderr strings.Builder
	if got := run(t.Context(), newShell(t).args("inspect"), nil, writer, &stderr); got != int(exitFailure) || !strings.Contains(stderr.String(), "the disk is full") {
		t.Errorf("got status %d and %q", got, stderr.String())
	}
}

func TestOthersTextCannotSteerTheTerminal(t *testing.T) {
	if got, want := printable("a\x1b[2J\rb\u009b\u202e\r\n\té"), `a\u001b[2J\u000db\u009b\u202e`+"\n\té"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
