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

// downward is the words that make a number negative.
const downward wordList = " down lower reduce decrease drop less fewer back backward backwards rewind left below under minus negative " +
	"subtract cut remove take cooler colder quieter dimmer dim slower earlier ago west south w s loss lost withdraw owe bc bce " +
	"counterclockwise anticlockwise reverse decelerates deceleration flat "

func (r *review) number(f field, v schema.Value) finding {
	wanted, asked := f.numberWanted(v), r.spareQuantity(f, false)
	wanted.signed = wanted.signed && r.text.hasAny(downward)
	says := func(p *passage) bool {
		if v.Decimal().Digits() > exactDigits && v.Decimal().IsInteger() {
			return strings.Contains(p.letters, strings.TrimPrefix(v.Text, "-"))
		}
		return slices.ContainsFunc(p.measured().quantities, func(q quantity) bool {
			return wanted.fits(q) && (p != r.text && !q.implied || p == r.text && r.isMeantFor(f, q, asked))
		})
	}
	if r.mistakesHalfOfDay(f, wanted.value) {
		return r.saidOtherwise(f, schema.Value{})
	}
	if says(r.text) || r.impliesNumber(f, wanted) || r.isStep(wanted) {
		return said
	}
	// An earlier number must not stand in for one that the request gives and the schema forbids.
	if (!asked.Exists() || f.schema.Allows(asked)) && says(r.earlier()) {
		return said
	}
	if asked.Exists() && (!f.optional || !f.isDefault(v) || r.spareQuantity(f, true).Exists()) {
		return r.saidOtherwise(f, asked)
	}
	return r.fallback(f, v)
}

// isMeantFor reports whether a quantity that equals a field's value can be that field's. Asked is a spare one.
func (r *review) isMeantFor(f field, q quantity, asked schema.Value) bool {
	switch {
	case f.optional && r.named[q.from] && r.copied[q.from] && q.unit == nil: // the 2 of a name such as "wreck 2"
		return false
	case q.whole.to > 0: // "1 hour 20 minutes" is not 20 minutes
		return r.used[q.whole.from] && r.used[q.whole.to-1]
	case q.implied && q.unit == nil && r.text.is(q.from, " a an this each per next last past every "):
		// "A pizza" is a count of one, but "a payment" is no amount.
		return !asked.Exists() && (!f.optional && f.isNamed(" count quantity qty number num n ") || readName(f.name).has(r.text.at(q.to).phrase()))
	case q.unit != nil && asked.Exists() && !f.schema.Allows(asked): // "40 degrees in 20 minutes" is not 20 degrees
		return hasDimension(f.units(), q.unit) || q.unit.dimension != duration || f.isNamed(" duration time length ")
	}
	return true
}

// mistakesHalfOfDay reports whether an hour is 7 where the request has only 7 pm, and the call has no place for "pm".
func (r *review) mistakesHalfOfDay(f field, hour float64) bool {
	if f.name != "hour" || f.schema.Maximum != nil && parseFloat(f.schema.Maximum.Text) <= 12 ||
		slices.ContainsFunc(r.call.Arguments.Members, func(m schema.Member) bool {
			return strings.EqualFold(m.Value.Text, "pm") || m.Value.Kind == schema.Bool && field{name: m.Key}.isNamed(" pm ")
		}) {
		return false
	}
	hasHour := func(hour float64) bool {
		return slices.ContainsFunc(r.text.measured().clocks, func(c clock) bool { return float64(c.minute/60) == hour })
	}
	return hasHour(hour+12) && !hasHour(hour)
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
	if r.hasOtherTimeField(f) && len(wanted.units) == 1 && slices.ContainsFunc(m.quantities, func(q quantity) bool {
		if q.unit == nil || q.unit.dimension != duration || wanted.units[0].dimension != duration {
			return false
		}
		whole := math.Floor(q.unit.convert(q.value, wanted.units[0])) // 90 minutes as 1 and 30
		if value != whole && value != math.Mod(whole, 60) {
			return false
		}
		mark(r.used, q.span)
		return true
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
	if r.spareQuantity(f, false).Exists() {
		return false
	}
	isBound := func(b *schema.Bound, usual float64) bool {
		return b == nil && value == usual || b != nil && value == parseFloat(b.Text)
	}
	if b := f.schema.Maximum; b != nil && text.hasAny(" half halfway ") && wanted.rounds(parseFloat(b.Text)/2) {
		return true
	}
	return isBound(f.schema.Maximum, 100) && text.hasAny(" max maximum full fully highest brightest loudest completely way top ") ||
		(isBound(f.schema.Minimum, 1) || value == 1) && text.hasAny(" min minimum lowest dimmest quietest completely way ") ||
		value == 0 && text.hasAny(" off mute silence no none nobody nothing without rest stop close closed shut empty min minimum lowest origin ground ") ||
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

// isStep reports whether a number is an earlier one, changed by what the request says: "two degrees warmer", or by a notch.
func (r *review) isStep(wanted wantedNumber) bool {
	const comparatives wordList = " more less fewer up down warmer cooler colder hotter higher lower louder quieter softer brighter dimmer " +
		"darker longer shorter faster slower bigger smaller earlier later raise increase reduce decrease "
	if !r.text.hasAny(comparatives + "by add ") {
		return false
	}
	before := map[float64]bool{}
	for _, q := range r.earlier().measured().quantities {
		before[q.value] = !q.implied || before[q.value]
	}
	notch := r.text.hasAny(comparatives)
	for _, q := range r.text.measured().quantities {
		if !q.implied && (before[wanted.value-q.value] || before[wanted.value+q.value]) {
			return true
		}
		notch = notch && q.implied
	}
	sign := 1.0
	if r.text.hasAny(downward + "softer darker shorter smaller ") {
		sign = -1
	}
	return notch && slices.ContainsFunc([]float64{1, 2, 5, 10}, func(step float64) bool { return before[wanted.value-sign*step] })
}

// spareQuantity returns a number of the request that no call uses and that could be the field's.
// To be sure of that, it must be in the field's unit.
func (r *review) spareQuantity(f field, sure bool) schema.Value {
	units := f.units()
	for _, q := range r.text.measured().quantities {
		if q.implied || r.isUsed(q.span) || math.IsInf(q.value, 0) || math.IsNaN(q.value) {
			continue
		}
		value, inUnit := q.value, hasDimension(units, q.unit)
		if values, free := q.conversions(units); !free {
			inUnit = inUnit && !sure
			if value = math.Round(values[0]*100) / 100; !f.schema.Types.Has(schema.TypeFraction) {
				value = math.Round(value)
			}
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
