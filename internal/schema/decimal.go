package schema

import (
	"cmp"
	"math/big"
	"strconv"
	"strings"
)

// Decimal is an exact number, read in place from its JSON spelling. The zero Decimal is 0.
type Decimal struct {
	negative   bool
	head, tail string // significant digits, from before and after the point, with no zeros at the outer ends
	point      int    // the number is 0.digits times ten to this power
}

// Decimal returns the exact value of a number.
func (v Value) Decimal() Decimal { return ParseDecimal(v.Text) }

// ParseDecimal reads a JSON number, or the start of one, without allocating.
func ParseDecimal(text string) Decimal {
	var d Decimal
	text, d.negative = strings.CutPrefix(text, "-")
	if i := strings.IndexAny(text, "eE"); i >= 0 {
		text, d.point = text[:i], exponent(text[i+1:])
	}
	d.head, d.tail, _ = strings.Cut(text, ".")
	d.head = strings.TrimLeft(d.head, "0")
	d.point += len(d.head)
	if d.head == "" {
		digits := strings.TrimLeft(d.tail, "0")
		d.point -= len(d.tail) - len(digits)
		d.tail = digits
	}
	if d.tail = strings.TrimRight(d.tail, "0"); d.tail == "" {
		if d.head = strings.TrimRight(d.head, "0"); d.head == "" {
			return Decimal{}
		}
	}
	return d
}

// exponent saturates far beyond MaxExponent, and far below an int's range.
func exponent(text string) int {
	n := 0
	for _, c := range strings.TrimLeft(text, "+-") {
		n = min(n*10+int(c-'0'), 1e6)
	}
	if strings.HasPrefix(text, "-") {
		return -n
	}
	return n
}

// Digits returns how many significant digits d has.
func (d Decimal) Digits() int { return len(d.head) + len(d.tail) }

// Magnitude returns the n for which 10^(n-1) <= |d| < 10^n, or 0 for zero.
func (d Decimal) Magnitude() int { return d.point }

// Digit returns the i-th significant digit, from 0 to 9. It is 0 outside them.
func (d Decimal) Digit(i int) int {
	switch {
	case i < 0 || i >= d.Digits():
		return 0
	case i < len(d.head):
		return int(d.head[i] - '0')
	}
	return int(d.tail[i-len(d.head)] - '0')
}

// Sign returns -1, 0 or 1.
func (d Decimal) Sign() int {
	if d.negative {
		return -1
	}
	return min(d.Digits(), 1)
}

// Negate returns -d.
func (d Decimal) Negate() Decimal {
	d.negative = d.Sign() > 0
	return d
}

// Shift returns d times ten to the power n.
func (d Decimal) Shift(n int) Decimal {
	if d.Sign() != 0 {
		d.point += n
	}
	return d
}

// Compare returns -1, 0 or 1 as d is below, at or above e.
func (d Decimal) Compare(e Decimal) int {
	if d.Sign() != e.Sign() {
		return cmp.Compare(d.Sign(), e.Sign())
	}
	order := cmp.Compare(d.point, e.point)
	for i := 0; order == 0 && i < max(d.Digits(), e.Digits()); i++ {
		order = cmp.Compare(d.Digit(i), e.Digit(i))
	}
	return order * d.Sign()
}

// IsInteger reports whether d has no fraction.
func (d Decimal) IsInteger() bool { return d.Digits() <= d.point }

// multipleOf reports whether d/unit is whole. The unit is above zero.
func (d Decimal) multipleOf(unit Decimal) bool {
	if d.Sign() == 0 {
		return true
	}
	shift := (d.point - d.Digits()) - (unit.point - unit.Digits())
	if shift < 0 {
		return false // d's digits do not end in zero, so no power of ten divides them
	}
	var digits, divisor, power big.Int
	digits.SetString(d.head+d.tail, 10)
	divisor.SetString(unit.head+unit.tail, 10)
	power.Exp(big.NewInt(10), big.NewInt(int64(shift)), &divisor)
	return digits.Mul(&digits, &power).Mod(&digits, &divisor).Sign() == 0
}

// integerText spells a whole number in digits alone.
func (d Decimal) integerText() string {
	if d.Sign() == 0 {
		return "0"
	}
	text := d.head + d.tail + strings.Repeat("0", d.point-d.Digits())
	if d.negative {
		return "-" + text
	}
	return text
}

func (d Decimal) appendIdentity(dst []byte) []byte {
	if d.negative {
		dst = append(dst, '-')
	}
	dst = append(append(append(dst, d.head...), d.tail...), 'e')
	return strconv.AppendInt(dst, int64(d.point), 10)
}

// InRange reports whether d's power of ten is within MaxExponent.
func (d Decimal) InRange() bool { return max(d.point-1, 1-d.point) <= MaxExponent }
