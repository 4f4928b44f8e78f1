package thimble

import (
	"slices"
	"time"

	"github.com/thimble/thimble/internal/dialect"
	"github.com/thimble/thimble/internal/gate"
)

// briefing is the system text, facts and time of a request, as far as its model reads them.
type briefing struct {
	dialect.Briefing
	now    time.Time // zero if no date is known
	unused []string  // what the model does not read
}

// brief reads the clock, unless a fact or the system text states the date.
func (s *settings) brief(d dialect.Dialect) briefing {
	b := briefing{Briefing: dialect.NewBriefing(s.system, s.facts)}
	if !d.Reads(b.System) && b.System != "" {
		b.System, b.unused = "", append(b.unused, "system")
	}
	if !d.Reads(b.FactLine()) && len(b.Facts) > 0 {
		b.Facts, b.unused = nil, append(b.unused, "facts")
	}
	now := s.clock()
	if s.location != nil {
		now = now.In(s.location)
	}
	if !s.noDate {
		b.now = now
	}
	if !d.Traits().Dates {
		return b
	}
	if stated, ok := gate.StatedDay(b.System, now); ok {
		b.now = stated
	}
	if i := slices.IndexFunc(b.Facts, func(f dialect.Fact) bool { return f.Key == "date" }); i >= 0 {
		stated, err := time.Parse(time.RFC3339, b.Facts[i].Value)
		ok := err == nil
		if !ok {
			stated, ok = gate.StatedDay("date: "+b.Facts[i].Value, now)
		}
		if ok {
			b.now, b.Facts = stated, slices.Delete(slices.Clone(b.Facts), i, i+1)
		}
	}
	return b
}

// dates works out the dates of a request, if the model is to be shown them and some tool takes one.
func (b *briefing) dates(request string, traits dialect.Traits, shown []*dialect.Tool) string {
	if !traits.Dates || b.now.IsZero() || !slices.ContainsFunc(shown, (*dialect.Tool).TakesDates) {
		return ""
	}
	return gate.Dates(request, b.now, slices.ContainsFunc(shown, (*dialect.Tool).TakesZone))
}
