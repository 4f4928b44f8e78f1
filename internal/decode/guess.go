package decode

import (
	"slices"
	"strings"

	"github.com/thimble/thimble/internal/grammar"
	"github.com/thimble/thimble/internal/schema"
	"github.com/thimble/thimble/model"
)

// A pass of up to freeTokens is bound by memory, so guesses that fill it cost little. Each further guess costs as much
// as a real token, and pays only if the odds of it and all before it are at least worthwhile.
const (
	freeTokens = 3
	worthwhile = 0.7
)

// guesser writes the likeliest rest of an answer from the grammar and the request, and then takes it back.
// Its odds are rough. They decide how far a pass looks ahead, never what is chosen.
type guesser struct {
	*Calls
	odds    []float64 // of each byte guessed and all before it
	forced  []byte
	choices []string
	numbers []string // in this guess, which the evidence has not been told of
}

// Guess appends the tokens that are worth checking.
func (c *Calls) Guess(dst []int32, known int) []int32 {
	if c.guesser == nil {
		c.guesser = &guesser{Calls: c}
	}
	text, odds := c.guesser.guess()
	start, end := len(dst), 0
	dst = c.job.Tokenizer.Encode(dst, text)
	for i, token := range dst[start:] {
		end += len(c.job.Tokenizer.Piece(token))
		// The token that closes the list is chosen but never read.
		if i == model.MaxDraft || end >= len(text) || known+i >= freeTokens && odds[end-1] < worthwhile {
			return dst[:start+i]
		}
	}
	return dst
}

// guess returns text to follow the answer, with the odds at each of its bytes.
func (g *guesser) guess() (string, []float64) {
	const enough, spare = 6 * model.MaxDraft, 32 // bytes
	mark, start := g.matcher.Mark(), len(g.matcher.Text())
	defer g.matcher.Restore(mark)
	g.odds, g.numbers = g.odds[:0], g.numbers[:0]
	for !g.matcher.Done() && len(g.odds) < enough && (len(g.odds) < spare || g.odds[len(g.odds)-spare] >= worthwhile) {
		before := len(g.odds)
		if g.step(); len(g.odds) == before {
			break
		}
	}
	return string(g.matcher.Text()[start:]), g.odds
}

// write adds text that is right with the given odds, if the grammar takes it.
func (g *guesser) write(text string, odds float64) bool {
	if g.matcher.Accept([]byte(text)) == grammar.Refused {
		return false
	}
	if n := len(g.odds); n > 0 {
		odds *= g.odds[n-1]
	}
	for range len(text) {
		g.odds = append(g.odds, odds)
	}
	return true
}

func (g *guesser) allows(text string) bool { return g.matcher.Try([]byte(text)) != grammar.Refused }

func (g *guesser) step() {
	if g.forced = g.matcher.Forced(g.forced[:0]); len(g.forced) > 0 {
		g.write(string(g.forced), 1)
		return
	}
	switch at := g.matcher.Position(); at.Place {
	case grammar.InName:
		g.name(at)
	case grammar.InKey:
		key, odds := g.nextKey(at, true)
		g.write(key, odds)
	case grammar.ValueStart:
		g.value(at, "")
	case grammar.InValue:
		g.value(at, string(g.matcher.Text()[at.Start:]))
	default:
		g.punctuation()
	}
}

// name finishes the name of the tool that shares most words with the request.
func (g *guesser) name(at grammar.Position) {
	begun := string(g.matcher.Text()[at.Start+1:])
	best, total, rest := 0.0, 0.0, ""
	for i, tool := range g.job.Tools {
		if after, ok := strings.CutPrefix(tool.Name, begun); ok {
			weight := g.clues().affinity(i, g.matcher.Text())
			if total += weight; weight > best {
				best, rest = weight, after+`"`
			}
		}
	}
	if total > 0 {
		g.write(rest, best/total)
	}
}

// nextKey returns the rest of the key that should come next. It is the first of those left that is required or has a value
// in the request. With must set, it settles for any.
func (g *guesser) nextKey(at grammar.Position, must bool) (rest string, odds float64) {
	g.choices = g.matcher.Choices(g.choices[:0])
	if len(g.choices) == 1 && must {
		return g.choices[0], 1
	}
	begun := string(g.matcher.Text()[at.Start+1:])
	odds = 0.97
	for _, p := range g.keysLeft(at) {
		after, ok := strings.CutPrefix(p.Name+`"`, begun)
		if !ok {
			continue
		}
		if p.Required {
			return after, odds
		}
		if said := g.said(at, p); said >= 0.5 {
			return after, odds * said
		} else if odds *= 1 - said; must && rest == "" {
			rest = after
		}
	}
	if must && rest == "" && len(g.choices) > 0 {
		rest = g.choices[0]
	}
	if must {
		return rest, 0.5
	}
	return "", odds
}

// said returns the odds that the request gives a value for an optional key.
func (g *guesser) said(at grammar.Position, p schema.Property) float64 {
	switch {
	case p.Schema.Enum != nil:
		if slices.ContainsFunc(p.Schema.Enum, func(option schema.Value) bool { return g.clues().mentions(option.Text) }) {
			return 0.8
		}
		return 0.05
	case takesOnlyNumbers(p.Schema):
		_, best, _ := g.likeliestNumber(at, p.Name, p.Schema, "")
		return best / (best + 0.4)
	}
	return 0.25
}

// value writes some or all of a value that has begun so.
func (g *guesser) value(at grammar.Position, begun string) {
	types := at.Schema.Types
	if g.choices = g.matcher.Choices(g.choices[:0]); len(g.choices) > 0 && (begun != "" || at.Schema.Enum != nil || !types.Has(schema.TypeString|schema.TypeNumber)) {
		if rest, odds := g.clues().option(begun, g.choices, g.matcher.Text()); rest != "" {
			if begun == "" && rest[0] == '"' {
				rest, odds = `"`, 0.95
			}
			g.write(rest, odds)
			return
		}
	}
	switch {
	case strings.HasPrefix(begun, `"`):
		g.text(begun[1:], at.Start)
	case begun != "" && strings.HasPrefix("null", begun):
		g.write("null"[len(begun):], 1)
	case begun != "" || !types.Has(schema.TypeString) && types.Has(schema.TypeNumber):
		rest, odds := g.number(at, begun)
		if rest == "" || g.write(rest, odds) {
			g.punctuation()
		}
	case types.Has(schema.TypeString):
		g.write(`"`, 0.93)
	case types.Has(schema.TypeArray):
		g.write("[", 0.95)
	default:
		g.write("{", 0.95)
	}
}

// text copies the rest of a string from the request.
func (g *guesser) text(begun string, start int) {
	if rest := g.fromContext(begun); rest != "" {
		g.write(rest, 0.85)
		return
	}
	for piece, odds := range g.clues().copy(begun, g.matcher.Text()[:start]) {
		if !g.write(piece, odds) {
			return
		}
	}
}

// fromContext returns the rest of a worked-out date, or of a string in a result or an earlier call, that has begun so.
func (g *guesser) fromContext(begun string) string {
	if begun == "" {
		return ""
	}
	if _, after, ok := strings.Cut(g.job.Context, " = "+begun); ok {
		return after[:strings.IndexAny(after+";", " ;\n")]
	}
	if _, after, ok := strings.Cut(g.job.Context, `:"`+begun); ok && !strings.Contains(g.clues().folded, Fold(begun)) {
		return after[:strings.IndexByte(after, '"')+1]
	}
	return ""
}

// punctuation decides whether the list, object or array at hand goes on.
func (g *guesser) punctuation() {
	text := g.matcher.Text()
	if string(text) == "[" {
		g.write(`{"name":"`, g.clues().anyCall())
		return
	}
	opener := ","
	if !g.allows(opener) {
		opener = ""
	}
	more := g.oddsOfMore(opener)
	closer := "}"
	if !g.allows(closer) {
		closer = "]"
	}
	switch {
	case !g.allows(closer):
		g.write(opener+g.opening(opener), 1)
	case more > 0.5:
		g.write(opener+g.opening(opener), more)
	default:
		g.write(closer, 1-more)
	}
}

func (g *guesser) opening(opener string) string {
	if opener == "" {
		return `"`
	}
	return ""
}

// oddsOfMore looks past the opener, to see what would follow and whether the request has it.
func (g *guesser) oddsOfMore(opener string) float64 {
	mark := g.matcher.Mark()
	defer g.matcher.Restore(mark)
	if opener != "" {
		g.matcher.Accept([]byte(opener))
	}
	if at := g.matcher.Position(); at.Place == grammar.ValueStart {
		return g.clues().moreItems(g.matcher.Text())
	}
	if g.matcher.Accept([]byte(`"`)) == grammar.Refused {
		if opener == "" {
			return 0
		}
		return g.clues().moreCalls(g.matcher.Text())
	}
	at := g.matcher.Position()
	if at.Place != grammar.InKey {
		return 0
	}
	key, odds := g.nextKey(at, false)
	if key == "" {
		return 1 - odds
	}
	return odds
}
