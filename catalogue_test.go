package thimble

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/thimble/thimble/internal/testenv"
	"github.com/thimble/thimble/tools"
)

// BenchmarkLargeCatalogue times every fourth request against an indexed catalogue, and again against only the
// five tools that it was offered, which are then in memory. The first run reads every tool into the cache.
func BenchmarkLargeCatalogue(b *testing.B) {
	ctx := b.Context()
	list := testenv.Must(tools.ParseList(testenv.Must(os.ReadFile(testenv.Shared(b, "data/eval/catalogue.json")))))
	lines := slices.Collect(bytes.Lines(testenv.Must(os.ReadFile(testenv.Shared(b, "data/eval/catalogue-requests.jsonl")))))
	m := testenv.Must(Open(ctx, testenv.Smol(b), WithThreads(1)))
	defer m.Close()
	whole := testenv.Must(NewAgent(m, list))
	testenv.Must(whole.Index(ctx, IndexOptions{Sinks: true}))

	var amongAll, amongFive time.Duration
	var requests, pinned float64
	for b.Loop() {
		for i := 0; i < len(lines); i += 4 {
			var request struct{ Query string }
			if err := json.Unmarshal(lines[i], &request); err != nil {
				b.Fatal(err)
			}
			began := time.Now()
			reply, err := whole.Complete(ctx, request.Query)
			if err != nil {
				continue // an answer that ran away
			}
			amongAll += time.Since(began)
			five := testenv.Must(NewAgent(m, slices.DeleteFunc(slices.Clone(list), func(t *tools.Tool) bool {
				return !slices.ContainsFunc(reply.Offered, func(offered Match) bool { return offered.Name == t.Name() })
			})))
			began = time.Now()
			alone := testenv.Must(five.Complete(ctx, request.Query))
			amongFive += time.Since(began)
			if alone.Raw != reply.Raw {
				b.Errorf("%q: %s among all tools, and %s among its five", request.Query, reply.Raw, alone.Raw)
			}
			requests, pinned = requests+1, pinned+float64(reply.Usage.PinnedTokens)
		}
	}
	b.ReportMetric(requests, "requests")
	b.ReportMetric(pinned, "tool-tokens-read")
	b.ReportMetric(amongAll.Seconds()*1000/requests, "ms/request")
	b.ReportMetric(amongAll.Seconds()/amongFive.Seconds(), "times-five-alone")
}
