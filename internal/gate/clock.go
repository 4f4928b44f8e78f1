package gate

import (
	"fmt"
	"math"
	"strings"
	"time"
)

const minutesPerDay = 24 * 60

// clock is a time of day that may have been said.
type clock struct {
	span
	minute  int  // of the day
	either  bool // it may be before or after noon
	certain bool // it cannot be a plain number
}

func (c clock) is(minute int) bool {
	return c.minute == minute || c.either && (c.minute+minutesPerDay/2)%minutesPerDay == minute
}

// clockFigures spells a minute of the day as HH:MM.
func clockFigures(minute int) string { return fmt.Sprintf("%02d:%02d", minute/60, minute%60) }

func (p *passage) readClocks() []clock {
	var clocks []clock
	for i := 0; i < len(p.words); {
		c, ok := p.clockAt(i)
		if ok {
			clocks = append(clocks, c)
		}
		if i++; ok && c.certain {
			i = c.to
		} else if n, ok := p.countAt(i - 1); ok {
			i = n.to
		}
	}
	return clocks
}

// clockAt reads a time such as "19:30", "seven thirty pm" or "a quarter to noon".
func (p *passage) clockAt(from int) (clock, bool) {
	offset, i := 0.0, from
	if n, ok := p.countAt(from); ok && n.value < 60 && (n.spelled || p.is(n.to, " past minutes ")) {
		offset, i = n.value, n.to
	} else if p.is(from, " half quarter ") {
		offset, i = 60*partOf(p.words[from].text), from+1
	}
	if p.is(i, " minutes minute ") {
		i++
	}
	before := p.is(i, " to before till ") && math.Mod(offset, 5) == 0
	if offset > 0 && (before || p.is(i, " past after ")) {
		if c, ok := p.hourAt(i + 1); ok && c.minute%60 == 0 {
			if before {
				offset = minutesPerDay - offset
			}
			// "Five to six" may also be a range.
			c.from, c.minute, c.certain = from, (c.minute+int(offset))%minutesPerDay, !before || p.is(from, " quarter ")
			return c, true
		}
	}
	c, ok := p.hourAt(from)
	if ok && p.is(from-1, " half ") && c.minute%60 == 0 {
		c.minute += 30
	}
	return c, ok
}

func (p *passage) hourAt(from int) (clock, bool) {
	if p.is(from, " noon midday midnight ") {
		c := clock{span: span{from, from + 1}, minute: minutesPerDay / 2, certain: true}
		if p.is(from, " midnight ") {
			c.minute = 0
		}
		return c, true
	}
	n, ok := p.countAt(from)
	if !ok || n.ordinal || n.value > 2400 {
		return clock{}, false
	}
	c, hour, minute := clock{span: n.span}, int(n.value), 0
	next := n.to
	if p.is(next, " oh o ") {
		next++
	}
	if m, ok := p.countAt(next); hour > 24 {
		hour, minute = hour/100, hour%100
		if hour == 0 {
			return clock{}, false
		}
	} else if gap := p.at(next).gap; ok && m.value < 60 && (m.spelled && joins(gap) && (m.value >= 10 || next > n.to) ||
		len(p.at(next).text) == 2 && (gap == ":" || gap == "." || gap == " ")) {
		minute, c.to, c.certain = int(m.value), m.to, gap == ":" || m.spelled
		if p.at(c.to).gap == ":" && p.at(c.to).isNumeral() {
			c.to++ // seconds
		}
	}
	if minute >= 60 {
		return clock{}, false
	}
	if p.is(c.to, " oclock ") {
		c.to, c.certain = c.to+1, true
	}
	afternoon, to := p.halfOfDayAt(c.to, hour)
	if to > c.to && hour <= 12 {
		if hour %= 12; afternoon {
			hour += 12
		}
		c.to, c.certain = to, true
	} else {
		c.either = hour >= 1 && hour <= 12 && !strings.HasPrefix(p.words[from].text, "0")
	}
	c.minute = (hour*60 + minute) % minutesPerDay
	return c, c.certain || p.unitAt(c.to) == nil
}

// halfOfDayAt reads "pm", "a.m." or "in the evening".
func (p *passage) halfOfDayAt(i, hour int) (afternoon bool, to int) {
	switch {
	case p.is(i, " am pm "):
		return p.is(i, " pm "), i + 1
	case p.is(i, " a p ") && p.is(i+1, " m "):
		return p.is(i, " p "), i + 2
	}
	for to = i; to < i+2 && p.is(to, " in the at this tomorrow "); {
		to++
	}
	switch {
	case p.is(to, " morning afternoon evening "):
		return !p.is(to, " morning "), to + 1
	case p.is(to, " night tonight "):
		return hour > 4 && hour < 12, to + 1
	}
	return false, i
}

// saysClock reports whether the passage gives a time of day: outright, or as a while after another time or after now.
func (p *passage) saysClock(wanted clock, now time.Time) bool {
	m := p.measured()
	var starts [minutesPerDay]bool
	for _, c := range m.clocks {
		if c.is(wanted.minute) {
			return true
		}
		if c.certain || p.is(c.from-1, " at from ") {
			starts[c.minute] = true
			if c.either {
				starts[(c.minute+minutesPerDay/2)%minutesPerDay] = true
			}
		}
	}
	if !now.IsZero() {
		starts[now.Hour()*60+now.Minute()] = true
		if p.hasAny(" now ") && wanted.is(now.Hour()*60+now.Minute()) {
			return true
		}
	}
	for _, q := range m.quantities {
		if q.unit == nil || q.unit.dimension != duration || !(q.value >= 0 && q.value*q.unit.size < secondsPerDay) {
			continue
		}
		seconds := int(q.value * q.unit.size)
		minutes := seconds / 60
		// The value may be a length of time that is written as a clock's is.
		if wanted.minute == minutes || wanted.minute == seconds ||
			starts[(wanted.minute+minutes)%minutesPerDay] || starts[(wanted.minute-minutes+minutesPerDay)%minutesPerDay] {
			return true
		}
	}
	return false
}
