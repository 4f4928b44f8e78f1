package server_test

import (
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/thimble/thimble"
	"github.com/thimble/thimble/internal/peak"
	"github.com/thimble/thimble/internal/testenv"
	"github.com/thimble/thimble/internal/toyhome"
	"github.com/thimble/thimble/server"
	"github.com/thimble/thimble/tools"
)

var soakRequests = flag.Int("soak", 400, "requests in TestSoak")

// TestSoak has 32 clients send requests with standing tools, the same tools again, and tools never seen before.
func TestSoak(t *testing.T) {
	const clients, rounds, slack = 32, 5, 1 << 20
	web := httptest.NewServer(newServer(t, server.Options{}))
	defer web.Close()
	transport := &http.Transport{MaxIdleConnsPerHost: clients}
	requests := []string{twoIntents, "bedroom lights on", "tell me a joke", "remind me in 9 minutes", "don't turn the hall lights off"}
	ask := func(i int) string {
		request := requests[i%len(requests)]
		path, body, reply := chatPath, chatBody(request, `"tools":`+toyhome.Tools), "thimble."
		switch i % 3 {
		case 1: // the same tools in a spelling of their own
			spaces := strings.NewReplacer("0", " ", "1", "\t").Replace(fmt.Sprintf("%b", i))
			body = chatBody(request, `"tools":[`+spaces+toyhome.Tools[1:])
		case 2:
			path, body, reply = "/call", fmt.Sprintf(`{"input":%q}`, request), ""
		}
		r, err := post(&http.Client{Transport: transport}, web.URL+path, body)
		return fmt.Sprint(err, r.status, r.at(reply+"function_calls"), r.at(reply+"suppressed_calls"), r.at(reply+"confidence"))
	}
	var want []string
	for i := range requests {
		if want = append(want, ask(i)); !strings.HasPrefix(want[i], "<nil> 200[") {
			t.Fatal(want[i])
		}
	}
	for i := range 40 { // fill the cache of tool sets
		ask(3*i + 1)
	}

	var heaps []uint64
	for round := range rounds {
		var next atomic.Int64
		var group sync.WaitGroup
		each := *soakRequests / rounds
		for range clients {
			group.Go(func() {
				for n := int(next.Add(1)); n <= each && !t.Failed(); n = int(next.Add(1)) {
					if i := 200 + round*each + n; ask(i) != want[i%len(want)] {
						t.Errorf("request %d got another answer than %s", i, want[i%len(want)])
					}
				}
			})
		}
		group.Wait()
		transport.CloseIdleConnections()
		runtime.GC()
		runtime.GC() // the second empties pools
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		heaps = append(heaps, stats.HeapAlloc)
		t.Logf("%5d requests: live heap %.2f MB, peak resident %.1f MB", (round+1)*each, float64(stats.HeapAlloc)/(1<<20), peak.MB())
	}
	if heaps[rounds-1] > heaps[0]+slack {
		t.Errorf("the live heap grew: %d bytes", heaps)
	}
}

// BenchmarkRequest answers one request through the SDK, and through each route over loopback.
func BenchmarkRequest(b *testing.B) {
	const request = "bedroom lights on"
	b.Run("sdk", func(b *testing.B) {
		agent := testenv.Must(thimble.NewAgent(tinyModel(b), testenv.Must(tools.ParseList([]byte(toyhome.Tools))), thimble.WithoutDate()))
		testenv.Must(agent.Complete(b.Context(), request))
		b.ReportAllocs()
		for b.Loop() {
			testenv.Must(agent.Complete(b.Context(), request))
		}
	})
	for _, route := range []struct{ name, path, body string }{
		{"call", "/call", `{"input":"` + request + `"}`},
		{"chat", chatPath, chatBody(request, `"tools":`+toyhome.Tools)},
		{"stream", chatPath, chatBody(request, `"stream":true,"tools":`+toyhome.Tools)},
		{"chat-without-the-model", chatPath, chatBody(request, `"tool_choice":"none","tools":`+toyhome.Tools)},
	} {
		b.Run(route.name, func(b *testing.B) {
			web := httptest.NewServer(newServer(b, server.Options{}))
			defer web.Close()
			if r := testenv.Must(post(web.Client(), web.URL+route.path, route.body)); r.status != 200 {
				b.Fatal(r.body)
			}
			b.ReportAllocs()
			for b.Loop() {
				testenv.Must(post(web.Client(), web.URL+route.path, route.body))
			}
		})
	}
}
