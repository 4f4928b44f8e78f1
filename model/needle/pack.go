package needle

import (
	"fmt"
	"strings"

	"github.com/thimble/thimble/internal/packfile"
	"github.com/thimble/thimble/kernels"
	"github.com/thimble/thimble/model"
	"github.com/thimble/thimble/model/cact"
)

// Pack rewrites a .cact file in the kernels' layout. No weight changes: codes are interleaved, odd widths
// widened to 2 or 4 bits, and the small tensors become float32.
func Pack(w *packfile.Writer, file *cact.File) error {
	c := &file.Config
	for _, slot := range c.Layout() {
		t := file.Tensor(slot.Name)
		_, part, _ := strings.Cut(slot.Name, ".")
		var err error
		switch {
		case strings.HasPrefix(slot.Name, "mhc_phi"):
			for i, rows := 0, t.Rows/c.Layers; i < c.Layers && err == nil; i++ {
				err = packRows(w, cact.LayerName(i, slot.Name), t, i*rows, rows)
			}
		case t.DType == cact.CQ && !strings.Contains(slot.Name, "_head."):
			err = packRows(w, slot.Name, t, 0, t.Rows)
		case strings.Contains(slot.Name, "norm") || part == "pre_hada":
			weights := t.Floats()
			for i := range weights {
				weights[i]++ // the file's norms are centred on zero
			}
			w.Floats(slot.Name, weights)
		case part == "cond_v" || part == "w1a" || part == "w2a" || part == "w3a":
			w.Floats(slot.Name, transpose(t))
		default:
			w.Floats(slot.Name, t.Floats())
		}
		if err != nil {
			return fmt.Errorf("%s: %w", slot.Name, err)
		}
	}
	w.Raw("tokenizer", file.Tokenizer)
	return w.Finish(string(family(c)), c)
}

func family(c *cact.Config) model.Family {
	if c.Generation == 2 {
		return model.Needle2
	}
	return model.Needle3
}

func packRows(w *packfile.Writer, name string, t *cact.Tensor, first, rows int) error {
	m, err := kernels.NewMatrix(kernels.Shape{Rows: rows, Cols: t.Cols, Group: t.Group, Bits: (t.Bits + 1) &^ 1}, t.Levels())
	if err != nil {
		return err
	}
	codes, norms := make([]uint8, m.PaddedCols()), make([]uint16, t.Groups())
	for row := range rows {
		t.Codes(first+row, codes)
		t.Norms(first+row, norms)
		m.SetRow(row, codes, norms)
	}
	w.Raw(name, m.Bytes())
	return nil
}

func transpose(t *cact.Tensor) []float32 {
	out := make([]float32, t.Rows*t.Cols)
	for i, v := range t.Floats() {
		out[i%t.Cols*t.Rows+i/t.Cols] = v
	}
	return out
}
