package tokenizer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"
)

// tokenizerFile is the part of tokenizer.json that bears on ids.
type tokenizerFile struct {
	AddedTokens []struct {
		ID      int32  `json:"id"`
		Content string `json:"content"`
	} `json:"added_tokens"`
	Normalizer   *struct{} `json:"normalizer"`
	PreTokenizer struct {
		Steps []preTokenizer `json:"pretokenizers"`
	} `json:"pre_tokenizer"`
	Model struct {
		bpeOptions
		Vocab  map[string]int32 `json:"vocab"`
		Merges []mergeRule      `json:"merges"`
	} `json:"model"`
}

type preTokenizer struct {
	Type             string `json:"type"`
	IndividualDigits bool   `json:"individual_digits"`
	AddPrefixSpace   bool   `json:"add_prefix_space"`
	UseRegex         bool   `json:"use_regex"`
}

type bpeOptions struct {
	Type         string  `json:"type"`
	Dropout      float64 `json:"dropout"`
	Unknown      string  `json:"unk_token"`
	Prefix       string  `json:"continuing_subword_prefix"`
	Suffix       string  `json:"end_of_word_suffix"`
	ByteFallback bool    `json:"byte_fallback"`
	IgnoreMerges bool    `json:"ignore_merges"`
}

// mergeRule is written as "left right" or as ["left", "right"], by the library's version.
type mergeRule [2]string

func (m *mergeRule) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return json.Unmarshal(data, (*[2]string)(m))
	}
	var joined string
	err := json.Unmarshal(data, &joined)
	m[0], m[1], _ = strings.Cut(joined, " ")
	return err
}

// CompileBPE turns a tokenizer.json of SmolLM2's kind into the flat tables that [LoadBPE] uses.
// Its added tokens become markers. The tables are the same on every CPU.
func CompileBPE(tokenizerJSON []byte) ([]byte, error) {
	b, err := compileBPE(tokenizerJSON)
	if err != nil {
		return nil, fmt.Errorf("tokenizer.json: %w", err)
	}
	return b.marshal(), nil
}

func compileBPE(tokenizerJSON []byte) (*bpe, error) {
	var file tokenizerFile
	if err := json.Unmarshal(tokenizerJSON, &file); err != nil {
		return nil, err
	}
	if err := file.checkKind(); err != nil {
		return nil, err
	}
	tokens, err := file.tokens()
	if err != nil {
		return nil, err
	}
	b := &bpe{vocabulary: newVocabulary(tokens), byteIDs: slices.Repeat([]int32{none}, 256)}
	for _, id := range b.sorted {
		if piece := b.Piece(id); len(piece) == 1 {
			b.byteIDs[piece[0]] = id
		}
	}
	return b, b.setMerges(file.Model.Merges, file.Model.Vocab)
}

func (f *tokenizerFile) checkKind() error {
	steps := []preTokenizer{{Type: "Digits", IndividualDigits: true}, {Type: "ByteLevel", UseRegex: true}}
	switch {
	case f.Model.bpeOptions != bpeOptions{Type: "BPE"}:
		return errors.New("only a BPE model with default options is supported")
	case f.Normalizer != nil:
		return errors.New("a normalizer is not supported")
	case !slices.Equal(f.PreTokenizer.Steps, steps):
		return errors.New("the pre_tokenizer must be Digits with individual_digits, then ByteLevel with use_regex and no prefix space")
	case len(f.Model.Vocab) == 0 || len(f.Model.Vocab)+len(f.AddedTokens) > maxTokens || len(f.Model.Merges) > 4*maxTokens:
		return fmt.Errorf("the vocabulary is empty, or has over %d tokens or %d merges", maxTokens, 4*maxTokens)
	}
	return nil
}

func (f *tokenizerFile) tokens() ([]token, error) {
	tokens := make([]token, len(f.Model.Vocab)+len(f.AddedTokens))
	count := 0
	place := func(id int32, t token) error {
		if id < 0 || int(id) >= len(tokens) || tokens[id].text != nil {
			return fmt.Errorf("token id %d is out of range or used twice", id)
		}
		tokens[id], count = t, max(count, int(id)+1)
		return nil
	}
	for _, added := range f.AddedTokens {
		if err := place(added.ID, token{[]byte(added.Content), true}); err != nil {
			return nil, err
		}
	}
	alphabet := byteAlphabet()
	for name, id := range f.Model.Vocab {
		if id >= 0 && int(id) < len(tokens) && tokens[id].marker {
			continue
		}
		text := make([]byte, 0, len(name))
		for _, r := range name {
			value, ok := alphabet[r]
			if !ok {
				return nil, fmt.Errorf("token %q is not in the byte-level alphabet", name)
			}
			text = append(text, value)
		}
		if err := place(id, token{text: text}); err != nil {
			return nil, err
		}
	}
	return tokens[:count], nil
}

// byteAlphabet maps GPT-2's stand-ins to bytes: a visible Latin-1 character is itself, and the rest count up from 256.
func byteAlphabet() map[rune]byte {
	alphabet := make(map[rune]byte, 256)
	spare := rune(256)
	for r := range rune(256) {
		if r >= '!' && r <= '~' || r >= 0xA1 && r != 0xAD {
			alphabet[r] = byte(r)
		} else {
			alphabet[spare] = byte(r)
			spare++
		}
	}
	return alphabet
}

func (b *bpe) setMerges(rules []mergeRule, ids map[string]int32) error {
	type merge struct{ left, right, rank, result int32 }
	merges := make([]merge, len(rules))
	for rank, rule := range rules {
		var found [3]int32
		for i, name := range [...]string{rule[0], rule[1], rule[0] + rule[1]} {
			id, ok := ids[name]
			if !ok || b.Piece(id) == nil {
				return fmt.Errorf("merge %d needs %q, which is not a plain token", rank, name)
			}
			found[i] = id
		}
		merges[rank] = merge{found[0], found[1], int32(rank), found[2]}
	}
	// Of a repeated merge the search finds the first entry, and the library uses the last rank.
	sort.Slice(merges, func(i, j int) bool {
		x, y := merges[i], merges[j]
		return cmp.Or(cmp.Compare(x.left, y.left), cmp.Compare(x.right, y.right), cmp.Compare(y.rank, x.rank)) < 0
	})
	b.firstMerge = make([]int32, b.Len()+1)
	for _, m := range merges {
		b.firstMerge[m.left+1]++
		b.rights, b.ranks, b.results = append(b.rights, m.right), append(b.ranks, m.rank), append(b.results, m.result)
	}
	for id := range b.Len() {
		b.firstMerge[id+1] += b.firstMerge[id]
	}
	return nil
}
