package load_test

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/thimble/thimble/internal/load"
	"github.com/thimble/thimble/internal/packfile"
	"github.com/thimble/thimble/internal/testenv"
	"github.com/thimble/thimble/kernels"
	"github.com/thimble/thimble/tokenizer"
)

// FuzzPackedModel patches a packed file at a place in its directory or in a matrix's header, repairs the
// checksum, and runs whatever loads.
func FuzzPackedModel(f *testing.F) {
	var files [][]byte
	for _, name := range []string{"needle2-odd.cact", "needle3-mixed.cact"} {
		path := filepath.Join(f.TempDir(), "packed")
		check(f, load.Export(f.Context(), testenv.Fixture(f, name), path, load.Options{CacheDir: f.TempDir()}))
		files = append(files, read(f, path))
	}
	files = append(files, tinySmol(f))
	for file := range files {
		for place := range 3 {
			f.Add(uint8(file), uint8(place), uint32(90), []byte("7"))
			f.Add(uint8(file), uint8(place), uint32(0), []byte{})
		}
	}
	f.Fuzz(func(t *testing.T, file, place uint8, offset uint32, patch []byte) {
		data := slices.Clone(files[int(file)%len(files)])
		directory, end := bytes.LastIndex(data, []byte(`{"family"`)), len(data)-4
		switch offset := int(offset >> 1); place % 3 {
		case 0: // the settings
			copy(data[directory+offset%700:end], patch)
		case 1: // the sections
			copy(data[directory+offset%(end-directory):end], patch)
		default: // the start of a section, or its inside
			copy(data[(offset/16*64+offset%16)%directory:end], patch)
		}
		binary.LittleEndian.PutUint32(data[end:], crc32.Checksum(data[:end], crc32.MakeTable(crc32.Castagnoli)))
		m, err := load.Bytes(data, load.Options{Threads: 1})
		if err != nil {
			if len(patch) == 0 {
				t.Fatal(err)
			}
			return
		}
		defer m.Close()
		s, tokens := m.NewSession(), m.Tokenizer().Encode(nil, "turn it on")
		check(t, s.Reset(nil, 0))
		if s.Feed(t.Context(), tokens) == nil && len(s.Logits()) != m.Info().Vocab {
			t.Fatal("the logits do not cover the vocabulary")
		}
		_, _ = s.Confidence()
		_, _ = s.Embed(t.Context(), tokens)
	})
}

// tinySmol returns a packed file of one narrow layer.
func tinySmol(t testing.TB) []byte {
	blob, err := tokenizer.CompileBPE(read(t, "../../tokenizer/testdata/small.json"))
	check(t, err)
	vocabulary, err := tokenizer.LoadBPE(blob)
	check(t, err)
	var b bytes.Buffer
	w := packfile.NewWriter(&b, "tiny")
	w.Raw("tokenizer", blob)
	w.Raw("head", nil)
	for name := range strings.FieldsSeq("embedding_scale embedding_mean norm layers.0.input_layernorm " +
		"layers.0.self_attn.mix_scale layers.0.post_attention_layernorm") {
		w.Floats(name, slices.Repeat([]float32{1}, 64))
	}
	matrix := func(name string, rows int) {
		m, err := kernels.NewMatrix(kernels.Shape{Rows: rows, Cols: 64, Group: 64, Bits: 5}, nil)
		check(t, err)
		w.Raw(name, m.Bytes())
	}
	matrix("embed_tokens", vocabulary.Len())
	for name := range strings.FieldsSeq("self_attn.q self_attn.k self_attn.v self_attn.o mlp.gate mlp.up mlp.down") {
		matrix("layers.0."+name+"_proj", 64)
	}
	check(t, w.Finish("smol", map[string]int{
		"vocab_size": vocabulary.Len(), "hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 1,
		"num_attention_heads": 2, "num_key_value_heads": 2, "max_position_embeddings": 99, "rope_theta": 100,
	}))
	return b.Bytes()
}
