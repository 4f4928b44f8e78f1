package llama

import (
	"context"
	"fmt"
	"strings"

	"github.com/thimble/thimble/model"
	"github.com/thimble/thimble/tokenizer"
)

// Embed returns the retrieval head's unit vector for the text that tokens spell, ignoring case and spacing.
func (s *Session) Embed(ctx context.Context, tokens []int32) ([]float32, error) {
	h := s.model.head
	if h == nil {
		return nil, model.ErrNoHead
	}
	tokens, err := respell(s.model.Tokenizer(), int32(h.FirstToken), tokens)
	if err != nil {
		return nil, err
	}
	shares, err := h.shares(tokens)
	if err != nil {
		return nil, err
	}
	pooled := make([]float32, len(h.mean))
	err = s.hidden(ctx, tokens, h.depth(), func(layer, firstToken int, states []float32) {
		h.gather(pooled, layer, shares[firstToken:], states)
	})
	if err != nil {
		return nil, err
	}
	return h.project(pooled)
}

// respell returns first and then the text of tokens as the head was trained on it: in lower case, with one space
// before each word, so that a word has the same tokens wherever it stands.
func respell(vocabulary tokenizer.Tokenizer, first int32, tokens []int32) ([]int32, error) {
	var text strings.Builder
	for _, token := range tokens {
		if token < 0 || int(token) >= vocabulary.Len() {
			return nil, fmt.Errorf("token %d is not in the vocabulary", token)
		}
		text.Write(vocabulary.Piece(token))
	}
	words := strings.Fields(strings.ToLower(text.String()))
	return vocabulary.Encode([]int32{first}, " "+strings.Join(words, " ")), nil
}
