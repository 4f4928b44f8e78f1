package needle

import (
	"bytes"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/thimble/thimble/internal/packfile"
	"github.com/thimble/thimble/internal/safetensors"
	"github.com/thimble/thimble/internal/testenv"
	"github.com/thimble/thimble/kernels"
	"github.com/thimble/thimble/kvcache"
	"github.com/thimble/thimble/model/cact"
)

func packFixture(t testing.TB, name string, depth int) []byte {
	file := testenv.Must(testenv.Must(cact.Parse(testenv.Must(os.ReadFile(testenv.Fixture(t, name+".cact"))))).Rung(depth))
	var packed bytes.Buffer
	if err := Pack(packfile.NewWriter(&packed, name), file); err != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

func openFixture(t testing.TB, name string, depth, threads int) *Model {
	m := testenv.Must(New(testenv.Must(packfile.Parse(packFixture(t, name, depth))), threads))
	t.Cleanup(func() { m.Close() })
	return m
}

// tolerance is the largest absolute error of logits (and hidden states) and of heads, and the logits' least cosine.
type tolerance struct{ logits, heads, cosine float64 }

// int8Error is how far upstream's own int8 mode is from its float mode, from the reference manifest.
var int8Error = map[string]tolerance{
	"needle2-fullsize":  {0.231, 0.00444, 0.9997},
	"needle3-fullsize":  {0.261, 0.0078, 0.9997},
	"needle2-small":     {0.128, 0.00201, 0.9997},
	"needle2-mixed":     {0.106, 0, 0.9997},
	"needle2-odd":       {0.15, 0.01, 0.9997}, // upstream keeps this one's KV at 4 bits; we hold it to the 8-bit bounds
	"needle3-small":     {0.141, 0.00991, 0.9997},
	"needle3-mixed":     {0.131, 0, 0.9997},
	"needle3-fp16heads": {0.1, 0.00561, 0.9997},
}

func TestGoldens(t *testing.T) {
	for name, upstream := range int8Error {
		t.Run(name, func(t *testing.T) {
			fullSize := strings.HasSuffix(name, "fullsize")
			if fullSize && testing.Short() {
				t.Skip("-short leaves out the full-size models")
			}
			data := testenv.Must(os.ReadFile(testenv.Fixture(t, name+".golden.safetensors")))
			file := testenv.Must(safetensors.Open(bytes.NewReader(data), int64(len(data))))
			for _, tensor := range file.Names() {
				scenario, ok := strings.CutSuffix(tensor, ".tokens")
				if !ok {
					continue
				}
				depth, _ := strconv.Atoi(strings.TrimPrefix(scenario, "rung"))
				m := openFixture(t, name, depth, 1)
				g := golden{file, scenario, 7}
				if fullSize {
					g.sinks = 40
				}
				t.Run(scenario+"/int8", func(t *testing.T) {
					g.check(t, m.NewSession().(*session), tolerance{2 * upstream.logits, 2 * upstream.heads, upstream.cosine})
				})
				t.Run(scenario+"/float", func(t *testing.T) {
					if fullSize && len(g.ints("tokens")) > 16 && os.Getenv("THIMBLE_TEST_LONG") == "" {
						t.Skip("takes many seconds: set THIMBLE_TEST_LONG=1")
					}
					g.check(t, newFloatSession(m), tolerance{1e-4, 1e-5, 0.999999})
				})
			}
		})
	}
}

// golden is one scenario of a golden file.
type golden struct {
	file     *safetensors.File
	scenario string
	sinks    int
}

func (g golden) ints(name string) []int32 {
	return testenv.Must(testenv.Must(g.file.Tensor(g.scenario + "." + name)).Ints())
}

func (g golden) floats(name string) []float32 {
	if tensor, err := g.file.Tensor(g.scenario + "." + name); err == nil {
		return testenv.Must(tensor.Floats())
	}
	return nil
}

func wantClose(t *testing.T, what string, got, want []float32, within float64) {
	t.Helper()
	var worst float64
	for i := range want {
		worst = max(worst, math.Abs(float64(got[i]-want[i])))
	}
	t.Logf("%s: off by %.2g", what, worst)
	if len(got) != len(want) || !(worst <= within) {
		t.Errorf("%s: off by %g, more than %g", what, worst, within)
	}
}

func (g golden) check(t *testing.T, s *session, within tolerance) {
	tokens, want := g.ints("tokens"), g.floats("logits")
	got := g.logits(t, s, tokens)
	wantClose(t, "logits", got, want, within.logits)
	for i := 0; i < len(want); i += s.config.OutVocab {
		a, b := got[i:][:s.config.OutVocab], want[i:][:s.config.OutVocab]
		if cosine := float64(kernels.Dot(a, b)) / math.Sqrt(float64(kernels.Dot(a, a)*kernels.Dot(b, b))); cosine < within.cosine {
			t.Fatalf("logits have a cosine of %f", cosine)
		}
	}

	if want := g.floats("confidence"); want != nil { // pooled while the logits were read
		wantClose(t, "confidence", []float32{testenv.Must(s.Confidence())}, want, within.heads)
	}
	for _, name := range []string{"contrastive", "embedding"} {
		if want := g.floats(name); want != nil {
			wantClose(t, name, testenv.Must(s.Embed(t.Context(), tokens)), want, within.heads)
		}
	}
	if want := g.floats("router"); want != nil {
		wantClose(t, "router", testenv.Must(s.readWith(t.Context(), s.model.heads[cact.RouterHead], tokens)), want, within.heads)
	}
	if want := g.floats("hidden"); want != nil {
		check(t, s.Reset(nil, 0))
		cells := &cellRecorder{make([]float32, len(want)), s.config.Layers + 1}
		s.observer = cells
		check(t, s.feedWhole(t.Context(), tokens))
		wantClose(t, "hidden states", cells.cells, want, within.logits)
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (g golden) logits(t *testing.T, s *session, tokens []int32) (logits []float32) {
	check(t, s.Reset(nil, 0))
	if g.scenario != "window" {
		check(t, s.feedWhole(t.Context(), nil))
	}
	feed := func(end int) {
		if g.scenario == "sink" && s.Position() <= g.sinks && end > g.sinks {
			check(t, s.Reset(nil, 0))
			prefix := testenv.Must(s.Pin(t.Context(), tokens[:g.sinks]))
			if prefix == nil { // the float cache
				check(t, s.window.Reset(nil, g.sinks, s.config.KVWindow))
			} else {
				check(t, s.Reset([]*kvcache.Block{prefix}, g.sinks))
			}
		}
		check(t, s.Feed(t.Context(), tokens[s.Position():end]))
	}
	for _, row := range g.ints("rows") {
		feed(int(row) + 1)
		s.Logits()
		logits = append(logits, s.scores[:s.config.OutVocab]...)
	}
	feed(len(tokens))
	return logits
}

// cellRecorder keeps one batch of cells, by token and row.
type cellRecorder struct {
	cells []float32
	rows  int
}

func (r *cellRecorder) observe(_ *kernels.Team, row int, cells kvcache.Rows, tokens int) {
	for token := range tokens {
		copy(r.cells[(token*r.rows+row)*cells.Stride:], cells.Row(token))
	}
}
