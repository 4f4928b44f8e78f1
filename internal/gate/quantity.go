package gate

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/thimble/thimble/internal/schema"
)

// exactDigits is how many digits a float64 tells apart.
const exactDigits = 15

// wantedNumber is a number of a call, with what is needed to recognise it in the request.
type wantedNumber struct {
	value    float64
	rounding float64 // half of its last digit
	units    []*unit
	signed   bool // it may be a change, whose sign is said in words
}

func (f field) units() []*unit {
	if units := readName(f.name).units(); units != nil {
		return units
	}
	return read(f.description).units()
}

func (f field) numberWanted(v schema.Value) wantedNumber {
	_, decimals, _ := strings.Cut(v.Text, ".")
	return wantedNumber{parseFloat(v.Text), 0.5 * math.Pow10(-len(strings.TrimRight(decimals, "0"))), f.units(), v.Text[0] == '-'}
}

func (w wantedNumber) equals(value float64) bool {
	return value == w.value || w.signed && value == -w.value || w.value != math.Trunc(w.value) && math.Abs(value-w.value) <= 1e-12*math.Abs(w.value)
}

// rounds reports whether the number is a computed value, rounded.
func (w wantedNumber) rounds(value float64) bool {
	if w.signed {
		value = -math.Abs(value)
	}
	off := math.Abs(value - w.value)
	return off <= 1e-9*math.Abs(value) || value != math.Trunc(value) && off <= min(max(w.rounding, 0.002*math.Abs(value)), 0.04*math.Abs(value))
}

func (w wantedNumber) fits(q quantity) bool {
	values, free := q.conversions(w.units)
	if free && (w.equals(q.value) || q.value != math.Trunc(q.value) && q.implied && w.rounds(q.value)) || slices.ContainsFunc(values, w.rounds) {
		return true
	}
	if q.unit == nil {
		return q.value > 0 && q.value < 1 && w.rounds(100*q.value) || w.value < 1 && w.rounds(q.value/100)
	}
	if q.unit.dimension == share {
		return w.rounds(q.value / 100)
	}
	return false
}

func (r *review) number(f field, v schema.Value) finding {
	wanted := f.numberWanted(v)
	says := func(p *passage) bool {
		if v.Decimal().Digits() > exactDigits && v.Decimal().IsInteger() {
			return strings.Contains(p.letters, strings.TrimPrefix(v.Text, "-"))
		}
		return slices.ContainsFunc(p.measured().quantities, func(q quantity) bool {
			return wanted.fits(q) && (!q.implied || !f.optional || q.unit != nil || !p.is(q.from, " a an this each per "))
		})
	}
	if says(r.text) || r.impliesNumber(f, wanted) {
		return said
	}
	asked := r.spareQuantity(f, false)
	// An earlier number must not stand in for one that the request gives and the schema forbids.
	if (!asked.Exists() || f.schema.Allows(asked)) && (r.anywhere(says) || r.isStep(wanted)) {
		return said
	}
	if asked.Exists() && !(f.optional && f.isDefault(v) && !r.spareQuantity(f, true).Exists()) {
		return r.saidOtherwise(f, asked)
	}
	return r.fallback(f, v)
}

// impliesNumber reports whether the request gives a number as part of a time or a date, or by a word for it.
func (r *review) impliesNumber(f field, wanted wantedNumber) bool {
	text, m, value := r.text, r.text.measured(), wanted.value
	if f.isNamed(" hour minute hr min time ") && slices.ContainsFunc(m.clocks, func(c clock) bool {
		if f.isNamed(" minute min ") {
			return value == float64(c.minute%60) && (c.certain || text.is(c.from-1, " at for "))
		}
		return value >= 0 && value < 24 && c.is(int(value)*60+c.minute%60) || value == float64(c.minute/60*100+c.minute%60)
	}) {
		return true
	}
	if f.isNamed(" hour minute second ") && slices.ContainsFunc(m.quantities, func(q quantity) bool { // 90 minutes as 1 and 30
		parts, _ := q.conversions(wanted.units)
		return len(parts) == 1 && q.unit.dimension == duration && r.hasOtherTimeField(f) &&
			(value == math.Floor(parts[0]) || value == math.Mod(parts[0], 60))
	}) {
		return true
	}
	if f.isNamed(" year month day season ") && slices.ContainsFunc(r.todays(), func(today date) bool {
		return text.speaksOfDays() && (math.Abs(value-float64(today.year)) <= 1 || f.isNamed(" month ") && value == float64(today.month))
	}) {
		return true
	}
	if f.isNamed(" day days ") && !f.optional && value == 1 && text.hasAny(" today tomorrow tonight ") {
		return true
	}
	if r.spareQuantity(f, false).Exists() && value != 0 {
		return false
	}
	isBound := func(b *schema.Bound, usual float64) bool {
		return b == nil && value == usual || b != nil && value == parseFloat(b.Text)
	}
	if b := f.schema.Maximum; b != nil && text.hasAny(" half halfway ") && wanted.rounds(parseFloat(b.Text)/2) {
		return true
	}
	return isBound(f.schema.Maximum, 100) && text.hasAny(" max maximum full fully highest brightest loudest completely way ") ||
		isBound(f.schema.Minimum, 1) && text.hasAny(" min minimum lowest dimmest quietest completely way ") ||
		value == 0 && text.hasAny(" off mute silence no none nothing without rest stop close closed shut empty min minimum lowest origin ") ||
		r.isDescribed(f, value)
}

// hasOtherTimeField reports whether the call has both hours and minutes, or both minutes and seconds.
func (r *review) hasOtherTimeField(f field) bool {
	return slices.ContainsFunc(r.call.Arguments.Members, func(m schema.Member) bool {
		return m.Key != f.name && field{name: m.Key}.isNamed(" hour minute second ")
	})
}

// isDescribed reports whether the description gives the number a name that the request uses, as in "1 = low, 2 = high".
func (r *review) isDescribed(f field, value float64) bool {
	parts := strings.FieldsFunc(f.description, func(c rune) bool { return c == ',' || c == ';' })
	for _, part := range parts {
		if _, after, ok := strings.Cut(part, ": "); ok && strings.ContainsAny(after, "0123456789") {
			part = after
		}
		p := read(part)
		if counts := p.measured().counts; len(counts) == 1 && counts[0].value == value && len(parts) > 1 && r.mentions(p) {
			return true
		}
	}
	// The names of an integer enum's values may be known to the model alone.
	return f.schema.Enum != nil && !f.optional && r.hasSpareWords(f) && !strings.ContainsAny(f.description, "0123456789")
}

// isStep reports whether a number is an earlier one, changed by what the request says: "two degrees warmer".
func (r *review) isStep(wanted wantedNumber) bool {
	before := map[float64]bool{}
	for _, q := range r.earlier().measured().quantities {
		before[q.value] = !q.implied || before[q.value]
	}
	return r.text.hasAny(" by more less up down warmer cooler colder hotter higher lower louder quieter brighter dimmer longer shorter add ") &&
		slices.ContainsFunc(r.text.measured().quantities, func(q quantity) bool {
			return !q.implied && (before[wanted.value-q.value] || before[wanted.value+q.value])
		})
}

// spareQuantity returns a number of the request that no call uses and that could be the field's.
// To be sure of that, it must be in the field's unit.
func (r *review) spareQuantity(f field, sure bool) schema.Value {
	for _, q := range r.text.measured().quantities {
		if q.implied || r.isUsed(q.span) || math.IsInf(q.value, 0) || math.IsNaN(q.value) {
			continue
		}
		value, units := q.value, f.units()
		inUnit := q.unit != nil && slices.ContainsFunc(units, func(u *unit) bool { return u.dimension == q.unit.dimension })
		if values, free := q.conversions(units); !free {
			value = math.Round(values[0]*100) / 100
		}
		if q.unit != nil && q.unit.dimension == share && units == nil {
			inUnit = f.schema.Maximum != nil && parseFloat(f.schema.Maximum.Text) == 100
		}
		if (inUnit || !sure && (q.unit == nil || units == nil)) && !math.IsInf(value, 0) {
			return schema.Word(strconv.FormatFloat(value, 'f', -1, 64))
		}
	}
	return schema.Value{}
}

// saysNumeral reports whether a run of digits inside a string was said, in digits or in words.
func (p *passage) saysNumeral(w word) bool {
	if p.has(w.phrase()) {
		return true
	}
	wanted := wantedNumber{value: parseFloat(w.text)}
	return len(w.text) <= exactDigits && slices.ContainsFunc(p.measured().quantities, wanted.fits)
}
