package thimbletest_test

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/thimble/thimble"
	"github.com/thimble/thimble/thimbletest"
	"github.com/thimble/thimble/tools"
)

// recorder is a test whose outcome is itself under test.
type recorder struct {
	testing.TB
	outcome string
	log     strings.Builder
}

func (r *recorder) Log(args ...any) { fmt.Fprintln(&r.log, args...) }

func (r *recorder) Errorf(format string, args ...any) {
	r.outcome = "fail"
	r.Log(fmt.Sprintf(format, args...))
}

func (r *recorder) Fatalf(format string, args ...any) {
	r.Errorf(format, args...)
	runtime.Goexit()
}

func (r *recorder) Fatal(args ...any) { r.Fatalf("%s", fmt.Sprint(args...)) }

func (r *recorder) Skipf(format string, args ...any) {
	r.outcome = "skip"
	r.Log(fmt.Sprintf(format, args...))
	runtime.Goexit()
}

func expect(t *testing.T, outcome, logged string, test func(testing.TB)) {
	t.Helper()
	r, done := &recorder{TB: t, outcome: "pass"}, make(chan struct{})
	go func() {
		defer close(done)
		test(r)
	}()
	<-done
	if r.outcome != outcome || !strings.Contains(r.log.String(), logged) {
		t.Errorf("want %s with %q, got %s with:\n%s", outcome, logged, r.outcome, &r.log)
	}
}

func TestRun(t *testing.T) {
	type input struct {
		Temperature int    `json:"temperature" minimum:"10" maximum:"30"`
		Mode        string `json:"mode" enum:"heat,cool,auto" default:"auto"`
	}
	tool := tools.Must(tools.New("set_thermostat", "Set the thermostat.", func(context.Context, input) (string, error) {
		t.Error("the tool was run")
		return "", nil
	}))
	model, ask := thimbletest.Open(t, "smol"), thimbletest.Ask("set the thermostat to 21")
	for _, c := range []struct {
		outcome, logged string
		allowed         int
		cases           []thimbletest.Case
	}{
		{"pass", "home: 2 of 2 right", 0, []thimbletest.Case{
			ask.Want("set_thermostat", `{"mode":"auto","temperature":21}`), thimbletest.Ask("set the thermostat to 40").AsCritical(),
		}},
		{"fail", "home: 0 of 1 right, and 1 must be", 0, []thimbletest.Case{ask}},
		{"pass", `want set_thermostat {"temperature":22}`, 1, []thimbletest.Case{ask.Want("set_thermostat", `{"temperature":22}`)}},
		{"fail", `critical: "set the thermostat to 21"`, 1, []thimbletest.Case{ask.AsCritical()}},
		{"fail", "must be at most 30", 1, []thimbletest.Case{ask.Want("set_thermostat", `{"temperature":40}`)}},
		{"fail", `there is no tool "heat"`, 1, []thimbletest.Case{ask.Want("heat", `{}`)}},
		{"fail", "there are no cases", 0, nil},
	} {
		expect(t, c.outcome, c.logged, func(t testing.TB) {
			thimbletest.Run(t, model, thimbletest.Environment{Name: "home", Tools: []*tools.Tool{tool}, Cases: c.cases, AllowedMisses: c.allowed})
		})
	}
}

func TestOpenSkipsOfflineButNotInCI(t *testing.T) {
	if testing.Short() {
		t.Skip("under -short, Open always skips")
	}
	for ci, outcome := range map[string]string{"": "skip", "true": "fail"} {
		t.Setenv("CI", ci)
		expect(t, outcome, "smol", func(t testing.TB) {
			thimbletest.Open(t, "smol", thimble.WithOffline(), thimble.WithCacheDir(t.TempDir()))
		})
	}
}
