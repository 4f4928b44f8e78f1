package peak

import (
	"bytes"
	"runtime"
	"testing"
)

func TestPeakCountsTouchedMemory(t *testing.T) {
	touched := bytes.Repeat([]byte{1}, 32<<20)
	if got := MB(); got < 32 || got > 4096 {
		t.Errorf("peak is %v MiB with 32 MiB touched", got)
	}
	runtime.KeepAlive(touched)
}
