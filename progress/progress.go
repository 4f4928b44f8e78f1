// Package progress shows downloads, packing and indexing to a person who is waiting for them.
package progress

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"
)

const (
	patience = time.Second // shorter tasks are not shown
	redraw   = 100 * time.Millisecond
	reprint  = 5 * time.Second
	cells    = 20
)

// Bar returns a function that shows on w how far a task has come, once the task has taken a second.
// A terminal gets a bar that is redrawn; anything else gets a line every few seconds.
// A task ends when done reaches total. The function is safe for concurrent use.
func Bar(w io.Writer) func(task string, done, total int64) {
	b := &bar{out: w, tasks: map[string]*timing{}}
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		b.columns = 80
		if columns, _, err := term.GetSize(int(file.Fd())); err == nil && columns > 0 {
			b.columns = columns
		}
	}
	return b.update
}

type bar struct {
	out     io.Writer
	columns int // 0 unless out is a terminal

	mu    sync.Mutex
	tasks map[string]*timing
}

type timing struct {
	started, shown time.Time
	first, last    int64 // a resumed download does not start at 0
}

func (b *bar) update(task string, done, total int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	t := b.tasks[task]
	if t == nil || done < t.last {
		t = &timing{started: now, first: done}
		b.tasks[task] = t
	}
	t.last = done
	finished := total >= 0 && done >= total && (total > 0 || done == 0)
	if finished {
		delete(b.tasks, task)
	}
	interval := reprint
	if b.columns > 0 {
		interval = redraw
	}
	elapsed := now.Sub(t.started)
	if elapsed < patience || !finished && now.Sub(t.shown) < interval {
		return
	}
	t.shown = now

	share, note := 0.0, elapsed.Round(time.Second).String()
	switch {
	case finished:
		share, note = 1, "in "+note
	case total > 0 && done > t.first:
		share = float64(done) / float64(total)
		left := time.Duration(float64(elapsed) * float64(total-done) / float64(done-t.first))
		note = left.Round(time.Second).String() + " left"
	case total > 0:
		share = float64(done) / float64(total)
	}
	b.draw(task, min(max(share, 0), 1), note, finished)
}

func (b *bar) draw(task string, share float64, note string, finished bool) {
	percent := int(100 * share)
	if b.columns == 0 {
		fmt.Fprintf(b.out, "%s: %d%%, %s\n", task, percent, note)
		return
	}
	filled := int(cells * share)
	line := fmt.Sprintf("[%s%s] %3d%% %s, %s", strings.Repeat("#", filled), strings.Repeat("-", cells-filled), percent, task, note)
	// A line that wraps cannot be redrawn.
	fmt.Fprintf(b.out, "\r%-*.*s", b.columns-1, b.columns-1, line)
	if finished {
		fmt.Fprintln(b.out)
	}
}
