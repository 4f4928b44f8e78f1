package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/thimble/thimble/internal/testenv"
	"github.com/thimble/thimble/model/cact"
)

func TestCommand(t *testing.T) {
	input, out := testenv.Fixture(t, "needle3-mixed.cact"), filepath.Join(t.TempDir(), "out.cact")
	for _, c := range []struct {
		args []string
		code int
		want string
	}{
		{[]string{"--help"}, 0, "--random needle3"},
		{nil, 2, "either a checkpoint or --random"},
		{[]string{input}, 2, "--out"},
		{[]string{"--random", "smol", "-o", out}, 2, "needle2 or needle3"},
		{[]string{input, "--depth", "3", "-o", out}, 0, "Needle 3, 3 layers"},
		{[]string{out, "--depth", "2", "-o", out}, 2, "would overwrite"},
		{[]string{input, "--depth", "9", "-o", out}, 1, "outside 2 to 4"},
		{[]string{"--random", "needle2", "--depth", "2", "-o", out}, 1, "only Needle 3"},
	} {
		var stdout, stderr bytes.Buffer
		code, said := run(c.args, &stdout, &stderr), &stdout
		if code != 0 {
			said = &stderr
		}
		if code != c.code || !strings.Contains(said.String(), c.want) {
			t.Errorf("%q: exit %d and %q, want %d and %q", c.args, code, said, c.code, c.want)
		}
	}
	data, _ := os.ReadFile(out)
	if model, err := cact.Parse(data); err != nil || model.Config.Layers != 3 {
		t.Errorf("the one good run's file did not survive the rest: %v", err)
	}
}
