package gate

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
)

// longestWord is the most bytes that are stemmed or compared for typing errors.
const longestWord = 32

// word is a run of letters or a run of digits.
type word struct {
	start, end int
	gap        string // between the word before and this one
	text       string // in lower case, without accents and apostrophes
	stem       string
}

func (w word) isNumeral() bool { return w.text != "" && '0' <= w.text[0] && w.text[0] <= '9' }

// span is the words from one index up to another.
type span struct{ from, to int }

// phrase is text in the two forms that are searched.
type phrase struct {
	stems   string // each between spaces
	letters string // the words with nothing between them
}

// passage is text that has been split into words.
type passage struct {
	phrase
	source           string
	words            []word
	stemAt, letterAt []int // where each word starts in the phrase, and where the last one ends
	measures         *measures
}

func read(text string) *passage {
	p := &passage{source: text, words: split(text)}
	p.stemAt, p.letterAt = make([]int, 0, len(p.words)+1), make([]int, 0, len(p.words)+1)
	var stems, letters strings.Builder
	for _, w := range p.words {
		p.stemAt, p.letterAt = append(p.stemAt, stems.Len()), append(p.letterAt, letters.Len())
		stems.WriteByte(' ')
		stems.WriteString(w.stem)
		letters.WriteString(w.text)
	}
	p.stemAt, p.letterAt = append(p.stemAt, stems.Len()), append(p.letterAt, letters.Len())
	stems.WriteByte(' ')
	p.phrase = phrase{stems.String(), letters.String()}
	return p
}

// readName reads an identifier, such as living_room or livingRoom.
func readName(name string) *passage { return read(spaced(name)) }

func spaced(name string) string {
	var text strings.Builder
	last := ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(last) {
			text.WriteByte(' ')
		}
		if last = r; r == '_' {
			r = ' '
		}
		text.WriteRune(r)
	}
	return text.String()
}

func split(text string) []word {
	var words []word
	stemmer := snowballstem.NewEnv("")
	for at, last := 0, 0; at < len(text); {
		end := wordEnd(text, at)
		if end == at {
			_, size := utf8.DecodeRuneInString(text[at:])
			at += size
			continue
		}
		folded := fold(text[at:end])
		w := word{at, end, text[last:at], strings.ReplaceAll(folded, "'", ""), folded}
		if len(folded) > 2 && len(folded) <= longestWord && !w.isNumeral() {
			stemmer.SetCurrent(folded)
			english.Stem(stemmer)
			w.stem = strings.ReplaceAll(stemmer.Current(), "'", "")
		}
		words = append(words, w)
		at, last = end, end
	}
	return words
}

// wordEnd returns where the word that starts at an offset ends. In scripts without spaces, each letter is a word.
func wordEnd(text string, start int) int {
	end := start
	for end < len(text) && '0' <= text[end] && text[end] <= '9' {
		end++
	}
	if end > start {
		return end
	}
	for end < len(text) {
		r, size := utf8.DecodeRuneInString(text[end:])
		next, _ := utf8.DecodeRuneInString(text[end+size:])
		switch {
		case r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.So):
			if end == start {
				end += size
			}
			return end
		case unicode.IsLetter(r), end > start && (unicode.IsMark(r) || (r == '\'' || r == '’') && unicode.IsLetter(next)):
			end += size
		default:
			return end
		}
	}
	return end
}

func fold(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '’':
			return '\''
		case r > unicode.MaxASCII && unicode.Is(unicode.Mn, r):
			return -1
		}
		return unicode.ToLower(unaccented(r))
	}, text)
}

// at returns the i-th word, or an empty one outside the passage.
func (p *passage) at(i int) word {
	if i < 0 || i >= len(p.words) {
		return word{}
	}
	return p.words[i]
}

// is reports whether the i-th word is in a list.
func (p *passage) is(i int, list wordList) bool { return list.has(p.at(i).text) }

// gapAfter returns what stands between the i-th word and the next, or the end.
func (p *passage) gapAfter(i int) string {
	if i == len(p.words)-1 && i >= 0 {
		return p.source[p.words[i].end:]
	}
	return p.at(i + 1).gap
}

func (p *passage) slice(s span) string { return p.source[p.words[s.from].start:p.words[s.to-1].end] }

func (p *passage) lettersOf(s span) string { return p.letters[p.letterAt[s.from]:p.letterAt[s.to]] }

// hasAny reports whether any word is in a list.
func (p *passage) hasAny(list wordList) bool {
	return slices.ContainsFunc(p.words, func(w word) bool { return list.has(w.text) })
}

// find yields the places of a phrase, whatever its case, endings, spaces and punctuation. A place may come twice.
func (p *passage) find(wanted phrase) iter.Seq[span] {
	return func(yield func(span) bool) {
		if wanted.letters != "" && occurrences(p.letters, wanted.letters, p.letterAt, 0, yield) {
			occurrences(p.stems, wanted.stems, p.stemAt, 1, yield)
		}
	}
}

// occurrences yields the matches that start and end with a word. Neighbours may share their last bytes.
func occurrences(text, wanted string, starts []int, shared int, yield func(span) bool) bool {
	for at := 0; ; {
		i := strings.Index(text[at:], wanted)
		if i < 0 {
			return true
		}
		from, starting := slices.BinarySearch(starts, at+i)
		to, ending := slices.BinarySearch(starts, at+i+len(wanted)-shared)
		switch {
		case starting && ending:
			if !yield(span{from, to}) {
				return false
			}
			at = starts[to]
		case starting:
			at = starts[from+1]
		default:
			at = starts[from]
		}
	}
}

func (p *passage) has(wanted phrase) bool {
	for range p.find(wanted) {
		return true
	}
	return false
}

func (w word) phrase() phrase { return phrase{" " + w.stem + " ", w.text} }

// resembles reports whether two words are forms of one, as "Brazil" and "Brazilian" are, or differ by a typing error.
func (w word) resembles(other word) bool {
	if w.stem == other.stem {
		return true
	}
	short, long := w.stem, other.stem
	if len(short) > len(long) {
		short, long = long, short
	}
	return !w.isNumeral() && (len(short) >= 4 && len(long) <= len(short)+3 && strings.HasPrefix(long, short) || mistyped(w.text, other.text))
}

// mistyped reports whether two long words differ by one letter, or by two letters that changed places.
func mistyped(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	if len(b) < 6 || len(b) > longestWord || len(b)-len(a) > 1 || a[0] != b[0] || a == b {
		return false
	}
	for a != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if len(a) < len(b) {
		return a == b[1:]
	}
	return a[1:] == b[1:] || a[0] == b[1] && a[1] == b[0] && a[2:] == b[2:]
}

// abbreviates reports whether letters are the initials of neighbouring words.
func (p *passage) abbreviates(letters string) bool {
	if len(letters) < 2 || len(letters) > 6 {
		return false
	}
	for from := range p.words {
		matched := 0
		for i := from; i < min(len(p.words), from+2*len(letters)) && matched < len(letters); i++ {
			if w := p.words[i]; !glue.has(w.text) && w.text != "" && w.text[0] == letters[matched] {
				matched++
			} else if matched == 0 || !p.is(i, " of and the ") {
				break
			}
		}
		if matched == len(letters) {
			return true
		}
	}
	return false
}

// wordList is words, each between spaces. As a constant it costs nothing at start-up.
type wordList string

func (l wordList) has(word string) bool {
	return word != "" && strings.Contains(string(l), " "+word+" ")
}

const determiners wordList = " the a an my our your his her their its this that these those "

// glue is the words that name no value and no tool.
const glue = determiners + "i im id ill ive me we us you it he she they them is are am was were be been do does did have has had " +
	"can could would will shall should may might must to of in on at for from with by as into onto about and or but then also so " +
	"if what whats which who how when where there here please pls kindly thanks thank hey hi hello ok okay just now some any " +
	"want need like let lets get give make set put turn switch change go tell show use try really very bit little s "
