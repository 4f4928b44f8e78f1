package thimble

import (
	"fmt"
	"strings"
	"testing"

	"github.com/thimble/thimble/internal/testenv"
	"github.com/thimble/thimble/model"
)

func TestAnAdaptersWeightsMakeTheConfidence(t *testing.T) {
	weights := always(model.Smol, list(heat19))
	weights.Calibration = []float64{3, 0, 0, 0, -6} // only numbers left over count
	agent, _ := houseAgent(t, weights)
	for request, want := range map[string]string{"to 19": "0.95 1 0", "to 19 and 23": "0.24 0 1"} {
		reply := testenv.Must(agent.Complete(t.Context(), request))
		equal(t, request, fmt.Sprintf("%.2f %d %d", reply.Confidence, len(reply.Calls), len(reply.Withheld)), want)
		equal(t, "signals", len(reply.Signals), signalCount)
	}

	weights.Calibration = make([]float64, signalCount+1)
	if _, err := newModel(weights, testenv.Must(newModelSettings(nil))); err == nil || !strings.Contains(err.Error(), "weights") {
		t.Errorf("with too many weights: %v", err)
	}
}
