package cact

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/thimble/thimble/kernels"
)

// Limits on a file's geometry, well above any published model's.
const (
	MaxLayers   = 64
	MaxLanes    = 8
	MaxHeadSize = kernels.MaxHead
	MaxReach    = 16 // of taps, dilation and n-gram orders, each
	MaxContext  = 1 << 17
	MinGroup    = 32
	MaxGroup    = 256
	maxWidth    = 1 << 14
	maxHeads    = 256
	maxRows     = 1 << 20
	maxProbes   = 64
)

// ConditionRank is the inner size of Needle 3's cond_v and cond_u.
const ConditionRank = 8

// Config is a model's geometry.
type Config struct {
	Generation int // 2 or 3
	Vocab      int // rows of the embedding
	OutVocab   int // its first rows, which give logits
	Width      int
	Layers     int
	Lanes      int // of the hyper-connections
	Heads      int
	KVHeads    int
	QKDim      int // of a head
	VDim       int
	Context    int
	RopeTheta  float32

	KVWindow      int    // recent tokens visible after the sinks; 0 means all
	KVBits        int    // the cache width that the model was trained for
	SlidingWindow int    // what a layer that is not global sees; 0 means all
	GlobalLayers  uint64 // bit i is layer i
	QKVTaps       int    // 0 means no convolution

	Engram     Engram
	ProbeHeads []ProbeHead // in the order of their codes

	Group int // weights that share a rotation and a norm
	// Codebooks holds the levels of 2, 3 and 4 bits in turn, each ascending and divided by sqrt(Group).
	Codebooks [4 + 8 + 16]float32
}

// Engram is the geometry of the hashed n-gram memory.
type Engram struct {
	Layers    []int // the layer of each site, ascending
	Orders    []int // n-gram lengths; each has Tables/len(Orders) tables
	Tables    int
	Slots     int // rows of a table
	SubDim    int // columns of a table
	Taps      int
	Dilation  int
	SeedHeads int // the stride of the hash seeds between orders; 0 means Tables/len(Orders)
}

// ProbeHead is an output pooled over a sequence. Its tensors are named Name+".probes" and so on.
type ProbeHead struct {
	Name    string
	Probes  int // in all for Needle 2; for each layer and the embedding for Needle 3
	Queries int // Needle 3 only
	Outputs int
}

// The names of the probe heads.
const (
	ContrastiveHead = "contrastive_head" // Needle 2
	EmbeddingHead   = "embedding_head"   // Needle 3
	ConfidenceHead  = "confidence_head"
	RouterHead      = "router_head" // Needle 3
)

// HeadNames returns the probe heads that a generation can have. A head's code is its index plus one.
func HeadNames(generation int) []string {
	if generation == 2 {
		return []string{ContrastiveHead, ConfidenceHead}
	}
	return []string{EmbeddingHead, ConfidenceHead, RouterHead}
}

// Global reports whether a layer is free of the sliding window.
func (c *Config) Global(layer int) bool { return c.SlidingWindow == 0 || c.GlobalLayers>>layer&1 != 0 }

// HadamardSize returns the width of the MLP: Width, rounded up to a power of two.
func (c *Config) HadamardSize() int { return 1 << bits.Len(uint(c.Width-1)) }

// HadamardBlocks returns the sizes of the two Kronecker factors of Needle 3's MLP.
func (c *Config) HadamardBlocks() (a, b int) {
	a = 1 << (bits.Len(uint(c.Width-1)) / 2)
	return a, c.HadamardSize() / a
}

type bound struct {
	name            string
	value, low, top int
}

// Check reports the first value that no model can have, or that is past a limit.
func (c *Config) Check() error {
	e := &c.Engram
	bounds := []bound{
		{"the generation", c.Generation, 2, 3},
		{"the vocabulary size", c.Vocab, 1, maxRows},
		{"the output vocabulary size", c.OutVocab, 1, c.Vocab},
		{"the width", c.Width, 16, maxWidth},
		{"the number of layers", c.Layers, 1, MaxLayers},
		{"the number of lanes", c.Lanes, 1, MaxLanes},
		{"the number of heads", c.Heads, 1, maxHeads},
		{"the number of KV heads", c.KVHeads, 1, c.Heads},
		{"the size of a query head", c.QKDim, 2, MaxHeadSize},
		{"the size of a value head", c.VDim, 1, MaxHeadSize},
		{"the context", c.Context, 1, MaxContext},
		{"the KV window", c.KVWindow, 0, math.MaxInt32},
		{"the KV width in bits", c.KVBits, 2, 8},
		{"the sliding window", c.SlidingWindow, 0, math.MaxInt32},
		{"the number of attention taps", c.QKVTaps, 0, MaxReach},
		{"the group size", c.Group, MinGroup, MaxGroup},
		{"the number of engram orders", len(e.Orders), 1, maxOrders},
		{"the number of engram sites", len(e.Layers), 0, maxSites(c.Generation)},
		{"the number of engram tables", e.Tables, 1, maxHeads},
		{"the number of engram slots", e.Slots, 1, maxRows},
		{"the width of an engram table", e.SubDim, 1, c.Width / max(e.Tables, 1)},
		{"the number of engram taps", e.Taps, 1, MaxReach},
		{"the engram dilation", e.Dilation, 1, MaxReach},
		{"the number of engram seed heads", e.SeedHeads, 0, maxHeads},
	}
	for _, order := range e.Orders {
		bounds = append(bounds, bound{"an engram order", order, 1, MaxReach})
	}
	previous := -1
	for _, layer := range e.Layers {
		bounds = append(bounds, bound{"an engram site's layer", layer, previous + 1, c.Layers - 1})
		previous = layer
	}
	previous = -1
	for _, head := range c.ProbeHeads {
		code := slices.Index(HeadNames(c.Generation), head.Name)
		if code <= previous {
			return fmt.Errorf("the head %q is unknown, repeated or out of order", head.Name)
		}
		bounds, previous = append(bounds, head.bounds(c.Generation)...), code
	}
	for _, b := range bounds {
		if b.value < b.low || b.value > b.top {
			return fmt.Errorf("%s is %d, outside %d to %d", b.name, b.value, b.low, b.top)
		}
	}
	return c.checkRelations()
}

func (h ProbeHead) bounds(generation int) []bound {
	queries := bound{"the number of queries of " + h.Name, h.Queries, 1, maxProbes}
	if generation == 2 {
		queries.low, queries.top = 0, 0
	}
	outputs := bound{"the number of outputs of " + h.Name, h.Outputs, 1, maxWidth}
	switch h.Name {
	case ConfidenceHead:
		outputs.top = 1
	case RouterHead:
		outputs.low, outputs.top = 3, 3
	}
	return []bound{{"the number of probes of " + h.Name, h.Probes, 1, maxProbes}, queries, outputs}
}

func (c *Config) checkRelations() error {
	needle3Only := c.OutVocab != c.Vocab || c.QKDim != c.VDim || c.SlidingWindow != 0 || c.QKVTaps != 0 || c.Engram.SeedHeads != 0
	switch {
	case c.Heads%c.KVHeads != 0:
		return fmt.Errorf("%d heads cannot share %d KV heads", c.Heads, c.KVHeads)
	case c.QKDim%2 != 0:
		return fmt.Errorf("the size of a query head is %d, which is odd", c.QKDim)
	case c.Group&(c.Group-1) != 0:
		return fmt.Errorf("the group size is %d, not a power of two", c.Group)
	case c.Engram.Tables%len(c.Engram.Orders) != 0:
		return fmt.Errorf("%d engram orders cannot share %d tables", len(c.Engram.Orders), c.Engram.Tables)
	case !(c.RopeTheta >= 1 && c.RopeTheta <= math.MaxFloat32):
		return fmt.Errorf("the RoPE base is %v", c.RopeTheta)
	case c.Generation == 2 && needle3Only:
		return errors.New("a Needle 2 model has a feature of Needle 3")
	}
	for width := Width(2); width <= 4; width++ {
		levels := c.Levels(width)
		if !slices.IsSorted(levels) || !(levels[0] >= -1 && levels[0] < 0 && levels[len(levels)-1] <= 1 && levels[len(levels)-1] > 0) {
			return fmt.Errorf("the %d-bit codebook does not rise through zero within -1 to 1", width)
		}
	}
	return nil
}

// sequenceState estimates the numbers that a sequence of full length keeps: keys, values, scores and rotations.
func (c *Config) sequenceState() int64 {
	return int64(c.Context) * int64(c.Layers*c.KVHeads*(c.QKDim+c.VDim)+c.Heads+c.QKDim)
}
