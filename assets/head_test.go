package assets

import (
	"crypto/sha256"
	"fmt"
	"testing"
)

func TestHeadHashIsCurrent(t *testing.T) {
	if got := fmt.Sprintf("%x", sha256.Sum256(Head())); got != HeadHash {
		t.Errorf("head.bin has changed: set HeadHash to %q", got)
	}
}
