package server

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/thimble/thimble"
)

// maxEmbeddings bounds the texts of one request, as OpenAI does.
const maxEmbeddings = 2048

type embeddingsRequest struct {
	Model      string          `json:"model"`
	Input      json.RawMessage `json:"input"`
	Format     string          `json:"encoding_format"`
	Dimensions int             `json:"dimensions"`
}

type embedding struct {
	Object string `json:"object"`
	Index  int    `json:"index"`
	Vector any    `json:"embedding"` // numbers, or their bytes, which marshal as base64
}

func (s *Server) embeddings(ctx context.Context, w http.ResponseWriter, body []byte) error {
	var request embeddingsRequest
	if err := readJSON(body, &request); err != nil {
		return err
	}
	if err := s.checkModel(request.Model); err != nil {
		return err
	}
	texts, err := request.texts(s.model.Info().EmbeddingSize)
	if err != nil {
		return err
	}
	data, tokens := make([]embedding, len(texts)), 0
	for i, text := range texts {
		vector, err := s.model.Embed(ctx, text)
		if err != nil {
			return err
		}
		count, err := s.model.CountTokens(text)
		if err != nil {
			return err
		}
		tokens += count
		data[i] = embedding{"embedding", i, vector}
		if request.Format == "base64" {
			if data[i].Vector, err = binary.Append(nil, binary.LittleEndian, vector); err != nil {
				return err
			}
		}
	}
	return writeJSON(w, http.StatusOK, map[string]any{
		"object": "list", "model": s.options.Name, "data": data,
		"usage": map[string]int{"prompt_tokens": tokens, "total_tokens": tokens},
	})
}

// texts checks the request against a model whose vectors have that size.
func (r *embeddingsRequest) texts(size int) ([]string, error) {
	texts := make(boundedList[string], 1)
	switch {
	case json.Unmarshal(r.Input, &texts[0]) != nil && json.Unmarshal(r.Input, &texts) != nil:
		return nil, invalid(`"input" must be a text, or a list of at most %d; token ids belong to another tokenizer`, maxEmbeddings)
	case len(texts) == 0 || len(texts) > maxEmbeddings || slices.Contains(texts, ""):
		return nil, invalid(`"input" must hold from 1 to %d texts, none of them empty`, maxEmbeddings)
	case r.Format != "" && r.Format != "float" && r.Format != "base64":
		return nil, invalid(`"encoding_format" must be "float" or "base64"`)
	case size == 0:
		return nil, thimble.ErrNoEmbeddings
	case r.Dimensions != 0 && r.Dimensions != size:
		return nil, invalid(`"dimensions" must be %d for this model`, size)
	}
	return texts, nil
}
