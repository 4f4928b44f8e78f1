// Package store maps files, writes them atomically and locks them across processes.
package store

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
)

// CacheDir returns override, else $THIMBLE_CACHE, else a folder in the user's cache. It creates nothing.
func CacheDir(override string) (string, error) {
	if dir := cmp.Or(override, os.Getenv("THIMBLE_CACHE")); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no cache folder (%w): set THIMBLE_CACHE to one", err)
	}
	return filepath.Join(dir, "thimble"), nil
}
