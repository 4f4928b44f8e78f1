package llama_test

import (
	"cmp"
	"encoding/json"
	"math"
	"os"
	"testing"

	"github.com/thimble/thimble/internal/load"
	"github.com/thimble/thimble/internal/testenv"
	"github.com/thimble/thimble/kernels"
	"github.com/thimble/thimble/kvcache"
	"github.com/thimble/thimble/model"
)

// golden is what tuning/golden.py writes, from the float32 model of tuning/llama.py.
type golden struct {
	Header   []int32
	Start    int
	Tools    [][]int32
	Requests []struct {
		Offered      []int
		Turn, Answer []int32
		Best         [][]int32
		LogP         [][]float64 `json:"log_p"`
	}
}

func readGoldens(t testing.TB) (goldens []golden) {
	data, err := os.ReadFile(cmp.Or(os.Getenv("THIMBLE_TEST_GOLDEN"), "testdata/golden.json"))
	if err == nil {
		err = json.Unmarshal(data, &goldens)
	}
	if err != nil {
		t.Fatal(err)
	}
	return goldens
}

func pinSink(t *testing.T, s model.Session, sinks []*kvcache.Block, position int, tokens []int32) *kvcache.Block {
	if err := s.Reset(sinks, position); err != nil {
		t.Fatal(err)
	}
	block, err := s.Pin(t.Context(), tokens)
	if err != nil {
		t.Fatal(err)
	}
	return block
}

// divergence is the KL divergence over the reference's best tokens, with all others as one more.
func divergence(logits []float32, best []int32, logP []float64) (sum float64) {
	top, logSum := kernels.LogSumExp(logits)
	restP, restQ := 1.0, 1.0
	for i, id := range best {
		logQ := float64(logits[id] - top - logSum)
		sum += math.Exp(logP[i]) * (logP[i] - logQ)
		restP, restQ = restP-math.Exp(logP[i]), restQ-math.Exp(logQ)
	}
	if restP > 1e-3 {
		return sum + restP*math.Log(restP/max(restQ, 1e-6))
	}
	return sum + restP - restQ
}

func TestLogitsFollowTheFloatModel(t *testing.T) {
	for bits, limit := range map[int]float64{8: 0.001, 0: 0.015} {
		m, err := load.Open(t.Context(), testenv.Smol(t), load.Options{Bits: bits})
		if err != nil {
			t.Fatal(err)
		}
		defer m.Close()
		s := m.NewSession().(model.Drafter)
		var total, tokens float64
		for _, g := range readGoldens(t) {
			header := []*kvcache.Block{pinSink(t, s, nil, 0, g.Header)}
			var tools []*kvcache.Block
			for _, ids := range g.Tools {
				tools = append(tools, pinSink(t, s, header, g.Start-len(ids), ids))
			}
			for _, r := range g.Requests {
				sinks := header[:1:1]
				for _, i := range r.Offered {
					sinks = append(sinks, tools[i])
				}
				if err := s.Reset(sinks, g.Start); err != nil {
					t.Fatal(err)
				}
				ids := append(r.Turn, r.Answer...)
				for row := range r.Best {
					guess, at := row%model.MaxDraft, len(r.Turn)+row
					if guess == 0 {
						if err := s.Draft(t.Context(), ids[s.Position()-g.Start:at], ids[at:min(at+model.MaxDraft-1, len(ids))]); err != nil {
							t.Fatal(err)
						}
					}
					total, tokens = total+divergence(s.DraftLogits(guess), r.Best[row], r.LogP[row]), tokens+1
				}
			}
		}
		t.Logf("bits %v, %d bytes: divergence %.5f a token, over %v tokens", m.Info().Bits, m.Info().Bytes, total/tokens, tokens)
		if !(total/tokens < limit) {
			t.Errorf("bits %v: the divergence is over %v", m.Info().Bits, limit)
		}
	}
}
