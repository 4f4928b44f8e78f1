package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// rates is the line that `thimble bench --json` and the peers' timer print.
type rates struct {
	Prefill float64 `json:"prefill_tps"`
	Decode  float64 `json:"decode_tps"`
	LoadMS  float64 `json:"load_ms"`
	PeakMB  float64 `json:"peak_rss_mb"`
}

func output(command ...string) ([]byte, error) {
	var stderr strings.Builder
	c := exec.Command(command[0], command[1:]...)
	c.Stderr = &stderr
	out, err := c.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", strings.Join(command, " "), err, &stderr)
	}
	return out, nil
}

// run keeps each engine's best rates, and the opening time and memory of its last run, which is warm.
func (c contest) run(rounds int) error {
	for range rounds {
		for _, e := range c.entries {
			line, err := output(e.command...)
			if err != nil {
				return err
			}
			var r rates
			if err := json.Unmarshal(line, &r); err != nil {
				return fmt.Errorf("%s: %w", e.title, err)
			}
			e.best = rates{max(e.best.Prefill, r.Prefill), max(e.best.Decode, r.Decode), r.LoadMS, r.PeakMB}
		}
	}
	return nil
}

// request is a line of `thimble eval --out`, or their mean.
type request struct {
	MS     float64 `json:"ms"`
	Prompt float64 `json:"prompt_tokens"`
	Answer float64 `json:"answer_tokens"`
}

func timeRequests(thimble, cases, answers string) (request, error) {
	if _, err := output(thimble, "eval", "--threads", "1", "--out", answers, cases); err != nil {
		return request{}, err
	}
	lines, err := os.ReadFile(answers)
	var sum request
	var n float64
	for line := range bytes.Lines(lines) {
		var r request
		if err := json.Unmarshal(line, &r); err != nil {
			return request{}, err
		}
		sum, n = request{sum.MS + r.MS, sum.Prompt + r.Prompt, sum.Answer + r.Answer}, n+1
	}
	return request{sum.MS / n, sum.Prompt / n, sum.Answer / n}, err
}
