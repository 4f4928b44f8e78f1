package cact

import (
	"fmt"
	"slices"
)

// ManifestName is the tensor that lists the codes of the probe heads.
const ManifestName = "heads.manifest"

// Slot is a place for a tensor in a file.
type Slot struct {
	Name  string
	Shape []int // a matrix is [outputs, inputs]
	DType DType
}

// LayerName returns the name of a layer's tensor, such as "layer03.q_proj".
func LayerName(layer int, part string) string { return fmt.Sprintf("layer%02d.%s", layer, part) }

// EngramName returns the name of an engram site's tensor, such as "engram0.tables".
func EngramName(site int, part string) string { return fmt.Sprintf("engram%d.%s", site, part) }

func half(name string, shape ...int) Slot     { return Slot{name, shape, FP16} }
func matrix(name string, rows, cols int) Slot { return Slot{name, []int{rows, cols}, CQ} }

// Layout returns the tensors of a checked geometry in file order, without the tokenizer that follows them.
func (c *Config) Layout() []Slot {
	d, layers, lanes, e := c.Width, c.Layers, c.Lanes, &c.Engram
	slots := []Slot{matrix("embedding", c.Vocab, d)}
	block := slices.Concat(c.attentionLayout(), c.mlpLayout())
	for layer := range layers {
		for _, slot := range block {
			slots = append(slots, Slot{LayerName(layer, slot.Name), slot.Shape, slot.DType})
		}
	}
	slots = append(slots,
		half("mhc_a_pre", layers), half("mhc_a_post", layers), half("mhc_a_res", layers),
		half("mhc_b_pre", layers, lanes), half("mhc_b_post", layers, lanes), half("mhc_b_res", layers, lanes, lanes),
		matrix("mhc_phi_pre", layers*lanes, lanes*d), matrix("mhc_phi_post", layers*lanes, lanes*d),
		matrix("mhc_phi_res", layers*lanes*lanes, lanes*d))
	if c.Generation == 3 {
		shape := []int{c.HadamardSize()}
		slots = append(slots, Slot{"hada_p1", shape, FP32}, Slot{"hada_p2", shape, FP32})
	}
	for site := range e.Layers {
		slots = append(slots,
			matrix(EngramName(site, "tables"), e.Tables*e.Slots, e.SubDim),
			matrix(EngramName(site, "key_proj"), d, e.Tables*e.SubDim),
			matrix(EngramName(site, "value_proj"), d, e.Tables*e.SubDim),
			half(EngramName(site, "taps"), e.Taps, d))
	}
	slots = append(slots, half("final_norm", d))
	if len(c.ProbeHeads) > 0 {
		slots = append(slots, half(ManifestName, len(c.ProbeHeads)))
	}
	for _, head := range c.ProbeHeads {
		slots = append(slots, c.headLayout(head)...)
	}
	return slots
}

func (c *Config) attentionLayout() []Slot {
	d, q, k, v, out := c.Width, c.Heads*c.QKDim, c.KVHeads*c.QKDim, c.KVHeads*c.VDim, c.Heads*c.VDim
	slots := []Slot{half("norm_in", d), matrix("q_proj", q, d), matrix("k_proj", k, d), matrix("v_proj", v, d)}
	if c.QKVTaps > 0 {
		slots = append(slots, half("q_taps", c.QKVTaps, q), half("k_taps", c.QKVTaps, k), half("v_taps", c.QKVTaps, v))
	}
	return append(slots, half("q_norm", c.QKDim), half("k_norm", c.QKDim), matrix("gate_proj", out, d),
		matrix("out_proj", d, out), half("post_norm", d), half("attn_gate", 1))
}

func (c *Config) mlpLayout() []Slot {
	d, n := c.Width, c.HadamardSize()
	if c.Generation == 2 {
		return []Slot{half("pre_hada", d), half("d1", n), half("d2", n), half("d3", n)}
	}
	a, b := c.HadamardBlocks()
	return []Slot{
		half("pre_hada", d), half("d1", n), half("d2", n), half("b2", n), half("d3", n), half("d4", n),
		half("w1a", a, a), half("w1b", b, b), half("w2a", a, a), half("w2b", b, b), half("w3a", a, a), half("w3b", b, b),
		half("cond_v", d, ConditionRank), half("cond_u", ConditionRank, n),
	}
}

func (c *Config) headLayout(h ProbeHead) []Slot {
	d, rows := c.Width, c.Layers+1
	if c.Generation == 2 {
		return []Slot{half(h.Name+".probes", h.Probes, d), half(h.Name+".proj", h.Outputs, h.Probes*d), half(h.Name+".bias", h.Outputs)}
	}
	slots := []Slot{
		matrix(h.Name+".probes", rows*h.Probes, d), half(h.Name+".gain", rows, h.Probes),
		matrix(h.Name+".query", h.Queries, d), half(h.Name+".row_bias", h.Queries, rows, h.Probes),
		matrix(h.Name+".proj", h.Outputs, h.Queries*d), half(h.Name+".bias", h.Outputs),
	}
	if h.Name == RouterHead {
		slots = append(slots, half(h.Name+".calibration", 3))
	}
	return slots
}
