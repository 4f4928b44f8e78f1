package store

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func put(path, content string) error {
	return WriteAtomic(path, func(w io.Writer) error {
		_, err := io.WriteString(w, content)
		return err
	})
}

func expect(t *testing.T, path, content string, drafts int) {
	t.Helper()
	mapping, err := Map(path)
	check(t, err)
	if string(mapping.Bytes()) != content {
		t.Errorf("%s holds %.20q, want %.20q", path, mapping.Bytes(), content)
	}
	check(t, errors.Join(mapping.Close(), mapping.Close()))
	if found, _ := filepath.Glob(filepath.Join(filepath.Dir(path), draftPrefix+"*")); len(found) != drafts {
		t.Errorf("drafts %v, want %d", found, drafts)
	}
}

func TestWriteAndMap(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "folder", "file")
	for _, content := range []string{"first", "", strings.Repeat("long", 100_000)} {
		check(t, put(path, content))
		expect(t, path, content, 0)
	}
}

func TestFailedWriteKeepsTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	check(t, put(path, "old"))
	failure := errors.New("failure")
	if err := WriteAtomic(path, func(w io.Writer) error { _, _ = w.Write(make([]byte, 1<<20)); return failure }); !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
	expect(t, path, "old", 0)
}

func TestOnlyRegularFiles(t *testing.T) {
	dir := t.TempDir()
	_, mapErr := Map(dir)
	for _, err := range []error{mapErr, put(dir, "x")} {
		if err == nil || !strings.Contains(err.Error(), "not a regular file") {
			t.Errorf("got %v", err)
		}
	}
	if _, err := Map(filepath.Join(dir, "absent")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestReplacingKeepsLinkModeAndMappings(t *testing.T) {
	if runtime.GOOS == "windows" || runtime.GOOS == "wasip1" {
		t.Skip("needs Unix links and modes")
	}
	dir := t.TempDir()
	path, link := filepath.Join(dir, "file"), filepath.Join(dir, "link")
	check(t, errors.Join(os.WriteFile(path, []byte("old"), 0o600), os.Symlink(path, link)))
	mapping, err := Map(path)
	check(t, err)
	defer mapping.Close()
	check(t, put(link, "new"))
	expect(t, path, "new", 0)
	if info, _ := os.Stat(path); info.Mode().Perm() != 0o600 || string(mapping.Bytes()) != "old" {
		t.Errorf("mode %v, and the mapping holds %q", info.Mode(), mapping.Bytes())
	}
}

func TestConcurrentWritersSpareEachOther(t *testing.T) {
	dir := t.TempDir()
	var writers sync.WaitGroup
	for i := range 8 {
		writers.Go(func() {
			for range 10 {
				if err := put(filepath.Join(dir, fmt.Sprint(i)), "content"); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	expect(t, filepath.Join(dir, "7"), "content", 0)
}

// TestMain doubles as a process that takes a lock, starts a write, and waits to be killed.
func TestMain(m *testing.M) {
	path := os.Getenv("STORE_TEST_WRITE")
	if path == "" {
		os.Exit(m.Run())
	}
	unlock, _ := Lock(context.Background(), path)
	defer unlock()
	_ = WriteAtomic(path, func(w io.Writer) error {
		_, _ = w.Write(make([]byte, 1<<20))
		fmt.Println("writing")
		_, _ = io.ReadAll(os.Stdin)
		return io.EOF
	})
}

func TestKilledWriter(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	check(t, put(path, "old"))
	child := exec.CommandContext(t.Context(), os.Args[0])
	child.Env = append(os.Environ(), "STORE_TEST_WRITE="+path)
	_, inErr := child.StdinPipe()
	out, outErr := child.StdoutPipe()
	if err := errors.Join(inErr, outErr, child.Start()); err != nil {
		t.Skip("cannot start a process:", err)
	}
	_, err := bufio.NewReader(out).ReadString('\n')
	check(t, err)

	check(t, put(path+"2", "other"))
	expect(t, path, "old", 1) // a live writer's draft stays
	brief, cancel := context.WithTimeout(t.Context(), 3*lockPoll)
	defer cancel()
	if _, err := Lock(brief, path); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("locking beside the holder: %v", err)
	}

	check(t, child.Process.Kill())
	_ = child.Wait()
	expect(t, path, "old", 1)
	unlock, err := Lock(t.Context(), path)
	check(t, err)
	defer unlock()
	check(t, put(path, "new"))
	expect(t, path, "new", 0)
}

func TestDraftWithoutALockExpires(t *testing.T) {
	dir := t.TempDir()
	path, draft := filepath.Join(dir, "file"), filepath.Join(dir, draftPrefix+"1")
	check(t, errors.Join(os.Mkdir(draft, 0o700), put(path, "a")))
	expect(t, path, "a", 1)
	past := time.Now().Add(-2 * draftExpiry)
	check(t, errors.Join(os.Chtimes(draft, past, past), put(path, "b")))
	expect(t, path, "b", 0)
}

func TestCacheDir(t *testing.T) {
	override, variable := t.TempDir(), t.TempDir()
	t.Setenv("THIMBLE_CACHE", variable)
	for given, want := range map[string]string{override: override, "": variable} {
		if got, err := CacheDir(given); got != want || err != nil {
			t.Errorf("CacheDir(%q) = %q, %v", given, got, err)
		}
	}
}
