package schema

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"
)

// Pattern is an ECMAScript regular expression, or an enforced format. It matches in linear time, so it has no
// lookaround or backreferences. It is checked when made and compiled when first used.
type Pattern struct {
	Keyword string // "pattern" or "format"
	Source  string // the pattern as written, or the format's name

	expression string            // in Go's syntax
	also       func(string) bool // what a format asks beyond its expression
	steps      int

	once    sync.Once
	regexp  *regexp.Regexp
	program *syntax.Prog
}

// CompilePattern checks an ECMAScript regular expression.
func CompilePattern(source string, ignoreCase bool) (*Pattern, error) {
	if len(source) > MaxPatternSize {
		return nil, fmt.Errorf("is longer than %d bytes", MaxPatternSize)
	}
	expression, err := translate(source)
	if err != nil {
		return nil, err
	}
	if ignoreCase {
		expression = "(?i)" + expression
	}
	tree, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return nil, fmt.Errorf("is not a usable regular expression: %w", err)
	}
	p := &Pattern{Keyword: "pattern", Source: source, expression: expression, steps: steps(tree)}
	if p.steps > MaxPatternSteps {
		return nil, fmt.Errorf("unrolls to more than %d steps", MaxPatternSteps)
	}
	return p, nil
}

func steps(tree *syntax.Regexp) int {
	n := 1
	if tree.Op == syntax.OpLiteral {
		n = len(tree.Rune)
	}
	for _, sub := range tree.Sub {
		n += steps(sub)
	}
	if tree.Op == syntax.OpRepeat {
		n *= max(tree.Min, tree.Max, 1)
	}
	return min(n, MaxPatternSteps+1)
}

// compile cannot fail: the expression has been parsed before, or is one of the formats'.
func (p *Pattern) compile() {
	p.regexp = regexp.MustCompile(p.expression)
	tree, _ := syntax.Parse(p.expression, syntax.Perl)
	p.program, _ = syntax.Compile(tree.Simplify())
}

// Match reports whether the pattern matches anywhere in text.
func (p *Pattern) Match(text string) bool {
	p.once.Do(p.compile)
	return p.regexp.MatchString(text) && (p.also == nil || p.also(text))
}

// Program returns an automaton that matches at least what Match does.
func (p *Pattern) Program() *syntax.Prog {
	p.once.Do(p.compile)
	return p.program
}

// ECMAScript's \s and \S, as the insides of a class. Go's are ASCII only.
const (
	space    = `\t-\r \x{a0}\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}\x{feff}`
	nonSpace = `\x00-\x08\x0e-\x1f!-\x{9f}\x{a1}-\x{167f}\x{1681}-\x{1fff}\x{200b}-\x{2027}\x{202a}-\x{202e}` +
		`\x{2030}-\x{205e}\x{2060}-\x{2fff}\x{3001}-\x{fefe}\x{ff00}-\x{10ffff}`
)

// translate respells what ECMAScript and Go write differently.
func translate(source string) (string, error) {
	var out strings.Builder
	inClass := false
	for source != "" {
		text, size := source[:1], 1
		switch {
		case source[0] == '\\' && len(source) > 1:
			if c := source[1]; !inClass && (c == 'k' || '1' <= c && c <= '9') {
				return "", fmt.Errorf("has the backreference %s, which is not supported", source[:2])
			}
			text, size = translateEscape(source, inClass)
		case inClass && strings.HasPrefix(source, "[:") && strings.Contains(source, ":]"):
			size = strings.Index(source, ":]") + 2 // a POSIX class, as a Go programmer may write in a tag
			text = source[:size]
		case inClass:
			inClass = source[0] != ']'
		case strings.HasPrefix(source, "[^]"):
			text, size = `(?s:.)`, 3
		case strings.HasPrefix(source, "[]"):
			text, size = `[^\x00-\x{10ffff}]`, 2
		case source[0] == '[':
			inClass = true
		case source[0] == '.':
			text = `[^\n\r\x{2028}\x{2029}]`
		case source[0] == '(':
			for _, opening := range [...]string{"(?=", "(?!", "(?<=", "(?<!"} {
				if strings.HasPrefix(source, opening) {
					return "", fmt.Errorf("has the lookaround %s...), which is not supported", opening)
				}
			}
		}
		out.WriteString(text)
		source = source[size:]
	}
	return out.String(), nil
}

// translateEscape respells the escape at the start of source, and returns its length there.
func translateEscape(source string, inClass bool) (text string, size int) {
	switch letter := source[1]; letter {
	case 's', 'S':
		if text = space; letter == 'S' {
			text = nonSpace
		}
		if !inClass {
			return "[" + text + "]", 2
		}
		if strings.HasPrefix(source[2:], "-") {
			return text + `\-`, 3 // a dash after a class starts no range
		}
		return text, 2
	case 'b':
		if inClass {
			return `\x08`, 2
		}
	case 'c':
		if len(source) > 2 && source[2] <= unicode.MaxASCII && unicode.IsLetter(rune(source[2])) {
			return fmt.Sprintf(`\x%02x`, source[2]%32), 3
		}
	case 'u':
		if strings.HasPrefix(source, `\u{`) {
			return `\x{`, 3
		}
		if r, ok := codeUnit(source); ok {
			if low, ok := codeUnit(source[6:]); ok && utf16.DecodeRune(r, low) != unicode.ReplacementChar {
				return fmt.Sprintf(`\x{%x}`, utf16.DecodeRune(r, low)), 12
			}
			return fmt.Sprintf(`\x{%x}`, r), 6
		}
	}
	return source[:2], 2
}

func codeUnit(source string) (rune, bool) {
	if len(source) < 6 || !strings.HasPrefix(source, `\u`) {
		return 0, false
	}
	unit, err := strconv.ParseUint(source[2:6], 16, 16)
	return rune(unit), err == nil
}
