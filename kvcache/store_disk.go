package kvcache

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sort"
	"strings"
	"time"

	"github.com/thimble/thimble/internal/store"
)

const (
	diskFolder = "index"
	diskSuffix = ".thimble-index"
	// lockPatience bounds the wait for a process that is stuck while it holds the lock.
	lockPatience = 2 * time.Second
)

// disk is the store's folder of the cache: a file for each sink, and one for each model's embeddings.
// A file's modification time is its last use. Without a folder, it keeps nothing.
type disk struct {
	dir   string
	limit int64
}

func newDisk(cacheDir string, limit int64) *disk {
	if cacheDir == "" || limit < 0 {
		return &disk{}
	}
	return &disk{filepath.Join(cacheDir, diskFolder), limit}
}

func (d *disk) path(k key) string {
	if d.dir == "" {
		return ""
	}
	return filepath.Join(d.dir, string(k[:1])+hex.EncodeToString(k[1:])+diskSuffix)
}

// write replaces a file of the cache, and then brings the folder back under its bound.
func (d *disk) write(path string, fill func(*indexWriter) error) error {
	if d.dir == "" {
		return nil
	}
	if err := os.MkdirAll(d.dir, 0o700); err != nil { // a sink can hold system text
		return err
	}
	err := replaceIndex(path, func(w *indexWriter) error {
		if err := fill(w); err != nil {
			return err
		}
		return d.fits(w.size())
	})
	if err != nil {
		return err
	}
	touch(path)
	return d.trim()
}

func (d *disk) fits(size int64) error {
	if size > d.limit {
		return fmt.Errorf("%d bytes do not fit in the cache, whose bound is %d", size, d.limit)
	}
	return nil
}

func replaceIndex(path string, fill func(*indexWriter) error) error {
	return store.WriteAtomic(path, func(out io.Writer) error { return writeIndex(out, fill) })
}

// lock keeps other writers from losing this one's additions to a file. Writes are safe without it,
// so a lock that cannot be had is no error.
func (d *disk) lock() (unlock func()) {
	ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
	defer cancel()
	if os.MkdirAll(d.dir, 0o700) == nil {
		if unlock, err := store.Lock(ctx, filepath.Join(d.dir, "writers")); err == nil {
			return unlock
		}
	}
	return func() {}
}

// trim removes the least recently used files, among them what killed writers left, until the rest fit.
func (d *disk) trim() error {
	entries, err := os.ReadDir(d.dir)
	if err != nil {
		return err
	}
	var files []fs.FileInfo
	var total int64
	for _, entry := range entries {
		if !strings.Contains(entry.Name(), diskSuffix) {
			continue
		}
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			files = append(files, info)
			total += info.Size()
		}
	}
	if total <= d.limit {
		return nil
	}
	sort.Slice(files, func(i, j int) bool { return files[i].ModTime().Before(files[j].ModTime()) })
	for _, file := range files {
		err = os.Remove(filepath.Join(d.dir, file.Name()))
		if err == nil || errors.Is(err, fs.ErrNotExist) {
			if total -= file.Size(); total <= d.limit {
				return nil
			}
		}
	}
	return d.fits(total)
}

// touch marks a file as used. It fails on a read-only disk, where nothing is evicted either.
func touch(path string) {
	_ = os.Chtimes(path, time.Time{}, time.Now())
}
