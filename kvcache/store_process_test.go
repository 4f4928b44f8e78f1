//go:build !wasm

package kvcache

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// The environment of a test binary that runs one test as another process.
const (
	childPath = "THIMBLE_TEST_STORE_PATH"
	childName = "THIMBLE_TEST_STORE_NAME"
)

func child(t *testing.T, path, name string) *exec.Cmd {
	command := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	command.Env = append(os.Environ(), childPath+"="+path, childName+"="+name)
	return command
}

func start(t *testing.T, command *exec.Cmd) {
	if err := command.Start(); err != nil {
		t.Skipf("cannot start this binary again, as under an emulator: %v", err)
	}
}

func TestKilledWriterLeavesTheOldIndex(t *testing.T) {
	texts := numbered("new", 100)
	if path := os.Getenv(childPath); path != "" {
		pin := func(_ context.Context, text string) (*Block, error) {
			if text == slices.Max(texts) { // the last: most of the file is written
				fmt.Println("stalled")
				_, _ = io.Copy(io.Discard, os.Stdin)
			}
			return sinkFor(text), nil
		}
		t.Fatal(NewStore(StoreOptions{File: path}).Precompute(t.Context(), Catalogue{ModelID: "model", Sinks: texts, Pin: pin}))
	}
	dir := t.TempDir()
	o := StoreOptions{File: filepath.Join(dir, "tools.index")}
	mustPrecompute(t, NewStore(o), "old")
	before := contents(t, o.File)

	writer := child(t, o.File, "")
	_, inErr := writer.StdinPipe()
	output, outErr := writer.StdoutPipe()
	if inErr != nil || outErr != nil {
		t.Fatal(inErr, outErr)
	}
	start(t, writer)
	if line, err := bufio.NewReader(output).ReadString('\n'); line != "stalled\n" {
		t.Fatalf("the writer said %q, %v", line, err)
	}
	computes(t, "during the write", pinned(t, NewStore(o), "old"), 0)
	if err := writer.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	if writer.Wait() == nil || !bytes.Equal(contents(t, o.File), before) {
		t.Fatal("the writer finished, or changed the index")
	}

	mustPrecompute(t, NewStore(o), texts...)
	computes(t, "after the next write", pinned(t, NewStore(o), texts...), 0)
	if left, _ := os.ReadDir(dir); len(left) != 1 {
		t.Errorf("the killed writer's draft is still there: %v", left)
	}
}

func TestProcessesShareTheCache(t *testing.T) {
	work := func(dir, name string) (computed int) {
		s := NewStore(StoreOptions{Dir: dir, MaxMemory: -1, Warn: func(err error) { t.Error(err) }})
		for i, own := range numbered(name, 3) {
			shared := fmt.Sprint("shared", i)
			computed += embedded(t, s, own, shared) + pinned(t, s, own, shared)
		}
		return computed
	}
	if dir := os.Getenv(childPath); dir != "" {
		work(dir, os.Getenv(childName))
		return
	}
	dir, names := t.TempDir(), []string{"a", "b", "c"}
	var children []*exec.Cmd
	for _, name := range names {
		command := child(t, dir, name)
		command.Stdout = new(bytes.Buffer)
		start(t, command)
		children = append(children, command)
	}
	for _, command := range children {
		if err := command.Wait(); err != nil {
			t.Errorf("%v: %s", err, command.Stdout)
		}
	}
	for _, name := range names {
		computes(t, "what process "+name+" stored", work(dir, name), 0)
	}
}
