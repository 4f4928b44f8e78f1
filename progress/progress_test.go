package progress

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestShortWorkIsSilent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		report := Bar(&out)
		for range 3 { // the same task again starts a new clock
			report("packing", 0, 2)
			time.Sleep(900 * time.Millisecond)
			report("packing", 2, 2)
		}
		if out.Len() > 0 {
			t.Errorf("printed %q", out.String())
		}
	})
}

func TestLogGetsFewLines(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		report := Bar(&out)
		for done := range int64(101) {
			report("downloading", 100+done, 200) // resumed halfway
			time.Sleep(100 * time.Millisecond)
		}
		want := "downloading: 55%, 9s left\ndownloading: 80%, 4s left\ndownloading: 100%, in 10s\n"
		if out.String() != want {
			t.Errorf("got %q, want %q", out.String(), want)
		}
	})
}

func TestTerminalLineIsRedrawnAndNeverWraps(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		b := &bar{out: &out, columns: 40, tasks: map[string]*timing{}}
		for done := range int64(3) {
			b.update("reading the tools", done, 2)
			time.Sleep(time.Second)
		}
		want := "\r[##########----------]  50% reading the\r[####################] 100% reading the\n"
		if out.String() != want {
			t.Errorf("got %q, want %q", out.String(), want)
		}
	})
}
