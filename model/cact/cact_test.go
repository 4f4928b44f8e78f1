package cact_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/thimble/thimble/internal/pieces"
	"github.com/thimble/thimble/internal/safetensors"
	"github.com/thimble/thimble/internal/testenv"
	"github.com/thimble/thimble/model/cact"
)

func fixture(t testing.TB, name string) []byte {
	return testenv.Must(os.ReadFile(testenv.Fixture(t, name)))
}

func marshal(f *cact.File) []byte {
	var out bytes.Buffer
	return testenv.Must(&out, f.Write(&out)).Bytes()
}

func noise(slot cact.Slot) []float32 {
	count := 1
	for _, n := range slot.Shape {
		count *= n
	}
	source, values := rand.New(rand.NewPCG(uint64(count), uint64(len(slot.Name)))), make([]float32, count)
	for i := range values {
		if values[i] = float32(source.NormFloat64()); slot.DType == cact.FP32 {
			values[i] = float32(count - 1 - i)
		}
	}
	return values
}

// tiny returns a model of a few kilobytes that has every kind of tensor, at the widths given in turn.
func tiny(t testing.TB, generation int, widths ...cact.Width) *cact.File {
	c := cact.Config{
		Generation: generation, Vocab: 64, OutVocab: 64, Width: 24, Layers: 3, Lanes: 2, Heads: 2, KVHeads: 1, QKDim: 4, VDim: 4,
		Context: 32, RopeTheta: 10000, KVWindow: 8, KVBits: 8, Group: 32,
		Engram:     cact.Engram{Layers: []int{1, 2}, Orders: []int{2, 3}, Tables: 2, Slots: 3, SubDim: 12, Taps: 2, Dilation: 3},
		ProbeHeads: []cact.ProbeHead{{Name: cact.ContrastiveHead, Probes: 2, Outputs: 4}, {Name: cact.ConfidenceHead, Probes: 1, Outputs: 1}},
	}
	if generation == 3 {
		c.OutVocab, c.VDim, c.QKVTaps, c.SlidingWindow, c.GlobalLayers = 60, 6, 2, 4, 0b100
		c.ProbeHeads = []cact.ProbeHead{{Name: cact.ConfidenceHead, Probes: 2, Queries: 3, Outputs: 1}, {Name: cact.RouterHead, Probes: 1, Queries: 1, Outputs: 3}}
	}
	for i, level := range testenv.Must(cact.Parse(fixture(t, "needle3-mixed.cact"))).Config.Codebooks {
		c.Codebooks[i] = 2 * level // from groups of 128
	}
	vocabulary, turn := &pieces.Model{Pieces: []pieces.Piece{{Text: []byte("a")}, {Text: []byte("b")}}}, 0
	return testenv.Must(cact.Build(c, testenv.Must(vocabulary.Marshal()), func(slot cact.Slot) ([]float32, cact.Width, error) {
		turn++
		return noise(slot), widths[turn%len(widths)], nil
	}))
}

func TestRowsMatchUpstream(t *testing.T) {
	for _, name := range []string{"needle2-odd", "needle2-mixed", "needle2-small", "needle3-mixed", "needle3-small", "needle3-fp16heads"} {
		t.Run(name, func(t *testing.T) {
			f, data := testenv.Must(cact.Parse(fixture(t, name+".cact"))), fixture(t, name+".golden.safetensors")
			goldens, checked := testenv.Must(safetensors.Open(bytes.NewReader(data), int64(len(data)))), 0
			for _, key := range goldens.Names() {
				tensorName, ok := strings.CutPrefix(key, "dequant.")
				if !ok {
					continue
				}
				tensor, want := f.Tensor(tensorName), testenv.Must(testenv.Must(goldens.Tensor(key)).Floats())
				all := tensor.Floats()
				got := slices.Concat(all[:tensor.Cols], all[len(all)-tensor.Cols:])
				if !slices.EqualFunc(got, want, func(a, b float32) bool { return math.Abs(float64(a-b)) < 2e-6 }) {
					t.Errorf("%s: %v..., want %v...", tensorName, got[:4], want[:4])
				}
				checked++
			}
			if checked < 5*f.Config.Layers {
				t.Errorf("only %d goldens", checked)
			}
		})
	}
}

func TestGeometry(t *testing.T) {
	got := testenv.Must(cact.Parse(fixture(t, "needle3-mixed.cact"))).Config
	want := cact.Config{
		Generation: 3, Vocab: 576, OutVocab: 512, Width: 160, Layers: 4, Lanes: 4, Heads: 5, KVHeads: 1, QKDim: 24, VDim: 40,
		Context: 512, RopeTheta: 10000, KVWindow: 24, KVBits: 8, SlidingWindow: 16, GlobalLayers: 0b10, QKVTaps: 3,
		Engram: cact.Engram{Layers: []int{0, 2}, Orders: []int{2, 3}, Tables: 4, Slots: 251, SubDim: 40, Taps: 4, Dilation: 3, SeedHeads: 4},
		Group:  128, Codebooks: got.Codebooks,
	}
	if !reflect.DeepEqual(got, want) || got.Global(0) || !got.Global(1) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestProbeHeads(t *testing.T) {
	for name, want := range map[string]string{
		"needle2-odd":       "[{confidence_head 8 0 1}]",
		"needle2-fullsize":  "[{contrastive_head 4 0 128} {confidence_head 8 0 1}]",
		"needle3-fullsize":  "[{confidence_head 4 4 1}]",
		"needle3-fp16heads": "[{embedding_head 2 3 48} {confidence_head 3 2 1} {router_head 1 1 3}]",
	} {
		t.Run(name, func(t *testing.T) {
			f := testenv.Must(cact.Parse(fixture(t, name+".cact")))
			if got := fmt.Sprint(f.Config.ProbeHeads); got != want {
				t.Errorf("got %s", got)
			}
			exercise(t, f)
		})
	}
}

func TestWriteGivesUpstreamsBytes(t *testing.T) {
	for _, name := range []string{"needle2-odd.cact", "needle2-trained.cact", "needle3-mixed.cact"} {
		if data := fixture(t, name); !bytes.Equal(marshal(testenv.Must(cact.Parse(data))), data) {
			t.Errorf("%s changed", name)
		}
	}
}

// The Lloyd-Max distortions of a normal variable are the textbook's.
func TestQuantisationError(t *testing.T) {
	for width, distortion := range map[cact.Width]float64{1: 0.363, cact.Ternary: 0.190, 2: 0.1175, 3: 0.0345, 4: 0.0095} {
		tensor := testenv.Must(cact.Parse(marshal(tiny(t, 3, width)))).Tensor("embedding")
		want, sum := noise(tensor.Slot), 0.0
		for i, got := range tensor.Floats() {
			sum += math.Pow(float64(got-want[i]), 2)
		}
		// A quarter of each group is padding, which takes its share of the error.
		if ratio := sum / float64(len(want)) / distortion; tensor.Width() != width || ratio < 0.5 || ratio > 1 {
			t.Errorf("width %d read as %d, with %.2f times the distortion", width, tensor.Width(), ratio)
		}
	}
}

func TestLadder(t *testing.T) {
	c := cact.Config{Generation: 3, Layers: 20}
	for depth, want := range map[int][]int{2: {0, 19}, 3: {0, 9, 19}, 4: {0, 9, 14, 19}, 8: {0, 4, 6, 9, 11, 14, 16, 19}} {
		if got := testenv.Must(c.Ladder(depth)); !slices.Equal(got, want) {
			t.Errorf("depth %d keeps %v, want %v", depth, got, want)
		}
	}
	for _, bad := range []struct{ generation, depth int }{{3, 1}, {3, 21}, {3, -1}, {2, 8}} {
		c.Generation = bad.generation
		if _, err := c.Ladder(bad.depth); err == nil {
			t.Errorf("%+v is accepted", bad)
		}
	}
}

func TestRung(t *testing.T) {
	full := tiny(t, 3, 2, 3, cact.Ternary)
	cut := testenv.Must(cact.Parse(marshal(testenv.Must(full.Rung(2)))))
	if c := cut.Config; c.Layers != 2 || c.GlobalLayers != 0b10 || !slices.Equal(c.Engram.Layers, []int{1}) {
		t.Fatalf("%+v", c)
	}
	without := func(name string, from, to int) []float32 { return slices.Delete(full.Tensor(name).Floats(), from, to) }
	for name, want := range map[string][]float32{
		"layer01.q_proj":         full.Tensor("layer02.q_proj").Floats(),
		"engram0.tables":         full.Tensor("engram1.tables").Floats(),
		"mhc_a_res":              without("mhc_a_res", 1, 2),
		"mhc_phi_res":            without("mhc_phi_res", 4*48, 8*48),
		"confidence_head.probes": without("confidence_head.probes", 4*24, 6*24),
		"router_head.row_bias":   without("router_head.row_bias", 2, 3),
	} {
		if !slices.Equal(cut.Tensor(name).Floats(), want) {
			t.Errorf("%s is cut wrongly", name)
		}
	}
}

// Places in a Needle 3 file.
const (
	contextAt   = 4 * 13
	directoryAt = 196 + 4*28
	recordSize  = 44
)

func TestBadFilesSayWhatIsWrong(t *testing.T) {
	f := tiny(t, 3, 4)
	good, layout := marshal(f), f.Config.Layout()
	record := func(name string) int {
		return directoryAt + recordSize*slices.IndexFunc(layout, func(s cact.Slot) bool { return s.Name == name })
	}
	content := func(record int) int { return int(binary.LittleEndian.Uint64(good[record+20:])) }
	with := func(changes ...int) []byte {
		data := slices.Clone(good)
		for change := range slices.Chunk(changes, 2) {
			binary.LittleEndian.PutUint32(data[change[0]:], uint32(change[1]))
		}
		return data
	}
	last := directoryAt + recordSize*len(layout)
	for want, data := range map[string][]byte{
		`not a .cact file: it starts with "GGUF`: []byte("GGUF and so on"),
		"neither Needle 2 nor Needle 3":          with(0, 0x05E12A85),
		"cut short in its header":                good[:100],
		"no room for a directory":                with(4, 1<<30),
		fmt.Sprintf("9000 of %d", len(good)):     good[:9000],
		"speech model":                           with(record("hada_p1")+4, 13, content(record("hada_p1")), int(math.Float32bits(3246))),
		"no tokenizer":                           with(4, len(layout)),
		"the context is -1":                      with(contextAt, -1),
		"more memory than a file":                with(contextAt, cact.MaxContext),
		"layer00.q_proj is CQ [9 24], not":       with(record("layer00.q_proj")+4, 9),
		"embedding has the unknown width 6":      with(record("embedding")+40, 6),
		"embedding has 1152 bytes, not 640":      with(record("embedding")+40, 2),
		"has groups of 64":                       with(record("mhc_phi_pre")+36, 64),
		"overlaps":                               with(record("final_norm")+20, content(record("embedding"))),
		"hada_p2 is not a permutation":           with(content(record("hada_p2")), 0),
		"unknown kind 0":                         with(content(record(cact.ManifestName)), 0),
		"a special id of 2":                      with(content(last)+12, 2),
	} {
		if _, err := cact.Parse(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for size := 0; size < len(good); size += 13 {
		if _, err := cact.Parse(good[:size]); err == nil || size >= 4 && !strings.Contains(err.Error(), "cut short") {
			t.Fatalf("%d bytes: %v", size, err)
		}
	}
}

// exercise uses a file as an engine would.
func exercise(t *testing.T, f *cact.File) {
	t.Helper()
	for _, slot := range f.Config.Layout() {
		tensor := f.Tensor(slot.Name)
		if !slices.Equal(tensor.Shape, slot.Shape) {
			t.Fatalf("%s has the shape %v, want %v", slot.Name, tensor.Shape, slot.Shape)
		}
		tensor.Row(tensor.Rows-1, make([]float32, tensor.Cols))
		if tensor.DType == cact.CQ {
			codes := make([]uint8, tensor.Groups()*tensor.Group)
			tensor.Codes(tensor.Rows-1, codes)
			tensor.Norms(tensor.Rows-1, make([]uint16, tensor.Groups()))
			if int(slices.Max(codes)) >= len(tensor.Levels()) {
				t.Fatalf("%s has the code %d of %d", slot.Name, slices.Max(codes), len(tensor.Levels()))
			}
		}
	}
}

func parseAndExercise(t *testing.T, data []byte) {
	if f, err := cact.Parse(data); err == nil {
		exercise(t, f)
		if cut, err := f.Rung(2); err == nil {
			exercise(t, cut)
		}
	}
}

func TestAnyHeaderWordMayBeDamaged(t *testing.T) {
	for _, generation := range []int{2, 3} {
		good := marshal(tiny(t, generation, 1, 2, 3, 4, cact.Ternary))
		for at := 0; at < directoryAt+3*recordSize; at += 4 {
			for _, value := range []uint32{0, 1, 2, 17, 1 << 16, math.MaxInt32, 1 << 31, math.MaxUint32} {
				data := slices.Clone(good)
				binary.LittleEndian.PutUint32(data[at:], value)
				parseAndExercise(t, data)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(marshal(tiny(f, 2, 1, 2, 3, 4, cact.Ternary)))
	f.Add(marshal(tiny(f, 3, 1, 2, 3, 4, cact.Ternary)))
	f.Fuzz(parseAndExercise)
}

func BenchmarkParse(b *testing.B) {
	data := fixture(b, "needle3-fullsize.cact")
	b.ReportAllocs()
	for b.Loop() {
		testenv.Must(cact.Parse(data))
	}
}

func BenchmarkEngramRow(b *testing.B) {
	tables := testenv.Must(cact.Parse(fixture(b, "needle3-fullsize.cact"))).Tensor("engram0.tables")
	row := make([]float32, tables.Cols)
	b.ReportAllocs()
	for b.Loop() {
		tables.Row(7, row)
	}
}
