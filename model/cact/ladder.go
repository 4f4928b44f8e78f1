package cact

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Ladder returns the layers that Needle 3 keeps at a depth, ascending: the first and the last, and then one
// at a time the middle of the widest gap, the earliest first. Depth 0 keeps all layers, of either generation.
func (c *Config) Ladder(depth int) ([]int, error) {
	switch {
	case depth == 0 || depth == c.Layers:
		return span(c.Layers), nil
	case c.Generation == 2:
		return nil, errors.New("only Needle 3 is trained to run at a lower depth")
	case depth < 2 || depth > c.Layers:
		return nil, fmt.Errorf("the depth is %d, outside 2 to %d", depth, c.Layers)
	}
	kept := []int{0, c.Layers - 1}
	for len(kept) < depth {
		widest := 1
		for i := 2; i < len(kept); i++ {
			if kept[i]-kept[i-1] > kept[widest]-kept[widest-1] {
				widest = i
			}
		}
		kept = slices.Insert(kept, widest, (kept[widest-1]+kept[widest])/2)
	}
	return kept, nil
}

func span(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

// Rung returns the model at a depth of [Config.Ladder], as if it had been exported so.
func (f *File) Rung(depth int) (*File, error) {
	layers, err := f.Config.Ladder(depth)
	if err != nil {
		return nil, err
	}
	return f.Keep(layers), nil
}

// Keep returns the model cut to some of its layers, which must ascend. Layers and engram sites are renumbered.
// Only the few tensors that span all layers are copied.
func (f *File) Keep(layers []int) *File {
	old := &f.Config
	if len(layers) == old.Layers {
		return f
	}
	cut := &File{Config: *old, Tokenizer: f.Tokenizer, tensors: make(map[string]*Tensor)}
	c := &cut.Config
	c.Layers, c.GlobalLayers, c.Engram.Layers = len(layers), 0, nil
	oldPrefix := make(map[string]string)
	cells := []int{0} // what a probe head pools: the embedding, and then each layer
	for i, layer := range layers {
		c.GlobalLayers |= old.GlobalLayers >> layer & 1 << i
		oldPrefix[LayerName(i, "")] = LayerName(layer, "")
		if site := slices.Index(old.Engram.Layers, layer); site >= 0 {
			oldPrefix[EngramName(len(c.Engram.Layers), "")] = EngramName(site, "")
			c.Engram.Layers = append(c.Engram.Layers, i)
		}
		cells = append(cells, layer+1)
	}
	for _, slot := range c.Layout() {
		name := slot.Name
		owner, part, _ := strings.Cut(name, ".")
		if prefix, ok := oldPrefix[owner+"."]; ok {
			name = prefix + part
		}
		t := *f.Tensor(name)
		slot.DType, t.Name = t.DType, slot.Name
		switch {
		case slices.Equal(t.Shape, slot.Shape):
			cut.tensors[slot.Name] = &t
		case strings.HasPrefix(name, "mhc_"):
			cut.tensors[slot.Name] = t.gather(slot, 1, old.Layers, layers)
		case part == "row_bias":
			cut.tensors[slot.Name] = t.gather(slot, t.Shape[0], old.Layers+1, cells)
		default:
			cut.tensors[slot.Name] = t.gather(slot, 1, old.Layers+1, cells)
		}
	}
	return cut
}
