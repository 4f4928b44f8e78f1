package gate

import (
	"slices"
	"strings"
	"time"
	"unicode"
)

// mostDates bounds what [Dates] works out for one request.
const mostDates = 8

// Dates does the calendar arithmetic of a request, for a model to copy: "tomorrow = 2027-01-03; 3pm = 15:00".
// With zoned set, it adds what else an RFC 3339 time needs. It returns "" if there is nothing to work out.
func Dates(request string, now time.Time, zoned bool) string {
	return read(request).workOut(now, zoned)
}

// isWorkedOut reports whether [Dates] gives a date.
func (e *evidence) isWorkedOut(d date) bool {
	return !e.request.Now.IsZero() && strings.Contains(e.text.workOut(e.request.Now, false), d.time().Format("= 2006-01-02"))
}

func (p *passage) workOut(now time.Time, zoned bool) string {
	var parts []string
	last := now
	show := func(said, meant string) bool {
		part := said + " = " + meant
		if slices.Contains(parts, part) || len(parts) == mostDates {
			return false
		}
		parts = append(parts, part)
		return true
	}
	add := func(said string, meant time.Time, layout string) {
		if show(said, meant.Format(layout)) {
			last = meant
		}
	}
	m := p.measured()
	lengths, dates := map[int]quantity{}, m.dates // the longest reading of a length of time, by its first word
	for _, q := range m.quantities {
		if q.to > lengths[q.from].to && q.unit != nil && q.unit.dimension == duration && q.value > 0 && q.value*q.unit.size < 1e9 {
			lengths[q.from] = q
		}
	}
	past := p.hasAny(" was were did had since ago yesterday last ")
	for i := range p.words {
		if s, days, ok := p.namedDayAt(i, now.Weekday()); ok {
			add(p.slice(s), now.AddDate(0, 0, days), time.DateOnly)
		}
		for ; len(dates) > 0 && dates[0].from <= i; dates = dates[1:] {
			if meant, ok := p.withYear(dates[0], now, past); ok {
				add(p.labelOf(dates[0], meant), meant, time.DateOnly)
			}
		}
		if q, sign := p.whileAt(i, lengths); sign != 0 {
			meant, layout := moved(now, q, sign)
			add(p.slice(q.span), meant, layout)
		}
	}
	hasClock := slices.ContainsFunc(m.clocks, func(c clock) bool { return c.certain || p.is(c.from-1, " at ") })
	if zoned && hasClock && len(parts)+len(m.dates) == 0 {
		add("today", now, time.DateOnly)
	}
	for _, c := range m.clocks {
		if said := p.slice(c.span); c.certain && !c.either && strings.ContainsFunc(said, unicode.IsLetter) {
			show(said, clockFigures(c.minute))
		}
	}
	if zoned && (hasClock || len(parts) > 0) {
		parts = append(parts, "zone = "+last.Format("Z07:00"))
	}
	return strings.Join(parts, "; ")
}

// namedDayAt reads a day that ends with the i-th word, such as "day after tomorrow" or "next Friday", as days from today.
// Weeks start on Monday.
func (p *passage) namedDayAt(i int, today time.Weekday) (s span, days int, ok bool) {
	w := p.words[i]
	switch weekday := weekdayOf(w); {
	case p.is(i, " today tonight "):
		return span{i, i + 1}, 0, true
	case p.is(i, " morning afternoon evening ") && p.is(i-1, " this "):
		return span{i - 1, i + 1}, 0, true
	case w.text == "night" && p.is(i-1, " last "):
		return span{i - 1, i + 1}, -1, true
	case p.is(i, " tomorrow yesterday "):
		if days = 1; w.text == "yesterday" {
			days = -1
		}
		if p.is(i-2, " day ") && (days > 0 && p.is(i-1, " after ") || days < 0 && p.is(i-1, " before ")) {
			return span{i - 2, i + 1}, 2 * days, true
		}
		return span{i, i + 1}, days, true
	case weekday >= 0 && len(w.text) >= len("monday"):
		apart := (weekday+6)%7 - (int(today)+6)%7
		switch p.at(i - 1).text {
		case "this":
			return span{i - 1, i + 1}, (apart + 7) % 7, true
		case "next":
			return span{i - 1, i + 1}, apart + 7, true
		case "last":
			return span{i - 1, i + 1}, (apart+7)%7 - 7, true
		}
		if p.is(i+1, " next ") && p.is(i+2, " week ") {
			return span{i, i + 3}, apart + 7, true
		}
		return span{i, i + 1}, (apart+13)%7 + 1, true
	}
	return s, 0, false
}

// withYear gives a day of a named month the year of its next occurrence, or in a request about the past, of its last.
func (p *passage) withYear(d date, now time.Time, past bool) (time.Time, bool) {
	const reach = 5 // words within which a year is this date's too, as in "May 3 to May 7, 2030"
	for i := d.to; i < d.to+reach; i++ {
		if w := p.at(i); len(w.text) == 4 && w.isNumeral() && isYear(parseFloat(w.text)) {
			return now, false
		}
	}
	if d.year != 0 || d.day == 0 || !slices.ContainsFunc(p.words[d.from:d.to], func(w word) bool { return monthOf(w.text) > 0 }) {
		return now, false
	}
	ahead, year := (d.month-int(now.Month()))*32+d.day-now.Day(), now.Year()
	if past && ahead > 0 {
		year--
	} else if !past && ahead < 0 {
		year++
	}
	meant := time.Date(year, time.Month(d.month), d.day, 12, 0, 0, 0, now.Location())
	return meant, meant.Day() == d.day
}

// labelOf returns a date as it was said, unless those words are a range and name two.
func (p *passage) labelOf(d date, meant time.Time) string {
	if slices.ContainsFunc(p.words[d.from:d.to], func(w word) bool { return dayRanges.has(w.text) }) {
		return meant.Format("January 2")
	}
	return p.slice(d.span)
}

// whileAt reads "in 20 minutes", "two days from now" or "a week ago" from the i-th word on. The sign is 0 if there is none.
func (p *passage) whileAt(i int, lengths map[int]quantity) (longest quantity, sign float64) {
	from := i
	if p.is(i, " in ") {
		from++
	} else if p.is(i-1, " in ") {
		return longest, 0
	}
	longest = lengths[from]
	switch {
	case longest.unit == nil || longest.whole.to > 0:
		return longest, 0
	case from > i:
		longest.from = i
	case p.is(longest.to, " ago "):
		longest.to++
		return longest, -1
	case p.is(longest.to, " from ") && p.is(longest.to+1, " now "):
		longest.to += 2
	default:
		return longest, 0
	}
	return longest, 1
}

// moved returns the time a while from now, and a layout as fine as that while. Whole days go by the calendar, not by 24 hours.
func moved(now time.Time, q quantity, sign float64) (time.Time, string) {
	seconds := sign * q.value * q.unit.size
	switch days := seconds / secondsPerDay; {
	case q.unit.size < secondsPerDay:
		return now.Add(time.Duration(seconds) * time.Second), "2006-01-02 15:04"
	case q.unit.size > 28*secondsPerDay:
		return now.AddDate(0, int(days/30.4+sign/2), 0), time.DateOnly
	default:
		return now.AddDate(0, 0, int(days)), time.DateOnly
	}
}

// StatedDay returns now moved to the day that a text states, as in "Today is 3 March 2027" or "date: 2027-03-03 14:20".
func StatedDay(text string, now time.Time) (time.Time, bool) {
	p := read(text)
	for _, d := range p.measured().dates {
		cue := d.from - 1
		for cue > 0 && cue > d.from-6 && (p.is(cue, " is and ") || weekdayOf(p.at(cue)) >= 0 || p.is(cue, " date time ") && p.is(cue-1, " and current todays ")) {
			cue--
		}
		if d.year == 0 || d.time().Day() != d.day || !p.is(cue, " today todays current ") && (cue != 0 || !p.is(0, " date ")) {
			continue
		}
		minute := now.Hour()*60 + now.Minute()
		for _, c := range p.measured().clocks {
			if c.certain && c.from >= d.to && c.from <= d.to+1 {
				minute = c.minute
			}
		}
		return time.Date(d.year, time.Month(d.month), d.day, 0, minute, 0, 0, now.Location()), true
	}
	return now, false
}
