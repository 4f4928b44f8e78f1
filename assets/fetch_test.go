package assets

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

const half = 300_000

func weights() []byte {
	content := make([]byte, 2*half)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	return content
}

func hashOf(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

func toy() *release {
	return &release{name: "toy", repository: "owner/toy", revision: "0123456789", files: []file{{"weights.bin", 2 * half, hashOf(weights())}}}
}

var quick = patience{stall: time.Minute, pause: time.Millisecond}

// hub is a mirror that answers each request with its next handler, and with the last from then on.
type hub struct {
	Source
	*testing.T
	url, path string
	mu        sync.Mutex
	ranges    []string // of each request
}

func newHub(t *testing.T, handlers ...http.HandlerFunc) *hub {
	h := &hub{Source: Source{CacheDir: t.TempDir()}, T: t}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/owner/toy/resolve/0123456789/weights.bin" {
			t.Errorf("a request for %s", r.URL)
		}
		h.mu.Lock()
		handler := handlers[min(len(h.ranges), len(handlers)-1)]
		h.ranges = append(h.ranges, r.Header.Get("Range"))
		h.mu.Unlock()
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	t.Setenv("HF_ENDPOINT", server.URL+"/")
	h.url, h.path = server.URL, filepath.Join(h.CacheDir, "downloads", "toy-01234567", "weights.bin")
	return h
}

func serve(w http.ResponseWriter, r *http.Request) {
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(weights()))
}

func whole(content []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(content) }
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

func cut(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Length", fmt.Sprint(2*half))
	_, _ = w.Write(weights()[:half])
	_ = http.NewResponseController(w).Flush()
}

func hang(w http.ResponseWriter, r *http.Request) {
	cut(w, r)
	<-r.Context().Done()
}

func (h *hub) put(path string, content []byte) {
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o644)); err != nil {
		h.Fatal(err)
	}
}

// succeeds fetches, and checks the file and all requests so far.
func (h *hub) succeeds(ranges ...string) {
	h.Helper()
	paths, err := h.fetch(h.Context(), toy(), quick)
	if content, _ := os.ReadFile(paths["weights.bin"]); err != nil || !bytes.Equal(content, weights()) {
		h.Errorf("%d bytes, %v", len(content), err)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if _, err := os.Stat(h.path + ".part"); err == nil || !slices.Equal(h.ranges, ranges) {
		h.Errorf("requests for %q, want %q; the part: %v", h.ranges, ranges, err)
	}
}

// fails fetches, and checks that the error gives the causes and says what to put where.
func (h *hub) fails(p patience, causes ...string) error {
	h.Helper()
	_, err := h.fetch(h.Context(), toy(), p)
	for _, want := range append(causes, h.path, "/owner/toy/resolve/0123456789/weights.bin") {
		if !errors.Is(err, ErrUnavailable) || !strings.Contains(err.Error(), want) {
			h.Fatalf("got %v, want %q", err, want)
		}
	}
	return err
}

const secondHalf = "bytes=300000-"

func TestDownloadHappensOnce(t *testing.T) {
	h := newHub(t, serve)
	var last int64
	h.Progress = func(task string, done, total int64) {
		if task != "downloading weights.bin" || done < last || total != 2*half {
			t.Errorf("%s: %d of %d after %d", task, done, total, last)
		}
		last = done
	}
	h.succeeds("")
	h.succeeds("")
	h.Offline = true
	h.succeeds("")
	if last != 2*half {
		t.Errorf("progress ended at %d", last)
	}
}

func TestDownloadRecovers(t *testing.T) {
	for name, c := range map[string]struct {
		part     []byte
		handlers []http.HandlerFunc
		ranges   []string
	}{
		"dropped connection": {nil, []http.HandlerFunc{cut, serve}, []string{"", secondHalf}},
		"no range support":   {nil, []http.HandlerFunc{cut, whole(weights())}, []string{"", secondHalf}},
		"range refused":      {nil, []http.HandlerFunc{cut, status(416), serve}, []string{"", secondHalf, ""}},
		"busy server":        {nil, []http.HandlerFunc{status(503), status(429), serve}, []string{"", "", ""}},
		"complete part":      {weights(), []http.HandlerFunc{serve}, nil},
		"damaged part":       {make([]byte, half), []http.HandlerFunc{serve}, []string{secondHalf, ""}},
		"overlong part":      {make([]byte, 3*half), []http.HandlerFunc{serve}, []string{""}},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHub(t, c.handlers...)
			h.put(h.path+".part", c.part)
			h.succeeds(c.ranges...)
		})
	}
}

func TestDownloadFails(t *testing.T) {
	for cause, c := range map[string]struct {
		handler  http.HandlerFunc
		requests int
	}{
		"403 Forbidden":         {status(403), 1},
		"500 Internal":          {status(500), maxSetbacks},
		"its SHA-256 is":        {whole(make([]byte, 3*half)), 1},
		"ended after 6 of 6000": {whole([]byte("<html>")), 1 + maxSetbacks},
	} {
		t.Run(cause, func(t *testing.T) {
			h := newHub(t, c.handler)
			_ = h.fails(quick, cause)
			if _, err := os.Stat(h.path); err == nil || len(h.ranges) != c.requests {
				t.Errorf("%d requests, want %d; the file: %v", len(h.ranges), c.requests, err)
			}
		})
	}
}

func TestStalledDownloadGivesUp(t *testing.T) {
	for _, handler := range []http.HandlerFunc{hang, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }} {
		_ = newHub(t, handler).fails(patience{stall: 30 * time.Millisecond}, errStalled.Error())
	}
}

func TestCancelledDownloadResumes(t *testing.T) {
	h := newHub(t, hang, serve)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	h.Progress = func(_ string, done, _ int64) {
		if done == half {
			cancel()
		}
	}
	if _, err := h.fetch(ctx, toy(), quick); !errors.Is(err, context.Canceled) || errors.Is(err, ErrUnavailable) {
		t.Errorf("got %v", err)
	}
	h.succeeds("", secondHalf)
}

func TestFilePutThereByHand(t *testing.T) {
	h := newHub(t, serve)
	h.Offline = true
	_ = h.fails(quick, "offline")
	h.put(h.path, weights()[:half])
	_ = h.fails(quick, "it has 300000 bytes, not 600000")
	h.put(h.path, weights())
	h.succeeds()

	h.put(h.path, make([]byte, 2*half)) // changed since it was verified
	if err := os.Chtimes(h.path, time.Time{}, time.Now().Add(time.Hour)); err != nil {
		t.Fatal(err)
	}
	_ = h.fails(quick, "its SHA-256 is")
	h.Offline = false
	h.succeeds("")
	if kept, err := os.ReadFile(h.path + ".rejected"); !bytes.Equal(kept, make([]byte, 2*half)) {
		t.Errorf("the wrong file was not set aside: %v", err)
	}
}

func TestEndpoint(t *testing.T) {
	h := newHub(t, status(401))
	t.Setenv("HF_ENDPOINT", strings.Replace(h.url, "//", "//name:secret@", 1))
	if err := h.fails(quick, "401"); strings.Contains(err.Error(), "secret") {
		t.Errorf("the error shows the password: %v", err)
	}
	t.Setenv("HF_ENDPOINT", "no scheme")
	_ = h.fails(quick, "HF_ENDPOINT")
}

// TestMain doubles as a process that fetches the toy model.
func TestMain(m *testing.M) {
	cache := os.Getenv("ASSETS_TEST_FETCH")
	if cache == "" {
		os.Exit(m.Run())
	}
	if _, err := (Source{CacheDir: cache}).fetch(context.Background(), toy(), quick); err != nil {
		panic(err)
	}
}

func (h *hub) startProcess() *exec.Cmd {
	child := exec.CommandContext(h.Context(), os.Args[0])
	child.Env, child.Stderr = append(os.Environ(), "ASSETS_TEST_FETCH="+h.CacheDir), os.Stderr
	if err := child.Start(); err != nil {
		h.Skip("cannot start a process:", err)
	}
	return child
}

func TestKilledDownloadResumes(t *testing.T) {
	h := newHub(t, hang, serve)
	child := h.startProcess()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if info, err := os.Stat(h.path + ".part"); err == nil && info.Size() == half {
			break
		}
	}
	if err := child.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = child.Wait()
	if _, err := os.Stat(h.path); err == nil {
		t.Error("half a file is in place")
	}
	h.succeeds("", secondHalf)
}

func TestProcessesShareOneDownload(t *testing.T) {
	h := newHub(t, func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(100 * time.Millisecond) // for the others to reach the lock
		serve(w, r)
	})
	children := []*exec.Cmd{h.startProcess(), h.startProcess()}
	h.succeeds("")
	for _, child := range children {
		if err := child.Wait(); err != nil {
			t.Error(err)
		}
	}
	h.succeeds("")
}

func TestEmbeddedHashes(t *testing.T) {
	if got := hashOf(Adapter()); got != adapterHash {
		t.Errorf("set adapterHash to %s", got)
	}
	if got := hashOf(Calibration()); got != calibrationHash {
		t.Errorf("set calibrationHash to %s", got)
	}
}

func TestCatalogue(t *testing.T) {
	seen := map[string]bool{"": true}
	for _, name := range Names() {
		if !Known(name) || seen[Fingerprint(name)] {
			t.Errorf("%s has the fingerprint %q", name, Fingerprint(name))
		}
		seen[Fingerprint(name)] = true
	}
	_, err := Source{Offline: true}.Fetch(t.Context(), "needle4")
	if Known("needle4") || Fingerprint("needle4") != "" || err == nil || !strings.Contains(err.Error(), "smol, needle2, needle3") {
		t.Errorf("an unknown name: %v", err)
	}
	_, err = Source{CacheDir: t.TempDir(), Offline: true}.Fetch(t.Context(), "smol")
	if err == nil || strings.Count(err.Error(), "put it at") != 3 {
		t.Errorf("want advice on three files: %v", err)
	}
}
