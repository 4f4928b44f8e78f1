package gate

import (
	"testing"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

func TestAnAccentedLatinLetterFoldsAsItsDecomposition(t *testing.T) {
	for r := rune(0x80); r < 0x2000; r++ {
		parts := norm.NFD.String(string(r))
		if unicode.IsLetter(r) && parts[0] <= unicode.MaxASCII && fold(string(r)) != fold(parts) || parts[0] > unicode.MaxASCII && unaccented(r) != r {
			t.Errorf("%c folds to %q, and its parts to %q", r, fold(string(r)), fold(parts))
		}
	}
}
