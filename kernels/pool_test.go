package kernels

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"
)

func TestPoolRunsEachTaskOnce(t *testing.T) {
	pool := NewPool(0)
	defer pool.Close()
	var sessions sync.WaitGroup
	for range 3 {
		sessions.Go(func() {
			team, byWorker := pool.NewTeam(), make([]int, pool.Threads())
			for tasks := range 200 {
				if err := team.Begin(t.Context()); err != nil {
					t.Error(err)
					return
				}
				runs := make([]int, tasks)
				team.Run(tasks, func(i, worker int) { runs[i]++; byWorker[worker]++ })
				team.End()
				for i, n := range runs {
					if n != 1 {
						t.Errorf("task %d of %d ran %d times", i, tasks, n)
					}
				}
			}
		})
	}
	sessions.Wait()
	for deadline := time.Now().Add(time.Minute); pool.awake.Load() > 0; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the helpers of an idle pool never slept")
		}
	}
}

func TestQueuedPassCanBeCancelled(t *testing.T) {
	pool := NewPool(1)
	if err := pool.NewTeam().Begin(t.Context()); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if err := pool.NewTeam().Begin(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("got %v", err)
	}
}
