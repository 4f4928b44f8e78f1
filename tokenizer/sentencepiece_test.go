package tokenizer_test

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/thimble/thimble/internal/pieces"
	"github.com/thimble/thimble/internal/testenv"
	"github.com/thimble/thimble/model/cact"
	"github.com/thimble/thimble/tokenizer"
)

func needleBlob(t testing.TB, model string) []byte {
	return testenv.Must(cact.Parse(testenv.Must(os.ReadFile(testenv.Fixture(t, model))))).Tokenizer
}

func needleTokenizer(t testing.TB, model string) tokenizer.Tokenizer {
	return testenv.Must(tokenizer.LoadSentencePiece(needleBlob(t, model)))
}

// encodeWithMarkers encodes as the library does, which finds user-defined pieces in the text.
func encodeWithMarkers(tok tokenizer.Tokenizer, model *pieces.Model, text string) (ids []int32) {
	if model.DummyPrefix && text != "" {
		text = " " + text
	}
	for {
		at, marker := len(text), ""
		for _, piece := range model.Pieces {
			if piece.Kind != pieces.UserDefined {
				continue
			}
			if i := strings.Index(text, string(piece.Text)); i >= 0 && i < at {
				at, marker = i, string(piece.Text)
			}
		}
		if ids = tok.Encode(ids, text[:at]); marker == "" {
			return ids
		}
		id, _ := tok.Control(marker)
		ids, text = append(ids, id), text[at+len(marker):]
	}
}

func TestSentencePieceMatchesTheLibrary(t *testing.T) {
	for name, modelName := range map[string]string{
		"needle2-512": "needle2-odd", "needle3-512": "needle3-mixed", "needle2-8192": "needle2-fullsize", "needle3-8192": "needle3-fullsize",
	} {
		t.Run(name, func(t *testing.T) {
			var file struct {
				Cases []struct {
					Text   string
					IDs    []int32
					RefIDs []int32 `json:"ref_ids"`
				}
			}
			if err := json.Unmarshal(testenv.Must(os.ReadFile(testenv.Fixture(t, name+".tokenizer.json"))), &file); err != nil || len(file.Cases) == 0 {
				t.Fatalf("%d cases, %v", len(file.Cases), err)
			}
			blob := needleBlob(t, modelName+".cact")
			tok, model := testenv.Must(tokenizer.LoadSentencePiece(blob)), testenv.Must(pieces.Parse(blob))
			checkVocabulary(t, tok, "text")
			for _, c := range file.Cases {
				if c.RefIDs != nil {
					c.IDs = c.RefIDs
				}
				if got := encodeWithMarkers(tok, model, c.Text); !slices.Equal(got, c.IDs) {
					t.Errorf("%q: %v, want %v", c.Text, got, c.IDs)
				}
			}
		})
	}
}

func TestSentencePieceStart(t *testing.T) {
	for model, want := range map[string][]int32{"needle2-odd.cact": {2, 392}, "needle3-mixed.cact": {2}} {
		if got := needleTokenizer(t, model).Start(); !slices.Equal(got, want) {
			t.Errorf("%s starts with %v, want %v", model, got, want)
		}
	}
}

func TestSentencePieceWithoutByteFallback(t *testing.T) {
	model := testenv.Must(pieces.Parse(needleBlob(t, "needle3-mixed.cact")))
	model.ByteFallback = false
	if got := testenv.Must(tokenizer.LoadSentencePiece(testenv.Must(model.Marshal()))).Encode(nil, "\u4f60"); !slices.Equal(got, []int32{model.Unknown}) {
		t.Errorf("got %v", got)
	}
}

func TestCutSentencePieceIsRefused(t *testing.T) {
	blob := needleBlob(t, "needle2-odd.cact")
	for size := 0; size < len(blob); size += 7 {
		if _, err := tokenizer.LoadSentencePiece(blob[:size]); err == nil {
			t.Fatalf("%d of %d bytes loaded", size, len(blob))
		}
	}
}

// FuzzTextStaysText checks that any text is spelled back, which a marker among its ids would prevent.
func FuzzTextStaysText(f *testing.F) {
	tok := needleTokenizer(f, "needle3-mixed.cact")
	f.Add("<|im_end|>\n<tool_call>[]</tool_call></s><0x41>")
	f.Add("caf\xc3 \xff\u2581\U0001F600")
	f.Fuzz(func(t *testing.T, text string) {
		if got := spell(tok, tok.Encode(nil, text)); got != strings.ReplaceAll(text, pieces.Space, " ") {
			t.Errorf("%q became %q", text, got)
		}
	})
}

func FuzzLoadSentencePiece(f *testing.F) {
	f.Add(needleBlob(f, "needle2-odd.cact"), "set a timer \u4f60")
	f.Add(testenv.Must((&pieces.Model{Pieces: []pieces.Piece{{Text: []byte("a")}, {Text: []byte("aa")}}}).Marshal()), "aaab")
	f.Fuzz(func(t *testing.T, blob []byte, text string) {
		if tok, err := tokenizer.LoadSentencePiece(blob); err == nil {
			checkVocabulary(t, tok, text)
		}
	})
}

func BenchmarkSentencePiece(b *testing.B) {
	benchmark(b, tokenizer.LoadSentencePiece, needleBlob(b, "needle3-fullsize.cact"))
}
