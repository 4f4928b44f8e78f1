package convert

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/thimble/thimble/model/cact"
)

const (
	checkpointVersion = 2
	blockPrefix       = "stack/layers/block/"
)

// checkpoint is a trained model: Flax parameters, those of the layers stacked along a first axis.
type checkpoint struct {
	*archive
	settings settings
	config   cact.Config
	adapter  *adapter // or nil
}

func readCheckpoint(data []byte) (*checkpoint, error) {
	a, err := readArchive(data)
	if err != nil {
		return nil, err
	}
	var version int
	if err := a.field("format_version", &version); err != nil {
		return nil, err
	}
	switch {
	case a.has(adapterPrefix):
		return nil, errors.New("it is an adapter, which needs a checkpoint to be merged into")
	case a.has("encoder/") && a.has("stem/"):
		return nil, errors.New("it is a speech model (Whistle), not Needle 2 or Needle 3")
	case version != checkpointVersion:
		return nil, fmt.Errorf("it is not a Needle checkpoint of format_version %d", checkpointVersion)
	case a.has("ab_scales/"):
		return nil, errors.New("it was trained with ab_scales, which a .cact file cannot hold")
	}
	generation := 2
	if a.has(blockPrefix + "hadamard_mlp/w1a") {
		generation = 3
	}
	c := &checkpoint{archive: a, settings: defaultSettings(generation)}
	if err := a.field("config", &c.settings); err != nil {
		return nil, err
	}
	c.config = c.settings.config(generation)
	for _, name := range cact.HeadNames(generation) {
		if !a.has(name + "/") {
			continue
		}
		head := cact.ProbeHead{Name: name, Probes: a.axis(name+"/probes", 1), Outputs: a.axis(name+"/proj/kernel", 0)}
		if generation == 3 {
			head.Queries = a.axis(name+"/query", 1)
		}
		c.config.ProbeHeads = append(c.config.ProbeHeads, head)
	}
	return c, c.config.Check()
}

func (a *archive) has(prefix string) bool {
	for path := range a.arrays {
		if strings.HasPrefix(path, prefix) {
			return true
		}
	}
	return false
}

// origin is where a checkpoint keeps a slot's values.
type origin struct {
	path  string
	shape []int
	layer int // the index along the first axis, or -1 for the whole array
}

func (c *checkpoint) origin(slot cact.Slot) origin {
	layers, e := c.config.Layers, &c.config.Engram
	owner, part, _ := strings.Cut(slot.Name, ".")
	o := origin{shape: slot.Shape, layer: -1}
	if strings.HasSuffix(part, "proj") {
		part, o.shape = part+"/kernel", []int{slot.Shape[1], slot.Shape[0]}
	}
	var site int
	switch {
	case owner == "embedding":
		o.path = "embedding/embedding"
	case owner == "final_norm":
		o.path = "stack/final_norm/scale"
	case strings.HasPrefix(owner, "mhc_phi"):
		o.path, o.shape = "stack/"+owner, []int{layers, slot.Shape[1], slot.Shape[0] / layers}
	case strings.HasPrefix(owner, "mhc_"):
		o.path = "stack/" + owner
	case numbered(owner, "layer%d", &o.layer):
		o.path, o.shape = blockPrefix+blockPath(part), slices.Concat([]int{layers}, o.shape)
		if part == "attn_gate" {
			o.shape = o.shape[:1]
		}
	case numbered(owner, "engram%d", &site):
		if part == "tables" {
			part, o.shape = "embedding", []int{e.Tables, e.Slots, e.SubDim}
		}
		o.path = fmt.Sprintf("engrams_%d/%s", site, part)
	case part == "bias":
		o.path = owner + "/proj/bias"
	case part == "probes" && c.config.Generation == 3:
		o.path, o.shape = owner+"/probes", []int{layers + 1, slot.Shape[0] / (layers + 1), slot.Shape[1]}
	default:
		o.path = owner + "/" + part
	}
	return o
}

func numbered(name, format string, number *int) bool {
	_, err := fmt.Sscanf(name, format, number)
	return err == nil
}

func blockPath(part string) string {
	switch part {
	case "norm_in":
		return "ZCRMSNorm_0/scale"
	case "post_norm":
		return "post_attn_norm/scale"
	case "pre_hada":
		return "pre_hada_norm/scale"
	case "q_norm", "k_norm":
		return "self_attn/" + part + "/scale"
	case "attn_gate":
		return part
	}
	if strings.HasSuffix(part, "/kernel") || strings.HasSuffix(part, "_taps") {
		return "self_attn/" + part
	}
	return "hadamard_mlp/" + part
}

// values returns a slot's values, with the adapter merged.
func (c *checkpoint) values(slot cact.Slot) ([]float32, error) {
	if strings.HasPrefix(slot.Name, "hada_p") {
		return permutation(slot, len(c.settings.LadderWidths) > 0), nil
	}
	o := c.origin(slot)
	source, err := c.array(o.path, o.shape...)
	switch absent := errors.Is(err, errNoArray); {
	case absent && strings.HasSuffix(o.path, "/proj/bias") && !strings.HasPrefix(o.path, cact.ConfidenceHead):
		return make([]float32, slot.Shape[0]), nil
	case absent && o.path == cact.RouterHead+"/calibration":
		return []float32{0.9, 0, 0.6}, nil // as Needle starts it
	case err != nil:
		return nil, err
	}
	index, parts := 0, 1
	if o.layer >= 0 {
		index, parts = o.layer, c.config.Layers
	}
	values, err := source.part(index, parts)
	if err == nil && c.adapter != nil {
		err = c.adapter.merge(values, source.dtype, o.path, index)
	}
	if err != nil {
		return nil, err
	}
	if strings.HasSuffix(o.path, "/kernel") || strings.HasPrefix(slot.Name, "mhc_phi") {
		return transposed(values, o.shape[len(o.shape)-2], o.shape[len(o.shape)-1]), nil
	}
	return values, nil
}

// transposed transposes each of a run of matrices: Flax keeps a matrix as [inputs, outputs].
func transposed(values []float32, rows, cols int) []float32 {
	out := make([]float32, len(values))
	for start := 0; start < len(values); start += rows * cols {
		for row := range rows {
			for col, value := range values[start+row*cols:][:cols] {
				out[start+col*rows+row] = value
			}
		}
	}
	return out
}

// widths returns the widths asked for, or else those that Needle's exporter would choose.
func (c *checkpoint) widths(asked string) (widths, error) {
	trained, tuned := "", c.adapter != nil && c.adapter.trainedBits != ""
	if tuned {
		trained = c.adapter.trainedBits
	} else if c.config.Generation == 2 {
		trained = c.settings.WeightBits
	}
	if asked != "" && !tuned {
		return chosenWidths(asked, &c.config)
	}
	w, err := trainedWidths(cmp.Or(trained, "4"))
	if err != nil || asked == "" {
		return w, err
	}
	chosen, err := chosenWidths(asked, &c.config)
	if err == nil && slices.ContainsFunc(c.config.Layout(), func(s cact.Slot) bool { return s.DType == cact.CQ && w.of(s.Name) != chosen.of(s.Name) }) {
		err = fmt.Errorf("the adapter was trained for the bits %q, not %q", trained, asked)
	}
	return w, err
}
