package thimble

import (
	"fmt"
	"strings"
	"testing"

	"github.com/thimble/thimble/internal/testenv"
	"github.com/thimble/thimble/model"
	"github.com/thimble/thimble/tools"
)

func TestAValueUsedTwiceIsASignal(t *testing.T) {
	plot := testenv.Must(tools.Raw("plot", "", []byte(`{"properties":{"x":{"type":"number"},"y":{"type":"number"}}}`), nil))
	agent := testenv.Must(NewAgent(adopt(t, always(model.Smol, `[{"name":"plot","arguments":{"x":4,"y":4}}]`)), []*tools.Tool{plot}))
	for request, want := range map[string]bool{"plot 4": true, "plot 4 by 4": false} {
		equal(t, request, testenv.Must(agent.Complete(t.Context(), request)).Signals[signalCount-1] > 0, want)
	}
}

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
