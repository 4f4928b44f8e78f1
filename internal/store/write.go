package store

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// A file is written in a draft folder beside its target, whose lock tells a live writer from a killed one.
const (
	draftPrefix = ".thimble-draft-"
	draftFile   = "data"
	draftExpiry = 24 * time.Hour // for drafts whose lock cannot tell
)

// WriteAtomic replaces the file at path with what write produces, or leaves it as it was. The writer is buffered.
// It creates missing folders, follows a link, and clears the drafts that killed processes left in the same folder.
func WriteAtomic(path string, write func(io.Writer) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	old, err := regularFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	clearDrafts(dir)
	draft, err := os.MkdirTemp(dir, draftPrefix)
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	defer os.RemoveAll(draft)
	name := filepath.Join(draft, draftFile)
	unlock, err := Lock(context.Background(), name)
	if err != nil {
		return err
	}
	defer unlock()

	file, err := os.Create(name)
	if err != nil {
		return err
	}
	defer file.Close()
	if old != nil {
		_ = file.Chmod(old.Mode().Perm()) // some file systems have no modes
	}
	buffered := bufio.NewWriterSize(file, 64<<10)
	if err := write(buffered); err != nil {
		return err
	}
	if err := buffered.Flush(); err != nil {
		return err
	}
	return Commit(file, path)
}

// Commit flushes a finished file to disk, closes it and renames it to path.
func Commit(file *os.File, path string) error {
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return err
	}
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_ = dir.Sync() // not every system can sync a folder
		_ = dir.Close()
	}
	return nil
}

func clearDrafts(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() && strings.HasPrefix(entry.Name(), draftPrefix) {
			if draft := filepath.Join(dir, entry.Name()); abandoned(draft) {
				_ = os.RemoveAll(draft) // the next write tries again
			}
		}
	}
}

func abandoned(draft string) bool {
	// A writer creates its file only once it holds the lock.
	name := filepath.Join(draft, draftFile)
	if _, err := os.Stat(name); err == nil {
		lock := flock.New(name+".lock", flock.SetFlag(os.O_RDONLY))
		defer lock.Close()
		if free, err := lock.TryLock(); err == nil {
			return free
		}
	}
	info, err := os.Stat(draft)
	return err == nil && time.Since(info.ModTime()) > draftExpiry
}

// Overwrites returns the first of inputs that is the same file as out, or "" if writing out loses none of them.
func Overwrites(out string, inputs ...string) string {
	target, err := os.Stat(out)
	if err != nil {
		return ""
	}
	for _, input := range inputs {
		if source, err := os.Stat(input); err == nil && os.SameFile(source, target) {
			return input
		}
	}
	return ""
}
