package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/thimble/thimble/internal/jsonout"
	"github.com/thimble/thimble/internal/load"
	"github.com/thimble/thimble/internal/peak"
	"github.com/thimble/thimble/model"
)

const (
	benchPrompt = 256
	benchSteps  = 64
	benchRuns   = 3
)

type benchResult struct {
	Model      string  `json:"model"`
	PrefillTPS float64 `json:"prefill_tps"`
	DecodeTPS  float64 `json:"decode_tps"`
	LoadMS     float64 `json:"load_ms"`
	PeakRSS    float64 `json:"peak_rss_mb"`
	Kernel     string  `json:"kernel"`
	Threads    int     `json:"threads"`
}

func (a *app) benchCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "bench",
		Short: "Measure the model's speed and memory",
		Long: `Read a 256-token prompt, then take 64 plain decode steps with full logits, and print the best of three runs.
Load time and memory include any download and packing, so take them from a second run.`,
		Example: `  thimble bench --threads 1
  THIMBLE_KERNEL=go thimble bench --json`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			r, err := a.bench(command.Context())
			if err != nil {
				return err
			}
			if a.json {
				return jsonout.Write(a.stdout, r)
			}
			a.printf("%s on %s, %s", r.Model, r.Kernel, count(r.Threads, "thread"))
			a.printf("prefill %9.1f tokens/s\ndecode  %9.1f tokens/s", r.PrefillTPS, r.DecodeTPS)
			a.printf("load    %9.1f ms\nmemory  %9.1f MB at the peak", r.LoadMS, r.PeakRSS)
			return nil
		},
	}
}

func (a *app) bench(ctx context.Context) (*benchResult, error) {
	f, start := a.model, time.Now()
	m, err := load.Open(ctx, f.name, load.Options{
		CacheDir: f.cache, Offline: f.offline, Threads: f.threads, Depth: f.depth, Adapter: f.adapter, Bits: f.bits, Progress: a.progress,
	})
	if err != nil {
		return nil, err
	}
	defer m.Close()
	session, info := m.NewSession(), m.Info()
	shedStartupPages()
	r := &benchResult{Model: f.name, LoadMS: jsonout.Round(time.Since(start).Seconds()*1000, 1), Kernel: info.Kernel, Threads: info.Threads}

	tokens := make([]int32, benchPrompt+benchSteps)
	for i := range tokens {
		tokens[i] = int32((int64(i)*7919 + 101) % int64(info.Vocab)) // a prime stride spreads them over the vocabulary
	}
	a.progress("measuring", 0, benchRuns)
	for run := range int64(benchRuns) {
		if err := session.Reset(nil, 0); err != nil {
			return nil, err
		}
		prefill, err := tokensPerSecond(ctx, session, tokens[:benchPrompt], benchPrompt)
		if err != nil {
			return nil, err
		}
		decode, err := tokensPerSecond(ctx, session, tokens[benchPrompt:], 1)
		if err != nil {
			return nil, err
		}
		r.PrefillTPS, r.DecodeTPS = max(r.PrefillTPS, prefill), max(r.DecodeTPS, decode)
		a.progress("measuring", run+1, benchRuns)
	}
	r.PeakRSS = jsonout.Round(peak.MB(), 1)
	return r, nil
}

// tokensPerSecond feeds tokens in batches, and takes the logits after each.
func tokensPerSecond(ctx context.Context, session model.Session, tokens []int32, batch int) (float64, error) {
	start := time.Now()
	for i := 0; i < len(tokens); i += batch {
		if err := session.Feed(ctx, tokens[i:i+batch]); err != nil {
			return 0, err
		}
		session.Logits()
	}
	return jsonout.Round(float64(len(tokens))/max(time.Since(start), time.Nanosecond).Seconds(), 1), nil
}
