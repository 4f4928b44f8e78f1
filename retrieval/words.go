package retrieval

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
)

// splitWords yields the runs of letters and digits in text. It also splits camelCase, and gives each character
// of a script that is written without spaces as a word.
func splitWords(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start, previous := -1, rune(0)
		for i, r := range text {
			inWord := unicode.IsLetter(r) || unicode.IsDigit(r) || r >= utf8.RuneSelf && unicode.IsMark(r)
			if start >= 0 && (!inWord || startsWord(previous, r, text[i:])) {
				if !yield(text[start:i]) {
					return
				}
				start = -1
			}
			if inWord && start < 0 {
				start = i
			}
			previous = r
		}
		if start >= 0 {
			yield(text[start:])
		}
	}
}

// startsWord reports whether r, the first character of rest, starts a word although it follows a letter or digit.
func startsWord(previous, r rune, rest string) bool {
	if !unicode.IsUpper(r) {
		return unspaced(r) || unspaced(previous)
	}
	if !unicode.IsUpper(previous) {
		return true
	}
	lower := func(i int) bool { return i < len(rest) && 'a' <= rest[i] && rest[i] <= 'z' }
	return lower(1) && lower(2) // HTTPStatus, but not URLs
}

func unspaced(r rune) bool {
	return r >= utf8.RuneSelf && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

// maxStemmed is longer than any English word; what exceeds it is matched as it is.
const maxStemmed = 40

// termOf returns the stem by which a word is matched, or "" for a word that says nothing about a tool.
func termOf(word string) string {
	word = strings.ToLower(word)
	if isFiller(word) {
		return ""
	}
	if len(word) > maxStemmed {
		return word
	}
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	return env.Current()
}

// isFiller lists English function words, but not those that tell tools apart, such as on, off, up and when.
func isFiller(word string) bool {
	switch word {
	case "a", "an", "the", "and", "or", "but", "of", "to", "in", "at", "by", "for", "from", "with", "as", "about",
		"is", "are", "was", "were", "be", "been", "am", "do", "does", "did", "have", "has", "had",
		"i", "me", "my", "we", "us", "our", "you", "your", "it", "its", "this", "that", "these", "those", "there",
		"can", "could", "would", "will", "should", "please", "like", "want", "need",
		"what", "which", "who", "how", "some", "any", "if", "so", "just", "also", "then",
		"s", "t", "m", "d", "ll", "ve", "re":
		return true
	}
	return false
}
