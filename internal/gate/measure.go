package gate

import (
	"slices"

	"github.com/thimble/thimble/internal/decode"
	"github.com/thimble/thimble/internal/schema"
)

// How the unit of a number suits a key.
const (
	unitOfAnother decode.Support = iota + 1 // key of the tool
	unitOfNoKey
	unitUnsaid
	unitless // as the key is
	unitSuits
)

// Measure implements [decode.Evidence].
func (l *Ledger) Measure(parameters *schema.Schema, key string, s *schema.Schema) (unit, place decode.Support) {
	at, _ := l.best(l.judged)
	quantities := l.text.measured().quantities
	i := slices.IndexFunc(quantities, func(q quantity) bool { return q.span == at })
	if i < 0 {
		return decode.Unsaid, decode.Unsaid
	}
	q, units := quantities[i], field{name: key, description: s.Description}.units()
	switch {
	case hasDimension(units, q.unit):
		unit = unitSuits
	case q.unit == nil && units == nil:
		unit = unitless
	case q.unit == nil:
		unit = unitUnsaid
	case slices.ContainsFunc(parameters.Properties, func(p schema.Property) bool {
		return hasDimension(field{name: p.Name, description: p.Schema.Description}.units(), q.unit)
	}):
		unit = unitOfAnother
	default:
		unit = unitOfNoKey
	}
	const lastPlace, onlyImplied = 4, 5
	if q.implied && !l.isScaled(q) {
		return unit, onlyImplied
	}
	place = 1
	for _, earlier := range quantities[:i] {
		if !earlier.implied && earlier.to <= at.from && l.supportOf(earlier.span) >= decode.Far {
			place = min(place+1, lastPlace)
		}
	}
	return unit, place
}
