package gate

import (
	"slices"
	"strings"
	"sync"
)

type dimension uint8

const (
	duration dimension = iota
	length
	mass
	volume
	temperature
	share
	money
	data
	frequency
	power
)

// unit is size times its dimension's base unit, counted from zero.
type unit struct {
	dimension  dimension
	size, zero float64
	names      string // singular
	next       string // the unit of a bare number after this one, as in "five foot ten"
}

func (u *unit) convert(value float64, to *unit) float64 {
	return (value-u.zero)*u.size/to.size + to.zero
}

const secondsPerDay = 24 * 60 * 60

var allUnits = sync.OnceValue(func() []*unit {
	return []*unit{
		{duration, 0.001, 0, "millisecond ms", ""}, {duration, 1, 0, "second sec", ""}, {duration, 60, 0, "minute min", "second"},
		{duration, 3600, 0, "hour hr h", "minute"}, {duration, secondsPerDay, 0, "day night", ""},
		{duration, 7 * secondsPerDay, 0, "week wk", ""}, {duration, 14 * secondsPerDay, 0, "fortnight", ""},
		{duration, 365.0 / 12 * secondsPerDay, 0, "month", ""}, {duration, 365 * secondsPerDay, 0, "year yr", ""},
		{duration, 3650 * secondsPerDay, 0, "decade", ""},
		{length, 1e-9, 0, "nanometer nanometre nm", ""}, {length, 0.001, 0, "millimeter millimetre mm", ""},
		{length, 0.01, 0, "centimeter centimetre cm", ""}, {length, 1, 0, "meter metre m", "cm"},
		{length, 1000, 0, "kilometer kilometre km", ""}, {length, 0.0254, 0, "inch inche", ""},
		{length, 0.3048, 0, "foot feet ft", "inch"}, {length, 0.9144, 0, "yard yd", ""}, {length, 1609.344, 0, "mile mi", ""},
		{mass, 0.001, 0, "milligram mg", ""}, {mass, 1, 0, "gram g", ""}, {mass, 1000, 0, "kilogram kilo kg kgs", ""},
		{mass, 1e6, 0, "tonne ton", ""}, {mass, 453.59237, 0, "pound lb lbs", ""}, {mass, 6350.29318, 0, "stone", "pound"},
		{mass, 28.349523, 0, "ounce oz", ""}, {volume, 29.57353, 0, "ounce oz", ""},
		{volume, 1, 0, "milliliter millilitre ml", ""}, {volume, 10, 0, "centiliter centilitre cl", ""},
		{volume, 1000, 0, "liter litre l", ""}, {volume, 3785.411784, 0, "gallon gal", ""}, {volume, 473.176473, 0, "pint", ""},
		{temperature, 1, 0, "celsius centigrade c", ""}, {temperature, 5.0 / 9, 32, "fahrenheit f", ""},
		{temperature, 1, 273.15, "kelvin", ""},
		{share, 0.01, 0, "percent percentage pct", ""}, {share, 1, 0, "fraction", ""},
		{money, 1, 0, "dollar buck euro usd eur gbp", "cent"}, {money, 0.01, 0, "cent pence", ""},
		{data, 1, 0, "byte", ""}, {data, 1e3, 0, "kilobyte kb", ""}, {data, 1e6, 0, "megabyte mb", ""},
		{data, 1e9, 0, "gigabyte gb gig", ""}, {data, 1e12, 0, "terabyte tb", ""},
		{frequency, 1, 0, "hertz hz", ""}, {frequency, 1e3, 0, "kilohertz khz", ""}, {frequency, 1e6, 0, "megahertz mhz", ""},
		{frequency, 1e9, 0, "gigahertz ghz", ""},
		{power, 1, 0, "watt w", ""}, {power, 1e3, 0, "kilowatt kw", ""}, {power, 1e6, 0, "megawatt mw", ""},
	}
})

var unitsByName = sync.OnceValue(func() map[string][]*unit {
	byName := map[string][]*unit{}
	for _, u := range allUnits() {
		for name := range strings.FieldsSeq(u.names) {
			byName[name] = append(byName[name], u)
		}
	}
	return byName
})

// unitsCalled returns the units of a name. An ounce is two.
func unitsCalled(name string) []*unit {
	if units := unitsByName()[name]; units != nil || len(name) < 3 {
		return units
	}
	return unitsByName()[strings.TrimSuffix(name, "s")]
}

func unitOf(name string) *unit {
	if units := unitsCalled(name); units != nil {
		return units[0]
	}
	return nil
}

// unitAt returns the unit that the i-th word names, unless it is part of a rate.
func (p *passage) unitAt(i int) *unit {
	if p.at(i+1).gap == "/" || p.is(i+1, " per ") && p.is(i+2, " second hour minute ") {
		return nil
	}
	return unitOf(p.at(i).text)
}

// units returns the units that a name or a description mentions.
func (p *passage) units() []*unit {
	var units []*unit
	for i, w := range p.words {
		if len(w.text) > 1 || p.is(i-1, " in ") || strings.ContainsAny(w.gap, "(°") || i > 0 && len(p.words) <= 3 {
			units = append(units, unitsCalled(w.text)...)
		}
	}
	if strings.Contains(p.source, "%") {
		units = append(units, unitOf("percent"))
	}
	return units
}

func hasDimension(units []*unit, of *unit) bool {
	return of != nil && slices.ContainsFunc(units, func(u *unit) bool { return u.dimension == of.dimension })
}

// conversions returns a quantity in each of the wanted units, or in every unit if none of them is of its dimension.
// It is free if it may also be passed as it was said.
func (q quantity) conversions(wanted []*unit) (values []float64, free bool) {
	if q.unit == nil {
		return nil, true
	}
	name, _, _ := strings.Cut(q.unit.names, " ")
	convert := func(targets []*unit) {
		for _, from := range unitsCalled(name) {
			for _, to := range targets {
				if from.dimension == to.dimension {
					values = append(values, from.convert(q.value, to))
				}
			}
		}
	}
	if convert(wanted); values != nil {
		return values, slices.Contains(wanted, q.unit)
	}
	convert(allUnits())
	return values, true
}
