package decode

import (
	"bytes"
	"iter"
	"math"
	"slices"
	"strings"
	"unicode"
)

// clues is what a request suggests about its answer.
type clues struct {
	request      string
	folded       string // in lower case, at the same offsets
	words        []word
	tools        []*Tool
	names, texts []string  // of the tools, folded
	overlap      []float64 // between each tool and the request
	lacking      []int     // words of the request that each tool lacks
}

type word struct {
	start, end int
	text       string // folded
}

// clues reads the request when it is first needed.
func (c *Calls) clues() *clues {
	if c.hints != nil {
		return c.hints
	}
	h := &clues{request: c.job.Request, folded: Fold(c.job.Request), tools: c.job.Tools}
	h.words = slices.Collect(wordsOf(h.folded))
	for _, tool := range h.tools {
		h.names, h.texts = append(h.names, Fold(tool.Name)), append(h.texts, Fold(describe(tool)))
	}
	h.overlap, h.lacking = h.compare(nil)
	c.hints = h
	return h
}

// compare weighs the words that each tool shares with the request, or with its free words, and counts those that it lacks.
// A word counts for less, the more tools have it.
func (c *clues) compare(e Evidence) (overlap []float64, lacking []int) {
	hits := make([]float64, len(c.tools))
	overlap, lacking = make([]float64, len(c.tools)), make([]int, len(c.tools))
	for _, w := range c.words[:min(len(c.words), 128)] {
		if len(w.text) < 3 || isGlue(w.text) || isDigit(w.text[0]) || e != nil && !e.IsFree(w.start) {
			continue
		}
		stem, sharing := w.text[:min(len(w.text), 5)], 0.0
		for i := range c.tools {
			hits[i] = 0
			if strings.Contains(c.names[i], stem) {
				hits[i] = 2
			} else if strings.Contains(c.texts[i], stem) {
				hits[i] = 1
			} else {
				lacking[i]++
			}
			sharing += min(hits[i], 1)
		}
		for i, hit := range hits {
			overlap[i] += hit / max(sharing, 1)
		}
	}
	return overlap, lacking
}

// coverage grades how little of the request is missing from the text of the tool that has most of it.
func (c *clues) coverage() Support {
	return Near - Support(min(slices.Min(c.lacking), int(Near)))
}

// standing grades the best tool whose name has begun so against the best of the others.
func (c *clues) standing(begun string, e Evidence) Support {
	var own, others float64
	overlap, _ := c.compare(e)
	for i, tool := range c.tools {
		if strings.HasPrefix(tool.Name, begun) {
			own = max(own, overlap[i])
		} else {
			others = max(others, overlap[i])
		}
	}
	grade := Unsaid
	for _, lead := range [...]float64{-2.5, -1.2, -0.2, 0.2, 1.2} {
		if own-others > lead {
			grade++
		}
	}
	return grade
}

func describe(tool *Tool) string {
	var text strings.Builder
	text.WriteString(tool.Description)
	for _, p := range tool.Parameters.Properties {
		text.WriteString(" " + p.Name + " " + p.Schema.Description)
		for _, option := range p.Schema.Enum {
			text.WriteString(" " + option.Text)
		}
	}
	return text.String()
}

// Fold lowers ASCII letters alone, so that offsets stay.
func Fold(text string) string {
	folded := []byte(text)
	for i, b := range folded {
		if 'A' <= b && b <= 'Z' {
			folded[i] += 'a' - 'A'
		}
	}
	return string(folded)
}

func inWord(b byte) bool { return b >= 0x80 || unicode.IsLetter(rune(b)) || isDigit(b) }

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func wordsOf(text string) iter.Seq[word] {
	return func(yield func(word) bool) {
		for end := 0; end < len(text); end++ {
			start := end
			for end < len(text) && inWord(text[end]) {
				end++
			}
			if end > start && !yield(word{start, end, text[start:end]}) {
				return
			}
		}
	}
}

// isGlue reports whether a word joins phrases, and so seldom starts a value and often ends one.
func isGlue(word string) bool {
	switch word {
	case "a", "an", "the", "and", "or", "then", "also", "to", "at", "in", "on", "of", "for", "from", "with", "by",
		"that", "is", "are", "what", "please", "me", "my", "i", "you", "can", "as", "using", "if":
		return true
	}
	return false
}

// affinity weighs a tool as the next to be called.
func (c *clues) affinity(tool int, answer []byte) float64 {
	weight := math.Exp(min(c.overlap[tool], 20))
	if bytes.Contains(answer, []byte(`"`+c.tools[tool].Name+`"`)) {
		return math.Sqrt(weight)
	}
	return weight
}

// anyCall returns the odds that the list is not empty.
func (c *clues) anyCall() float64 {
	if len(c.overlap) > 0 && slices.Max(c.overlap) >= 2 {
		return 0.8
	}
	return 0.5
}

// moreCalls returns the odds of a further call.
func (c *clues) moreCalls(answer []byte) float64 {
	if bytes.Count(answer, []byte(`{"name":`)) == 1 && (strings.Contains(c.folded, " and ") || strings.Contains(c.folded, " then ")) {
		return 0.35
	}
	return 0.05
}

// moreItems returns the odds of a further item in an array whose text so far ends in a comma.
func (c *clues) moreItems(answer []byte) float64 {
	item := bytes.Trim(answer[bytes.LastIndexAny(answer[:len(answer)-1], `[,`)+1:], `",`)
	if _, after, ok := strings.Cut(c.folded, Fold(string(item))); ok {
		if after = strings.TrimLeft(after, `'" `); strings.HasPrefix(after, ",") || strings.HasPrefix(after, "and ") {
			return 0.8
		}
	}
	return 0.2
}

// mentions reports whether the request has the words of an option.
func (c *clues) mentions(option string) bool {
	found := false
	for part := range wordsOf(Fold(option)) {
		if found = slices.ContainsFunc(c.words, func(w word) bool {
			return w.text == part.text || len(part.text) > 3 && strings.HasPrefix(w.text, part.text[:4])
		}); !found {
			break
		}
	}
	return found
}

// option returns the choice that the request mentions. Each choice is the rest of a value that has begun so.
func (c *clues) option(begun string, choices []string, answer []byte) (rest string, odds float64) {
	best, total := 0.0, 0.0
	for _, choice := range choices {
		weight := 1.0
		switch whole := begun + choice; {
		case whole == "null":
			weight = 0.2
		case whole == "true":
			weight = 3
		case !c.mentions(whole):
		case bytes.Contains(answer, []byte(whole)):
			weight = 10
		default:
			weight = 50
		}
		if total += weight; weight > best {
			best, rest = weight, choice
		}
	}
	return rest, best / total
}

// copy yields the rest of a string that has begun so, a word at a time, and then its closing quote.
func (c *clues) copy(begun string, answer []byte) iter.Seq2[string, float64] {
	return func(yield func(string, float64) bool) {
		at, odds := c.source(begun, answer)
		if at < 0 {
			yield(`"`, odds)
			return
		}
		quoted := at-len(begun) > 0 && strings.ContainsRune(`'"`, rune(c.request[at-len(begun)-1]))
		for _, w := range c.words {
			if w.end <= at {
				continue
			}
			if w.start >= at && (begun != "" || w.start > at) {
				goesOn := oddsOfGoingOn(c.request[at:w.start], w.text, quoted)
				if goesOn < 0.5 {
					yield(`"`, odds*(1-goesOn))
					return
				}
				odds *= goesOn
			}
			if !yield(c.request[at:w.end], odds) {
				return
			}
			at, odds = w.end, 1
		}
		yield(`"`, odds*0.95)
	}
}

// oddsOfGoingOn returns the odds that a copied value takes in a gap and the word after it.
func oddsOfGoingOn(gap, next string, quoted bool) float64 {
	switch {
	case strings.ContainsAny(gap, "\"\\\n"), quoted && strings.Contains(gap, "'") && len(gap) > 1:
		return 0.03
	case quoted, !strings.Contains(gap, " "):
		return 0.92
	case gap != " ":
		return 0.15
	case next == "the" || next == "a" || next == "my":
		return 0.7
	case isGlue(next):
		return 0.3
	}
	return 0.7
}

// source returns the offset in the request at which a string that has begun so goes on, or -1.
func (c *clues) source(begun string, answer []byte) (at int, odds float64) {
	if begun != "" {
		begun = Fold(begun)
		for _, w := range c.words {
			if strings.HasPrefix(c.folded[w.start:], begun) {
				return w.start + len(begun), 1
			}
		}
		if i := strings.Index(c.folded, begun); i >= 0 {
			return i + len(begun), 0.8
		}
		return -1, 0.5
	}
	// A new value is most likely a quoted, capitalised or numeric word that neither the answer nor the tools have.
	written, best := Fold(string(answer)), 0.0
	at = -1
	for i, w := range c.words {
		if i == 0 || isGlue(w.text) || strings.Contains(written, w.text) {
			continue
		}
		weight := 0.25
		if before := c.request[w.start-1]; before == '"' || before == '\'' && len(w.text) > 2 {
			weight = 0.65
		} else if c.request[w.start] != c.folded[w.start] || isDigit(w.text[0]) {
			weight = 0.5
		}
		if weight > best {
			at, best = w.start, weight
		}
	}
	return at, max(best, 0.05)
}
