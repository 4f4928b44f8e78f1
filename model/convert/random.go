package convert

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/thimble/thimble/internal/pieces"
	"github.com/thimble/thimble/model/cact"
)

const officialBits = "embedding=4,mhc=4,default=2"

// Random returns a .cact file with the geometry and widths of the official Needle 2 or Needle 3, and seeded random
// weights. It costs as much to run as the real model, and answers nonsense. Without Options.Tokenizer it makes one up.
func Random(generation int, options Options) ([]byte, error) {
	if options.Adapter != "" {
		return nil, errors.New("a random model takes no adapter")
	}
	return random(officialConfig(generation), options)
}

func officialConfig(generation int) cact.Config {
	s := defaultSettings(generation)
	s.Vocab, s.KVWindow = 8192, 256
	heads := []cact.ProbeHead{{Name: cact.ContrastiveHead, Probes: 4, Outputs: 128}, {Name: cact.ConfidenceHead, Probes: 8, Outputs: 1}}
	if generation == 2 {
		s.Layers = 27
	} else {
		s.QKDim, s.VDim, s.QKVTaps, s.Context, s.SlidingWindow, s.GlobalLayers = 48, 64, 3, 8192, 1024, []uint{4, 9, 14, 19}
		heads = []cact.ProbeHead{{Name: cact.ConfidenceHead, Probes: 4, Queries: 4, Outputs: 1}}
	}
	config := s.config(generation)
	config.ProbeHeads = heads
	return config
}

func random(config cact.Config, options Options) ([]byte, error) {
	if err := config.Check(); err != nil {
		return nil, err
	}
	layers, err := config.Ladder(options.Depth)
	if err != nil {
		return nil, err
	}
	widths, err := chosenWidths(cmp.Or(options.Bits, officialBits), &config)
	if err != nil {
		return nil, err
	}
	var vocabulary []byte
	if options.Tokenizer == "" {
		vocabulary, err = madeUpTokenizer(&config).Marshal()
	} else {
		vocabulary, err = readTokenizer(options.Tokenizer, &config)
	}
	if err != nil {
		return nil, err
	}
	source := rand.New(rand.NewPCG(1, 2))
	model, err := build(config, vocabulary, widths, func(slot cact.Slot) ([]float32, error) { return randomValues(slot, source), nil })
	if err != nil {
		return nil, err
	}
	return marshal(model.Keep(layers))
}

// randomValues keeps activations near 1, away from the overflows and denormals that would change a model's speed.
func randomValues(slot cact.Slot, source *rand.Rand) []float32 {
	if slot.DType == cact.FP32 {
		return permutation(slot, false)
	}
	cols := slot.Shape[len(slot.Shape)-1]
	mean, spread := float32(0), float32(0.2)
	switch _, part, _ := strings.Cut(slot.Name, "."); {
	case part == "d1" || part == "d2" || part == "d3" || part == "d4" || part == "gain":
		mean = 0.8
	case strings.HasSuffix(part, "taps"):
		mean = 0.4
	case slot.DType == cact.CQ || part == "proj" || strings.HasPrefix(part, "w"):
		spread = float32(math.Sqrt(3 / float64(cols)))
	}
	values := make([]float32, elements(slot.Shape))
	for i := range values {
		values[i] = mean + float32(spread*(2*source.Float32()-1))
	}
	return values
}

// madeUpTokenizer has Needle's markers, the bytes, printable ASCII, and then short runs of letters.
func madeUpTokenizer(config *cact.Config) *pieces.Model {
	model := &pieces.Model{Settings: pieces.Settings{EOS: 1, BOS: 2, Unknown: 3, DummyPrefix: config.Generation == 2, ByteFallback: true}}
	add := func(kind pieces.Kind, texts ...string) {
		for _, text := range texts {
			model.Pieces = append(model.Pieces, pieces.Piece{Text: []byte(text), Score: -float32(len(model.Pieces)), Kind: kind})
		}
	}
	add(pieces.Control, "<pad>", "</s>", "<s>")
	add(pieces.Unknown, "<unk>")
	add(pieces.UserDefined, chatMarkers(config.Generation)...)
	for value := range 256 {
		add(pieces.Byte, fmt.Sprintf("<0x%02X>", value))
	}
	for r := '!'; r <= '~'; r++ {
		add(pieces.Normal, string(r))
	}
	add(pieces.Normal, pieces.Space)
	const letters = "etaoinshrdlcumwfgypbvkjxqz"
	for stems := strings.Split(pieces.Space+letters, ""); len(model.Pieces) < config.OutVocab; stems = stems[1:] {
		for _, letter := range letters {
			stems = append(stems, stems[0]+string(letter))
			add(pieces.Normal, stems[len(stems)-1])
		}
	}
	model.Pieces = model.Pieces[:config.OutVocab]
	return model
}
