package convert

import (
	"cmp"
	"slices"

	"github.com/thimble/thimble/model/cact"
)

// What Needle fixes in code rather than in a checkpoint's configuration.
const (
	groupSize    = 128
	engramSubDim = 128
	engramTaps   = 4
)

// codebooks are the Lloyd-Max levels that Needle trains against, for groups of 128. They were fitted to a sample,
// so they are not quite symmetric and cannot be derived.
var codebooks = [...]float32{
	-0.13317214, -0.03990209, 0.04003528, 0.13346045,
	-0.18926136, -0.11788499, -0.06614969, -0.021013461, 0.022101032, 0.06678507, 0.118262075, 0.18982603,
	-0.23953155, -0.18070605, -0.14095794, -0.10901255, -0.081512965, -0.05652765, -0.03293915, -0.01011611,
	0.0127108, 0.035707917, 0.059458256, 0.08497702, 0.11274162, 0.14469692, 0.184239, 0.2422737,
}

// settings is a checkpoint's "config".
type settings struct {
	Vocab           int     `json:"vocab_size"`
	OutVocab        int     `json:"out_vocab"`
	Width           int     `json:"d_model"`
	AttentionWidth  int     `json:"attn_dim"`
	Layers          int     `json:"num_layers"`
	Lanes           int     `json:"mhc_lanes"`
	Heads           int     `json:"num_heads"`
	KVHeads         int     `json:"num_kv_heads"`
	QKDim           int     `json:"qk_head_dim"`
	VDim            int     `json:"v_head_dim"`
	Context         int     `json:"max_seq_len"`
	RopeTheta       float32 `json:"rope_theta"`
	KVWindow        int     `json:"kv_window"`
	KVBits          int     `json:"kv_bits"`
	SlidingWindow   int     `json:"sliding_window"`
	GlobalLayers    []uint  `json:"global_layers"`
	QKVTaps         int     `json:"qkv_conv_taps"`
	EngramLayers    []int   `json:"engram_layers"`
	EngramOrders    []int   `json:"engram_orders"`
	EngramHeads     int     `json:"engram_heads"`
	EngramSlots     int     `json:"engram_slots"`
	EngramSeedHeads int     `json:"engram_seed_heads"`
	LadderOrder     []int   `json:"ladder_order"`
	LadderWidths    []int   `json:"ladder_widths"`
	WeightBits      string  `json:"weight_bits"`
}

// defaultSettings returns what Needle takes a missing key to mean.
func defaultSettings(generation int) settings {
	s := settings{
		Vocab: 8192, Width: 512, Layers: 12, Lanes: 4, Heads: 8, KVHeads: 4, Context: 2048, RopeTheta: 100000,
		EngramLayers: []int{2, 15}, EngramOrders: []int{2, 3}, EngramSlots: 8192,
	}
	if generation == 3 {
		s.Vocab, s.Width, s.Layers, s.Heads, s.KVHeads, s.Context = 16384, 768, 20, 12, 2, 4096
		s.EngramLayers, s.EngramSlots = []int{3, 7, 11, 15, 19}, 18432
	}
	return s
}

// config returns the geometry without probe heads, not yet checked.
func (s *settings) config(generation int) cact.Config {
	headSize := cmp.Or(s.AttentionWidth, s.Width) / max(s.Heads, 1)
	orders := max(len(s.EngramOrders), 1)
	tables := orders * cmp.Or(s.EngramHeads, max(1, s.Width/(orders*engramSubDim)))
	c := cact.Config{
		Generation: generation, Vocab: s.Vocab, OutVocab: cmp.Or(s.OutVocab, s.Vocab), Width: s.Width,
		Layers: s.Layers, Lanes: s.Lanes, Heads: s.Heads, KVHeads: s.KVHeads,
		QKDim: cmp.Or(s.QKDim, headSize), VDim: cmp.Or(s.VDim, headSize), Context: s.Context, RopeTheta: s.RopeTheta,
		KVWindow: s.KVWindow, KVBits: cmp.Or(s.KVBits, 8), SlidingWindow: s.SlidingWindow, QKVTaps: s.QKVTaps,
		Engram: cact.Engram{
			Layers: s.EngramLayers, Orders: s.EngramOrders, Tables: tables, Slots: s.EngramSlots, SubDim: s.Width / max(tables, 1),
			Taps: engramTaps, Dilation: slices.Max(append([]int{1}, s.EngramOrders...)), SeedHeads: s.EngramSeedHeads,
		},
		Group: groupSize, Codebooks: codebooks,
	}
	for _, layer := range s.GlobalLayers {
		c.GlobalLayers |= 1 << layer
	}
	return c
}

// windowBudget returns the longest window that Needle's exporter allows: what fits its own engine's cache.
func windowBudget(c *cact.Config) int {
	const (
		cacheBytes  = 11<<20 + 512<<10
		scaleGroup  = 32 // values that share a four-byte scale
		leastWindow = 160
	)
	stored := func(values int) int64 { return int64(values + values/scaleGroup*4) }
	layer := stored(c.KVHeads*c.QKDim) + stored(c.KVHeads*c.VDim)
	var global, local int64 // bytes a position
	for i := range c.Layers {
		if c.Global(i) {
			global += layer
		} else {
			local += layer
		}
	}
	engram := int64(len(c.Engram.Layers)) * stored(c.Width)
	if c.SlidingWindow == 0 {
		global, engram = global+engram, 0
	}
	reach := min(c.SlidingWindow, c.Context)
	room := cacheBytes - (local+engram)*int64(reach)
	switch {
	case global > 0:
		return int(max(leastWindow, min(room/global/scaleGroup*scaleGroup, int64(c.Context))))
	case room >= 0:
		return c.Context
	}
	return max(leastWindow, reach)
}
