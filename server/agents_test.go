package server

import (
	"bytes"
	"strconv"
	"testing"

	"github.com/thimble/thimble"
)

func TestAgentCacheKeepsRecentSetsWithinItsBounds(t *testing.T) {
	builds := 0
	cache := newAgentCache(func([]byte) (*thimble.Agent, error) { builds++; return nil, nil })
	for i := range 3 * maxAgents {
		_, _ = cache.get([]byte("sent every time"))
		_, _ = cache.get([]byte(strconv.Itoa(i)))
	}
	if builds != 3*maxAgents+1 || len(cache.byHash) != maxAgents {
		t.Errorf("built %d and kept %d", builds, len(cache.byHash))
	}
	_, _ = cache.get(bytes.Repeat([]byte(" "), maxAgentBytes+1))
	if len(cache.byHash) != 1 || cache.bytes != maxAgentBytes+1 {
		t.Errorf("kept %d sets of %d bytes", len(cache.byHash), cache.bytes)
	}
}
