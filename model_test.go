package thimble

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/thimble/thimble/internal/scripted"
	"github.com/thimble/thimble/internal/testenv"
	"github.com/thimble/thimble/model"
)

// echo sets the thermostat to the number that ends the request.
func echo(family model.Family) *scripted.Model {
	return scripted.New(family, func(prompt string) string {
		call := strings.Replace(heat19, "19", prompt[strings.LastIndex(prompt, " ")+1:][:2], 1)
		if family == model.Smol {
			return list(call)
		}
		return thinking(call)
	})
}

func TestSixtyFourGoroutinesAnswerAsOne(t *testing.T) {
	for _, family := range []model.Family{model.Smol, model.Needle2} {
		ask := func(agent *Agent, i int) string {
			reply := testenv.Must(agent.Complete(t.Context(), fmt.Sprint("set the thermostat to ", 10+i%16)))
			return fmt.Sprint(callsOf(reply), reply.Confidence, reply.Offered)
		}
		alone := testenv.Must(NewAgent(adopt(t, echo(family)), new(house).catalogue()))
		weights := echo(family)
		shared := testenv.Must(NewAgent(adopt(t, weights, WithSessions(3)), new(house).catalogue()))
		got := make([]string, 64)
		var group sync.WaitGroup
		for i := range got {
			group.Go(func() { got[i] = ask(shared, i) })
		}
		group.Go(func() { testenv.Must(shared.Index(t.Context(), IndexOptions{Sinks: true})) })
		group.Wait()
		for i := range 16 {
			want := ask(alone, i)
			for ; i < len(got); i += 16 {
				equal(t, "answer", got[i], want)
			}
		}
		if n := weights.Sessions.Load(); n > 3+1 {
			t.Errorf("%d sessions were made, for a bound of 3 and one for indexing", n)
		}
	}
}

func TestCancellingLeavesTheAgentUsable(t *testing.T) {
	for pass := 1; pass <= 5; pass++ { // through the pins, the prompt and the answer
		ctx, cancel := context.WithCancel(t.Context())
		weights, passes := always(model.Smol, list(lightsOn, heat19)), 0
		weights.OnRead = func(context.Context) {
			if passes++; passes == pass {
				cancel()
			}
		}
		agent := testenv.Must(NewAgent(adopt(t, weights, WithSessions(1)), new(house).tools()))
		_, err := agent.Complete(ctx, both)
		wantError(t, err, context.Canceled)
		equal(t, "passes", passes, pass)
		equal(t, "afterwards", callsOf(testenv.Must(agent.Complete(t.Context(), both))), list(lightsOn, heat19))
		cancel()
	}
}

func TestClosingDuringRequests(t *testing.T) {
	weights, reading := always(model.Smol, list(heat19)), make(chan struct{}, 8)
	weights.OnRead = func(ctx context.Context) {
		reading <- struct{}{}
		<-ctx.Done()
	}
	agent, h := houseAgent(t, weights)
	var group sync.WaitGroup
	for range cap(reading) {
		group.Go(func() {
			_, err := agent.Complete(t.Context(), both)
			wantError(t, err, ErrClosed)
		})
	}
	<-reading
	if err := agent.model.Close(); err != nil || !weights.Closed.Load() {
		t.Errorf("Close gave %v", err)
	}
	group.Wait()
	_, err := NewAgent(agent.model, h.tools())
	wantError(t, err, ErrClosed)
	_, err = agent.Inspect()
	wantError(t, err, ErrClosed)
}

func TestAgentsShareSinksInAnyOrder(t *testing.T) {
	weights := echo(model.Smol)
	m, set := adopt(t, weights, WithSinkDisk(0)), new(house).catalogue()
	first := testenv.Must(testenv.Must(NewAgent(m, set)).Complete(t.Context(), both))
	equal(t, "sinks read: the header and the shortlist", weights.Pinned.Load(), 1+DefaultShortlist)
	embedded := weights.Embedded.Load()

	set = new(house).catalogue()
	slices.Reverse(set)
	second := testenv.Must(testenv.Must(NewAgent(m, set)).Complete(t.Context(), both))
	equal(t, "pinned and reused", fmt.Sprint(second.Usage.PinnedTokens, second.Usage.ReusedTokens), fmt.Sprint(0, first.Usage.PinnedTokens))
	equal(t, "confidence", second.Confidence, first.Confidence)
	if n := weights.Embedded.Load() - embedded; n > 3 {
		t.Errorf("embedded %d texts, for one request with two intents", n)
	}
}

func TestSinksPersist(t *testing.T) {
	for _, family := range []model.Family{model.Smol, model.Needle2} {
		cache := WithCacheDir(t.TempDir())
		var reports atomic.Int64
		progress := WithProgress(func(string, int64, int64) { reports.Add(1) })
		first := testenv.Must(testenv.Must(NewAgent(adopt(t, echo(family), cache, progress), new(house).tools())).Complete(t.Context(), both))
		if reports.Swap(0) == 0 {
			t.Error("reading tools showed no progress")
		}
		second := testenv.Must(testenv.Must(NewAgent(adopt(t, echo(family), cache, progress), new(house).tools())).Complete(t.Context(), both))
		equal(t, "pinned after a restart", second.Usage.PinnedTokens, 0)
		equal(t, "progress after a restart", reports.Load(), 0)
		equal(t, "confidence", second.Confidence, first.Confidence)
	}
}

func TestAnIndexFileCanBeShipped(t *testing.T) {
	path, set := filepath.Join(t.TempDir(), "house.index"), new(house).catalogue()
	stats := testenv.Must(testenv.Must(NewAgent(adopt(t, echo(model.Smol)), set)).Index(t.Context(), IndexOptions{Sinks: true, Path: path}))
	if stats.Embeddings != len(set) || stats.Sinks != 1+len(set) || stats.SinkBytes == 0 || stats.PinnedTokens == 0 {
		t.Errorf("stats: %+v", stats)
	}
	weights := echo(model.Smol)
	agent := testenv.Must(NewAgent(adopt(t, weights, WithIndexFile(path), WithSinkDisk(0)), set))
	equal(t, "calls", callsOf(testenv.Must(agent.Complete(t.Context(), "set the thermostat to 19"))), list(heat19))
	equal(t, "sinks read and texts embedded", fmt.Sprint(weights.Pinned.Load(), weights.Embedded.Load()), "0 1")
}

func TestShortlist(t *testing.T) {
	offers := func(reply *Reply, name string) bool {
		return slices.ContainsFunc(reply.Offered, func(m Match) bool { return m.Name == name })
	}
	weights := always(model.Needle3, thinking(heat19))
	agent := testenv.Must(NewAgent(adopt(t, weights), new(house).catalogue(), WithShortlist(2)))
	reply := testenv.Must(agent.Complete(t.Context(), both))
	if len(reply.Offered) != 2 || !offers(reply, "set_lights") || !offers(reply, "set_thermostat") || reply.NoToolNear {
		t.Errorf("two intents: %+v", reply)
	}
	equal(t, "Rank", fmt.Sprint(testenv.Must(agent.Rank(t.Context(), both, 2)).Matches), fmt.Sprint(reply.Offered))

	weights.Script = func(string) string { return thinking() }
	reply = testenv.Must(agent.Complete(t.Context(), "warmer"))
	equal(t, "near and offered, out of the blue", fmt.Sprint(reply.NoToolNear, offers(reply, "set_thermostat")), "true false")
	c := testenv.Must(agent.Resume([]Message{{Role: RoleUser, Text: both}, {Role: RoleAssistant, Calls: testenv.Must(decodeCalls(list(heat19)))}}))
	equal(t, "offered to a follow-up", offers(testenv.Must(c.Complete(t.Context(), "warmer")), "set_thermostat"), true)

	_, err := agent.model.Embed(t.Context(), both)
	wantError(t, err, ErrNoEmbeddings)
	m := adopt(t, echo(model.Smol))
	equal(t, "embedding size", len(testenv.Must(m.Embed(t.Context(), both))), m.Info().EmbeddingSize)
}
