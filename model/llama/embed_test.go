package llama_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/thimble/thimble/internal/load"
	"github.com/thimble/thimble/internal/testenv"
	"github.com/thimble/thimble/kernels"
)

func TestEmbedFindsParaphrases(t *testing.T) {
	m, err := load.Open(t.Context(), testenv.Smol(t), load.Options{Threads: 1})
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	session := m.NewSession()
	embed := func(text string) []float32 {
		vector, err := session.Embed(t.Context(), m.Tokenizer().Encode(nil, text))
		if err != nil || len(vector) != m.Info().EmbeddingSize || math.Abs(float64(kernels.Dot(vector, vector))-1) > 1e-4 {
			t.Fatalf("%.40q gave no unit vector: %v", text, err)
		}
		return vector
	}

	pairs := [][2]string{ // that share no word
		{"get forecast: Tell the weather.", "will it rain tomorrow"},
		{"play music: Start a song.", "put on some jazz"},
		{"convert currency: Exchange money.", "how many yen is 20 euros"},
		{"book flight: Reserve an airline ticket.", "I must fly to Lisbon"},
	}
	var tools [][]float32
	for _, pair := range pairs {
		tools = append(tools, embed(pair[0]))
	}
	for want, pair := range pairs {
		request := embed(pair[1])
		var cosines []float32
		for _, tool := range tools {
			cosines = append(cosines, kernels.Dot(request, tool))
		}
		if kernels.ArgMax(cosines) != want {
			t.Errorf("%q has cosines %v, want the highest at %d", pair[1], cosines, want)
		}
	}

	embed("")
	embed(strings.Repeat("more than one batch, ", 30))
	if !slices.Equal(embed("GET  forecast:\r\ntell the weather. "), tools[0]) {
		t.Error("case, spacing or the texts before it changed an embedding")
	}
	if _, err := session.Embed(t.Context(), []int32{-1}); err == nil {
		t.Error("a token outside the vocabulary was accepted")
	}
}
