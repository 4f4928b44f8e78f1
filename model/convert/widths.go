package convert

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/thimble/thimble/model/cact"
)

// headWidth is what Needle 3's probe heads are trained for.
const headWidth = 4

// widths gives a matrix the width of the longest key that starts its [commonName]. The key "" is the default.
type widths map[string]cact.Width

func (w widths) of(name string) cact.Width {
	if strings.Contains(name, "_head.") {
		return headWidth
	}
	name = commonName(name)
	for end := len(name); end > 0; end-- {
		if width, ok := w[name[:end]]; ok {
			return width
		}
	}
	return w[""]
}

// commonName turns "layer03.q_proj" into "attn.q_proj", since all layers take the same widths.
func commonName(name string) string {
	if owner, part, ok := strings.Cut(name, "."); ok && numbered(owner, "layer%d", new(int)) {
		return "attn." + part
	}
	return name
}

func parseWidths(text string) (widths, error) {
	names := map[string]cact.Width{"1": 1, "ternary": cact.Ternary, "1.58": cact.Ternary, "2": 2, "3": 3, "4": 4}
	w := make(widths)
	for entry := range strings.SplitSeq(text, ",") {
		key, value, ok := strings.Cut(entry, "=")
		if !ok {
			key, value = "", entry
		}
		if key, value = strings.TrimSpace(key), strings.TrimSpace(value); key == "default" {
			key = ""
		}
		if strings.TrimSpace(entry) == "" {
			continue
		}
		if w[key], ok = names[value]; !ok {
			return nil, fmt.Errorf("bits %q: a width is 1, ternary, 2, 3 or 4, not %q", text, value)
		}
	}
	if w[""] == 0 {
		return nil, fmt.Errorf("bits %q: add a width for the other matrices, such as default=4", text)
	}
	return w, nil
}

// chosenWidths reads a user's widths, where a key that names no matrix is a mistake.
func chosenWidths(text string, config *cact.Config) (widths, error) {
	w, err := parseWidths(text)
	layout := config.Layout()
	for key := range w {
		named := func(s cact.Slot) bool {
			return s.DType == cact.CQ && !strings.Contains(s.Name, "_head.") && strings.HasPrefix(commonName(s.Name), key)
		}
		if !slices.ContainsFunc(layout, named) {
			return nil, fmt.Errorf("bits %q: no matrix's name starts with %q; try embedding, attn, attn.q_proj, mhc, engram or engram0.tables", text, key)
		}
	}
	return w, err
}

// trainedWidths reads the widths that training recorded, whose keys may be paths of parameters.
func trainedWidths(text string) (widths, error) {
	recorded, err := parseWidths(text)
	site := regexp.MustCompile(`^engrams?_?(\d+)[./]?`)
	paths := strings.NewReplacer(blockPrefix+"self_attn/", "attn.", "layers/block/self_attn/", "attn.", "stack/", "",
		"embedding/embedding", "embedding", "/kernel", "", ".embedding", ".tables", "/", ".")
	w := make(widths)
	for key, width := range recorded {
		w[paths.Replace(site.ReplaceAllString(commonName(key), "engram$1."))] = width
	}
	return w, err
}
