// Package testenv finds what some tests need beyond the module: the real model, and the shared files.
package testenv

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/thimble/thimble/assets"
)

// Smol returns the name of the real model, downloading it if need be. Offline it skips the test, except in CI.
func Smol(t testing.TB) string {
	t.Helper()
	if testing.Short() {
		t.Skip("needs the real model, which -short leaves out")
	}
	_, err := assets.Source{}.Fetch(t.Context(), "smol")
	if errors.Is(err, assets.ErrUnavailable) && os.Getenv("CI") == "" {
		t.Skipf("needs the real model: %v", err)
	}
	if err != nil {
		t.Fatal(err)
	}
	return "smol"
}

// root returns the module's folder, which holds the one that a test runs in.
func root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	for err == nil && !exists(filepath.Join(dir, "go.mod")) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Shared returns the path of a file in the folder "shared" beside the module, or skips the test.
func Shared(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(root(t), "..", "shared", name)
	if !exists(path) {
		t.Skipf("needs ../shared/%s", name)
	}
	return path
}

// Fixture returns the path of a Needle reference file. It skips the test if that is a large one, and absent.
func Fixture(t testing.TB, name string) string {
	t.Helper()
	if path := filepath.Join(root(t), "testdata", "needle", name); exists(path) {
		return path
	}
	return Shared(t, filepath.Join("reference", name))
}
