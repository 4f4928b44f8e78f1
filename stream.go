package thimble

import (
	"strings"
	"unicode/utf8"

	"github.com/thimble/thimble/internal/dialect"
)

// streamTo passes pieces on as text, and holds back a character that a token ends in the middle of.
func streamTo(receive func(Token)) dialect.Emit {
	if receive == nil {
		return nil
	}
	kinds := [...]TokenKind{dialect.Reasoning: TokenReasoning, dialect.List: TokenCall, dialect.Prose: TokenText}
	var held [len(kinds)][]byte
	return func(part dialect.Part, piece []byte) {
		text := append(held[part], piece...)
		whole := 0
		for whole < len(text) && utf8.FullRune(text[whole:]) {
			_, size := utf8.DecodeRune(text[whole:])
			whole += size
		}
		if whole > 0 {
			receive(Token{kinds[part], strings.ToValidUTF8(string(text[:whole]), "\uFFFD")})
		}
		held[part] = append(text[:0], text[whole:]...)
	}
}
