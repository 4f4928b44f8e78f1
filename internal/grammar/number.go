package grammar

import (
	"slices"
	"strings"

	"github.com/thimble/thimble/internal/schema"
)

// numberPart is the part of a number that its last byte belongs to.
type numberPart uint8

const (
	noPart numberPart = iota
	minus
	zero
	padding // digits after a leading zero
	integer
	point
	fraction
	letterE
	exponentSign
	exponent
)

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func (p numberPart) complete() bool {
	return p == zero || p == padding || p == integer || p == fraction || p == exponent
}

// next returns the part that a byte would belong to, or noPart.
func (p numberPart) next(b byte) numberPart {
	switch {
	case b == '0' && p <= minus:
		return zero
	case isDigit(b):
		return [...]numberPart{
			noPart: integer, minus: integer, zero: padding, padding: padding, integer: integer,
			point: fraction, fraction: fraction, letterE: exponent, exponentSign: exponent, exponent: exponent,
		}[p]
	case b == '-' && p == noPart:
		return minus
	case b == '.' && (p == zero || p == integer):
		return point
	case (b == 'e' || b == 'E') && (p == zero || p == integer || p == fraction):
		return letterE
	case (b == '+' || b == '-') && p == letterE:
		return exponentSign
	}
	return noPart
}

func (m *Matcher) numberByte(b byte) Verdict {
	v := &m.scalar
	if end := size(m.text) - 1; v.part.complete() && (b == ',' || b == '}' || b == ']') {
		verdict := Fits
		if v.part != padding {
			verdict = m.closeScalar(schema.Word(view(m.text[v.start:end])), end)
		}
		return min(verdict, m.afterValueByte(b))
	}
	was, part := v.part, v.part.next(b)
	if part == noPart || m.ending && was.complete() {
		return Refused
	}
	v.part = part
	v.length++
	text, verdict := view(m.text[v.start:]), Fits
	switch {
	case part == padding:
		// Refusing the 9 of 09 would leave 0. It is taken as a fault, and kept out of the text, which stays JSON.
		if m.text = m.text[:len(m.text)-1]; was == zero {
			m.record(leadingZero, v.value, size(m.text))
			verdict, v.suspect = v.doubt(), false
		}
	case part == exponent && len(text)-1-strings.LastIndexAny(text, "eE+-") > maxExponentLength:
		return m.overrun()
	case part < letterE && !v.suspect && !m.ending:
		if !slices.ContainsFunc(m.list(v.alive), func(s *schema.Schema) bool { return reachable(s, text, part) }) {
			verdict = v.doubt()
		}
	}
	if v.length > MaxNumberLength {
		return min(verdict, m.overrun())
	}
	return verdict
}

// reachable reports whether more digits, without an exponent, can take the start of a number into a schema's range.
func reachable(s *schema.Schema, text string, part numberPart) bool {
	p := numberPrefix{value: schema.ParseDecimal(text), part: part, whole: !s.Types.Has(schema.TypeFraction)}
	if p.negative = text[0] == '-'; p.negative {
		p.value = p.value.Negate()
	}
	if i := strings.IndexByte(text, '.'); i >= 0 {
		p.places = len(text) - i - 1
	}
	if s.Enum == nil {
		return p.reaches(s.Minimum, s.Maximum)
	}
	return slices.ContainsFunc(s.Enum, func(option schema.Value) bool {
		if option.Kind != schema.Number {
			return false
		}
		only := schema.Bound{Value: option.Decimal()}
		return p.reaches(&only, &only)
	})
}

// numberPrefix is the start of a number. All its reasoning is about absolute values.
type numberPrefix struct {
	value    schema.Decimal
	places   int // digits after the point
	part     numberPart
	negative bool
	whole    bool // only integers are wanted
}

func (p *numberPrefix) reaches(minimum, maximum *schema.Bound) bool {
	if p.negative {
		minimum, maximum = maximum, minimum
	}
	var low, high schema.Bound
	if minimum != nil {
		low = p.mirror(*minimum)
	}
	if maximum != nil {
		high = p.mirror(*maximum)
	}
	// meets looks at the numbers that have the digits so far, with n more before the point.
	meets := func(n int) bool {
		least := p.value.Shift(n)
		if maximum != nil && !below(least, high.Value, high.Exclusive) {
			return false
		}
		if p.whole && n == 0 && p.part != minus {
			return least.IsInteger() && below(low.Value, least, low.Exclusive)
		}
		return p.part == minus || low.Value.Compare(least) <= 0 || sameDigits(low.Value, least, n-p.places)
	}
	if p.part != integer {
		return meets(0)
	}
	n := 0
	if low.Value.Sign() > 0 {
		n = max(low.Value.Magnitude()-p.value.Magnitude(), 0)
	}
	return meets(n) || meets(n+1)
}

func (p *numberPrefix) mirror(b schema.Bound) schema.Bound {
	if p.negative {
		b.Value = b.Value.Negate()
	}
	return b
}

func below(a, b schema.Decimal, strictly bool) bool {
	order := a.Compare(b)
	return order < 0 || order == 0 && !strictly
}

// sameDigits reports whether a and b agree in every place worth ten to the power last, or more.
func sameDigits(a, b schema.Decimal, last int) bool {
	for place := max(a.Magnitude(), b.Magnitude()) - 1; place >= last; place-- {
		if a.Digit(a.Magnitude()-1-place) != b.Digit(b.Magnitude()-1-place) {
			return false
		}
	}
	return true
}
