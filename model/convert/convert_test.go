package convert

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/thimble/thimble/internal/safetensors"
	"github.com/thimble/thimble/internal/testenv"
	"github.com/thimble/thimble/model/cact"
	"github.com/thimble/thimble/tokenizer"
)

func pickled(name string) []byte {
	return testenv.Must(io.ReadAll(testenv.Must(gzip.NewReader(bytes.NewReader(testenv.Must(os.ReadFile("testdata/" + name + ".pkl.gz")))))))
}

func saved(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	return testenv.Must(path, os.WriteFile(path, content, 0o644))
}

func fixture(t testing.TB, name string) *cact.File {
	return testenv.Must(cact.Parse(testenv.Must(os.ReadFile(testenv.Fixture(t, name)))))
}

// ramp is the element at an index of any array in testdata.
func ramp(index int) float32 { return float32(index%61-30) / 32 }

func TestMatchesUpstream(t *testing.T) {
	const needle2, needle3 = "needle2-checkpoint.pkl", "needle3-checkpoint.safetensors"
	for _, c := range []struct {
		want, input string
		Options
	}{
		{"needle2-base", needle2, Options{Tokenizer: "needle2-512.model"}},
		{"needle2-base-w4", needle2, Options{Tokenizer: "needle2-odd.cact", Bits: "4"}},
		{"needle2-merged", needle2, Options{Tokenizer: "needle2-512.model", Adapter: "needle2-lora.pkl"}},
		{"needle3-base", needle3, Options{Tokenizer: "needle3-512.model"}},
		{"needle3-merged", needle3, Options{Tokenizer: "needle3-mixed.cact", Adapter: "needle3-lora.safetensors"}},
		{"needle3-rung3", needle3, Options{Tokenizer: "needle3-512.model", Depth: 3}},
		{"needle3-rung3", "needle3-base.cact", Options{Depth: 3}},
	} {
		t.Run(c.want, func(t *testing.T) {
			dir := testenv.Shared(t, "reference/convert")
			if c.Tokenizer != "" {
				c.Tokenizer = testenv.Fixture(t, c.Tokenizer)
			}
			if c.Adapter != "" {
				c.Adapter = filepath.Join(dir, c.Adapter)
			}
			got, want := testenv.Must(File(filepath.Join(dir, c.input), c.Options)), testenv.Must(os.ReadFile(filepath.Join(dir, c.want+".cact")))
			if len(got) != len(want) {
				t.Fatalf("%d bytes, want %d", len(got), len(want))
			}
			differing := 0
			for i := range got {
				if got[i] != want[i] {
					differing++
				}
			}
			t.Logf("%d of %d bytes differ", differing, len(got))
			// Only a value on the boundary of two levels, or of two float16 norms, may round the other way.
			ours, theirs := testenv.Must(cact.Parse(got)), testenv.Must(cact.Parse(want))
			if differing > 8 || !reflect.DeepEqual(ours.Config, theirs.Config) || !bytes.Equal(ours.Tokenizer, theirs.Tokenizer) {
				t.Errorf("got %+v\nwant %+v", ours.Config, theirs.Config)
			}
			for _, slot := range ours.Config.Layout() {
				if slot.DType != cact.CQ && !slices.Equal(ours.Tensor(slot.Name).Floats(), theirs.Tensor(slot.Name).Floats()) {
					t.Errorf("%s differs", slot.Name)
				}
			}
		})
	}
}

func TestEveryFormOfPickleGivesOneModel(t *testing.T) {
	options := Options{Tokenizer: testenv.Fixture(t, "needle2-odd.cact")}
	want := testenv.Must(File(saved(t, pickled("float16")), options))
	for _, name := range []string{"protocol3", "protocol5", "fortran4", "fortran5", "bfloat16"} {
		if got, err := File(saved(t, pickled(name)), options); !bytes.Equal(got, want) {
			t.Errorf("%s gives another model: %v", name, err)
		}
	}
	model := testenv.Must(cact.Parse(want))
	if got := model.Tensor("layer01.d2").Floats()[3]; got != ramp(16+3) {
		t.Errorf("d2 holds %v", got)
	}
	if embedding, other := model.Tensor("embedding").Bits, model.Tensor("layer00.q_proj").Bits; embedding != 3 || other != 2 {
		t.Errorf("widths of %d and %d, not the checkpoint's", embedding, other)
	}
}

func TestAdapterOfRankOne(t *testing.T) {
	c := testenv.Must(readCheckpoint(pickled("protocol3")))
	testenv.Must(c, c.adapt(pickled("adapter")))
	for i, got := range testenv.Must(c.values(cact.Slot{Name: "layer01.k_proj", Shape: []int{8, 16}})) {
		out, in := i/16, i%16
		if want := ramp(128+in*8+out) + 2*ramp(16+in)*ramp(8+out); got != want {
			t.Fatalf("[%d, %d] is %v, want %v", out, in, got, want)
		}
	}
	if got := testenv.Must(c.widths("")).of("embedding"); got != 4 {
		t.Errorf("width %d, not the adapter's", got)
	}
}

func TestBFloat16RoundsToEven(t *testing.T) {
	for value, want := range map[float32]float32{1 + 1./256: 1, 1 + 3./256: 1 + 1./64, -1 - 1.1/256: -1 - 1./128} {
		if got := round(value, safetensors.BF16); got != want {
			t.Errorf("%v rounds to %v, want %v", value, got, want)
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	good, adapter := pickled("float16"), pickled("adapter")
	edited := func(data []byte, old, new string) []byte { return bytes.Replace(data, []byte(old), []byte(new), 1) }
	model := testenv.Fixture(t, "needle2-odd.cact")
	for want, c := range map[string]struct {
		input []byte
		Options
	}{
		"neither safetensors nor a pickle":       {[]byte("PK\x03\x04 a zip file"), Options{}},
		"cut short":                              {good[:len(good)/2], Options{}},
		"older than protocol 3":                  {[]byte("\x80\x02}."), Options{}},
		"it is an adapter":                       {adapter, Options{}},
		"format_version 2":                       {edited(good, "format_version", "format_vershun"), Options{}},
		"has no tokenizer":                       {good, Options{}},
		"only the depth":                         {testenv.Must(os.ReadFile(model)), Options{Bits: "2"}},
		"only Needle 3":                          {good, Options{Depth: 1}},
		"array stack/layers/block/attn_gate":     {edited(good, "attn_gate", "attn_fate"), Options{Tokenizer: model}},
		"configuration needs [2 16 16]":          {edited(good, "num_kv_heads\x94K\x01", "num_kv_heads\x94K\x02"), Options{Tokenizer: model}},
		"embedding has a value that is not":      {edited(good, "\x80\xbb\x40\xbb", "\x00\x7e\x40\xbb"), Options{Tokenizer: model}},
		"is Needle 3's, but the model is":        {good, Options{Tokenizer: testenv.Fixture(t, "needle3-mixed.cact")}},
		"neither a SentencePiece":                {good, Options{Tokenizer: saved(t, []byte(`{"version":"1.0"}`))}},
		`not "8"`:                                {good, Options{Tokenizer: model, Bits: "8"}},
		"such as default=4":                      {good, Options{Tokenizer: model, Bits: "mhc=4"}},
		`starts with "embeding"`:                 {good, Options{Tokenizer: model, Bits: "embeding=4,default=2"}},
		`trained for the bits "4"`:               {good, Options{Tokenizer: model, Bits: "2", Adapter: saved(t, adapter)}},
		"not a Needle LoRA adapter":              {good, Options{Tokenizer: model, Adapter: saved(t, good)}},
		"x_proj/kernel/A is not for a layer's":   {good, Options{Tokenizer: model, Adapter: saved(t, edited(adapter, "k_proj", "x_proj"))}},
		"q_proj/kernel/B has the shape [2 1 8],": {good, Options{Tokenizer: model, Adapter: saved(t, edited(adapter, "k_proj", "q_proj"))}},
	} {
		if _, err := File(saved(t, c.input), c.Options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPickleIsOnlyData(t *testing.T) {
	const params = "\x80\x04}\x8c\x06params"
	for want, data := range map[string]string{
		"an object of class builtins.print": params + "\x8c\x08builtins\x8c\x05print\x93)Rs.",
		"cut short":                         "\x80\x04\x8e\xff\xff\xff\xff\xff\x00\x00\x00.", // claims a terabyte
		"too many or too deep":              params + "}\x94\x8c\x01ah\x00ss.",               // a dict that holds itself
		"too often":                         "\x80\x04}\x8c\x06config]\x94(" + strings.Repeat("h\x00", 50) + "es.",
		"far more than a checkpoint":        "\x80\x04" + strings.Repeat("(", 1<<20),
		"damaged":                           "\x80\x04}(Nu.", // a key without a value
		"no checkpoint needs":               "\x80\x04\xff.",
	} {
		if _, err := readArchive([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// gopickle prints the value that it cannot call, here a list of one long string many times over.
func TestSharedValuesAreNotMultiplied(t *testing.T) {
	const size = 1 << 16
	data := []byte("\x80\x04](X\x00\x00\x01\x00" + strings.Repeat("a", size) + "\x94" + strings.Repeat("h\x00", 1000) + "e)R.")
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := readArchive(data)
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; err == nil || used > 20*size {
		t.Errorf("%d bytes allocated, and %v", used, err)
	}
}

func TestPermutationsMatchNumPy(t *testing.T) {
	for name, halves := range map[string]bool{"needle3-trained.cact": false, "needle3-mixed.cact": true} {
		for _, tensorName := range []string{"hada_p1", "hada_p2"} {
			if want := fixture(t, name).Tensor(tensorName); !slices.Equal(permutation(want.Slot, halves), want.Floats()) {
				t.Errorf("%s of %s differs", tensorName, name)
			}
		}
	}
}

func TestSavedLadderOrderWins(t *testing.T) {
	c := checkpoint{config: cact.Config{Generation: 3, Layers: 4}, settings: settings{LadderOrder: []int{0, 3, 2, 1}}}
	if got := testenv.Must(c.ladder(3)); !slices.Equal(got, []int{0, 2, 3}) {
		t.Errorf("got %v", got)
	}
	c.settings.LadderOrder = []int{0, 3, 9}
	if _, err := c.ladder(3); err == nil {
		t.Error("a bad order is accepted")
	}
}

// The windows are those of upstream's kv_budget_window.
func TestWindowBudget(t *testing.T) {
	needle2, needle3, local := officialConfig(2), officialConfig(3), officialConfig(3)
	local.GlobalLayers = 0
	if got := fmt.Sprint(windowBudget(&needle2), windowBudget(&needle3), windowBudget(&local)); got != "704 3456 8192" {
		t.Errorf("got %s", got)
	}
}

func TestRandomHasOfficialGeometry(t *testing.T) {
	for _, generation := range []int{2, 3} {
		want := fixture(t, fmt.Sprintf("needle%d-fullsize.cact", generation))
		config := officialConfig(generation)
		if !reflect.DeepEqual(config, want.Config) {
			t.Errorf("got %+v\nwant %+v", config, want.Config)
		}
		widths := testenv.Must(chosenWidths(officialBits, &config))
		for _, slot := range config.Layout() {
			if slot.DType == cact.CQ && widths.of(slot.Name) != want.Tensor(slot.Name).Width() {
				t.Errorf("%s has the width %d", slot.Name, widths.of(slot.Name))
			}
		}
	}
}

func TestRandom(t *testing.T) {
	config := fixture(t, "needle3-mixed.cact").Config
	options := Options{Depth: 3, Bits: "attn.q_proj=ternary, attn=1, default=3"}
	data := testenv.Must(random(config, options))
	if !bytes.Equal(data, testenv.Must(random(config, options))) {
		t.Error("two runs differ")
	}
	model := testenv.Must(cact.Parse(data))
	for name, want := range map[string]cact.Width{"layer02.q_proj": cact.Ternary, "layer02.k_proj": 1, "embedding": 3} {
		tensor, squares := model.Tensor(name), 0.0
		for _, value := range tensor.Floats() {
			squares += float64(value * value)
		}
		if norm := math.Sqrt(squares / float64(tensor.Rows)); tensor.Width() != want || norm < 0.5 || norm > 1.5 {
			t.Errorf("%s has the width %d, and rows of length %v", name, tensor.Width(), norm)
		}
	}
	tok := testenv.Must(tokenizer.LoadSentencePiece(model.Tokenizer))
	if id, _ := tok.Control("</tool_result>"); id != 13 || tok.Len() != 512 || model.Config.Layers != 3 {
		t.Errorf("%d layers, %d tokens, and </tool_result> is %d", model.Config.Layers, tok.Len(), id)
	}
}

// convertsOrRefuses builds what it can, since reading is lazy, and requires the result to be whole.
func convertsOrRefuses(t *testing.T, c *checkpoint, vocabulary []byte) {
	widths, err := c.widths("")
	if err != nil {
		return
	}
	model, err := build(c.config, vocabulary, widths, c.values)
	if err != nil {
		return
	}
	if _, err := marshal(model); err != nil && !strings.Contains(err.Error(), "more memory") {
		t.Error(err)
	}
}

func FuzzCheckpoint(f *testing.F) {
	vocabulary := fixture(f, "needle2-odd.cact").Tokenizer
	for _, name := range []string{"float16", "protocol3", "fortran5", "bfloat16", "adapter"} {
		f.Add(pickled(name))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if c, err := readCheckpoint(data); err == nil {
			convertsOrRefuses(t, c, vocabulary)
		}
	})
}

func FuzzAdapter(f *testing.F) {
	vocabulary, base := fixture(f, "needle2-odd.cact").Tokenizer, *testenv.Must(readCheckpoint(pickled("float16")))
	f.Add(pickled("adapter"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if c := base; c.adapt(data) == nil {
			convertsOrRefuses(t, &c, vocabulary)
		}
	})
}

func FuzzSentencePieceModel(f *testing.F) {
	f.Add([]byte("\x0a\x0a\x0a\x01a\x15\x00\x00\x80\xbf\x18\x01" + "\x12\x0e\x18\x02\xc0\x02\x03\xc8\x02\x02\xd0\x02\x01\xd8\x02\x00" + "\x1a\x02\x18\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if model, err := parseSentencePiece(data, chatMarkers(3)); err == nil && len(model.Pieces) > len(data)/2 {
			t.Errorf("%d pieces from %d bytes", len(model.Pieces), len(data))
		}
	})
}

func BenchmarkRandom(b *testing.B) {
	for b.Loop() {
		testenv.Must(Random(3, Options{}))
	}
}
