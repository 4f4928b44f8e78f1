package tokenizer

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

type class int

const (
	other class = iota // bytes that are not UTF-8 too
	letter
	number
	space
)

// classify goes by Go's version of Unicode, so a letter or numeral that is newer than that counts as other.
func classify(text string) (c class, size int) {
	r, size := utf8.DecodeRuneInString(text)
	switch {
	case unicode.IsLetter(r):
		return letter, size
	case unicode.IsSpace(r):
		return space, size
	case unicode.IsNumber(r):
		return number, size
	}
	return other, size
}

// wordLength returns the length of the first word of text, which is not empty. Each numeral is a word,
// and the text between numerals is split by GPT-2's pattern, whose lookahead package regexp lacks:
//
//	's|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+
func wordLength(text string) int {
	if text[0] == '\'' {
		for _, ending := range [...]string{"'s", "'t", "'re", "'ve", "'m", "'ll", "'d"} {
			if strings.HasPrefix(text, ending) {
				return len(ending)
			}
		}
	}
	kind, end := classify(text)
	if kind == number {
		return end
	}
	if text[0] == ' ' && len(text) > 1 {
		if next, _ := classify(text[1:]); next != number {
			kind = next
		}
	}
	last := 0 // where the word's last character starts
	for end < len(text) {
		next, size := classify(text[end:])
		if next != kind {
			if kind == space && next != number && last > 0 {
				return last // the last space is left for the next word
			}
			break
		}
		last, end = end, end+size
	}
	return end
}
