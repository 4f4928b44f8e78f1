package grammar

import (
	"os"
	"testing"

	"github.com/thimble/thimble/assets"
	"github.com/thimble/thimble/internal/testenv"
	"github.com/thimble/thimble/tokenizer"
)

func smolTokens(t testing.TB) tokenizer.Tokenizer {
	paths, err := assets.Source{}.Fetch(t.Context(), testenv.Smol(t))
	if err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(paths["tokenizer.json"])
	if err == nil {
		data, err = tokenizer.CompileBPE(data)
	}
	if err != nil {
		t.Fatal(err)
	}
	tokens, err := tokenizer.LoadBPE(data)
	if err != nil {
		t.Fatal(err)
	}
	return tokens
}

// follow takes the tokens of a usual answer, and calls before ahead of each.
func follow(t testing.TB, m *Matcher, tokens tokenizer.Tokenizer, ids []int32, before func()) {
	for _, id := range ids {
		if before(); m.Accept(tokens.Piece(id)) != Fits {
			t.Fatalf("%q after %s", tokens.Piece(id), m.Text())
		}
	}
}

func TestMasksOverARealVocabulary(t *testing.T) {
	tokens := smolTokens(t)
	m, vocabulary := NewMatcher([]*Tool{compile(t, "set_lights", lights)}, Options{Unsaid: true}), NewVocabulary(tokens)
	follow(t, m, tokens, tokens.Encode(nil, lightsAnswer), func() {
		for _, least := range []Verdict{Breaks, Fits} {
			checkMask(t, m, vocabulary, least, m.Mask(nil, vocabulary, least))
		}
	})
}

// BenchmarkAnswer times the grammar's part in one answer: as decoding usually goes, when the model's first choice is
// taken, and at its worst, with a mask for every token.
func BenchmarkAnswer(b *testing.B) {
	tokens := smolTokens(b)
	offered, vocabulary := []*Tool{compile(b, "set_lights", lights), compile(b, "set_off", `{}`)}, NewVocabulary(tokens)
	ids := tokens.Encode(nil, lightsAnswer)
	for _, masks := range []string{"none", "all"} {
		b.Run("masks="+masks, func(b *testing.B) {
			var mask []int32
			for b.Loop() {
				m := NewMatcher(offered, Options{Unsaid: true})
				follow(b, m, tokens, ids, func() {
					if masks == "all" {
						mask = m.Mask(mask[:0], vocabulary, Breaks)
					}
				})
			}
			b.ReportMetric(float64(len(ids)), "tokens")
		})
	}
}
