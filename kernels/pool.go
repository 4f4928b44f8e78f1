package kernels

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// spinTime is how long an idle helper looks for work before it sleeps.
	spinTime = 150 * time.Microsecond
	// A helper that keeps the leader waiting past stallTime has lost its core to another program.
	// The leader then works alone for restFactor times as long.
	stallTime   = 400 * time.Microsecond
	restFactor  = 60
	longestRest = 500 * time.Millisecond
)

// Pool shares a number of threads among forward passes. A lone pass gets them all as helpers;
// concurrent passes get one each, and queue beyond that. An idle pool uses no CPU.
type Pool struct {
	threads int
	passes  chan struct{}
	wake    chan struct{}
	lead    sync.Mutex // held by the pass that hands out work

	restUntil time.Time
	shares    []share // by worker

	_          [64]byte
	unfinished atomic.Int32
	_          [64]byte
	awake      atomic.Int32
}

// share is the tasks that a worker does unless it is late. The same worker then gets the same tokens and
// weights step after step, and finds them in its own cache.
type share struct {
	unclaimed atomic.Uint64 // the first task, and above it the end
	task      func(i, worker int)
	_         [112]byte
}

// claim takes the first task for the share's own worker, and the last for any other.
func (s *share) claim(own bool) (task int, ok bool) {
	for {
		both := s.unclaimed.Load()
		first, end := uint32(both), uint32(both>>32)
		switch {
		case first == end:
			return 0, false
		case own && s.unclaimed.CompareAndSwap(both, both+1):
			return int(first), true
		case !own && s.unclaimed.CompareAndSwap(both, both-1<<32):
			return int(end - 1), true
		}
	}
}

// NewPool returns a pool of threads, or of all cores if that is zero or more than there are.
func NewPool(threads int) *Pool {
	if cores := min(runtime.GOMAXPROCS(0), runtime.NumCPU()); threads <= 0 || threads > cores {
		threads = cores
	}
	p := &Pool{threads: threads, passes: make(chan struct{}, threads), wake: make(chan struct{}, threads), shares: make([]share, threads)}
	for worker := 1; worker < threads; worker++ {
		go p.help(worker)
	}
	return p
}

// Threads returns the size of the pool.
func (p *Pool) Threads() int { return p.threads }

// Close ends the helpers. No pass may be running, or begin later.
func (p *Pool) Close() { close(p.wake) }

// spare returns how many threads no pass is using.
func (p *Pool) spare() int32 { return int32(p.threads - len(p.passes)) }

func (p *Pool) help(worker int) {
	for range p.wake {
		idle := time.Now()
		for spins, worked := 1, false; ; spins++ {
			// Reading the others' shares would slow their workers, so it does that rarely.
			if both := p.shares[worker].unclaimed.Load(); uint32(both) != uint32(both>>32) || spins%1024 == 0 {
				worked = p.work(worker) > 0 || worked
			}
			if spins%1024 != 0 {
				continue
			}
			if worked {
				idle, worked = time.Now(), false
			} else if time.Since(idle) > spinTime {
				break
			}
		}
		p.awake.Add(-1)
	}
}

// work does a worker's share and then what is left of the others', and returns how many tasks it did.
func (p *Pool) work(worker int) (done int32) {
	for i := range p.shares {
		s := &p.shares[(worker+i)%len(p.shares)]
		for task, ok := s.claim(i == 0); ok; task, ok = s.claim(i == 0) {
			s.task(task, worker)
			done++
		}
	}
	if done > 0 {
		p.unfinished.Add(-done)
	}
	return done
}

// cut returns where the i-th of some nearly equal parts of n starts.
func cut(n, parts, i int) int { return i*(n/parts) + min(i, n%parts) }

func (p *Pool) share(tasks int, task func(i, worker int), start time.Time) {
	p.unfinished.Store(int32(tasks))
	for i := p.threads - 1; i >= 0; i-- {
		p.shares[i].task = task
		p.shares[i].unclaimed.Store(uint64(cut(tasks, p.threads, i)) | uint64(cut(tasks, p.threads, i+1))<<32)
	}
	for p.awake.Load() < p.spare() {
		p.awake.Add(1)
		p.wake <- struct{}{}
	}
	done := p.work(0)
	var waitingSince time.Time
	for spins := 1; p.unfinished.Load() > 0; spins++ {
		if spins%4096 != 0 {
			continue
		}
		if waitingSince.IsZero() {
			waitingSince = time.Now()
		} else if time.Since(waitingSince) > stallTime {
			runtime.Gosched()
		}
	}
	if waitingSince.IsZero() {
		return
	}
	usualTask := waitingSince.Sub(start) / time.Duration(max(done, 1))
	if waited := time.Since(waitingSince); waited > stallTime+2*usualTask {
		p.restUntil = time.Now().Add(min(restFactor*waited, longestRest))
	}
}

// Team is one session's use of a pool.
type Team struct {
	pool  *Pool
	leads bool

	tokens              int
	tokenTask, tileTask func(i, worker int)
}

// NewTeam returns a team, which is not safe for concurrent use.
func (p *Pool) NewTeam() *Team {
	t := &Team{pool: p}
	t.tileTask = t.tile
	return t
}

// Begin waits for a thread to run a pass on. After it succeeds, call End.
func (t *Team) Begin(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case t.pool.passes <- struct{}{}:
		t.leads = t.pool.threads > 1 && t.pool.lead.TryLock()
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// End gives the thread back.
func (t *Team) End() {
	if t.leads {
		t.leads = false
		t.pool.lead.Unlock()
	}
	<-t.pool.passes
}

// Run calls task for each i below tasks, and returns when all are done. Tasks that run at once have
// different workers, each below the pool's Threads.
func (t *Team) Run(tasks int, task func(i, worker int)) {
	if t.leads && tasks > 1 && t.pool.spare() > 0 {
		if now := time.Now(); now.After(t.pool.restUntil) {
			t.pool.share(tasks, task, now)
			return
		}
	}
	for i := range tasks {
		task(i, 0)
	}
}

// Tokens calls task for each token of a batch. A thread takes a tile of them at a time.
func (t *Team) Tokens(tokens int, task func(token, worker int)) {
	t.tokens, t.tokenTask = tokens, task
	t.Run((tokens+tileTokens-1)/tileTokens, t.tileTask)
}

func (t *Team) tile(i, worker int) {
	for token := i * tileTokens; token < min((i+1)*tileTokens, t.tokens); token++ {
		t.tokenTask(token, worker)
	}
}
