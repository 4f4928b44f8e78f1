package gate

import (
	"math"
	"slices"
	"strings"
	"time"
)

// date is one reading of a date that was said. A part that was not said is 0.
type date struct {
	span
	year, month, day int
}

func (d date) time() time.Time {
	return time.Date(d.year, time.Month(d.month), d.day, 0, 0, 0, 0, time.UTC)
}

func dateOf(t time.Time) date { return date{year: t.Year(), month: int(t.Month()), day: t.Day()} }

// daysAfter counts the days since another date.
func (d date) daysAfter(other date) int {
	return int((d.time().Unix() - other.time().Unix()) / secondsPerDay)
}

func monthOf(text string) int {
	const full, short wordList = " january february march april may june july august september october november december ",
		" jan feb mar apr may jun jul aug sep oct nov dec "
	if text == "sept" {
		return 9
	}
	return 1 + max(full.index(text), short.index(text))
}

// weekdayOf returns a day of the week as time.Weekday counts them, or -1.
func weekdayOf(w word) int {
	const full, short wordList = " sunday monday tuesday wednesday thursday friday saturday ", " sun mon tue wed thu fri sat "
	return max(full.index(w.stem), short.index(strings.TrimSuffix(w.stem, "r")))
}

func (p *passage) readDates() []date {
	var dates []date
	for i := 0; i < len(p.words); i++ {
		found := p.numericDatesAt(i)
		if month := monthOf(p.words[i].text); month > 0 {
			found = p.namedDatesAt(i, month)
		} else if found != nil {
			i = found[0].to - 1
		}
		dates = append(dates, found...)
	}
	return dates
}

// numericDatesAt returns each way to read 2027-03-04, 3/4/27 or 3/4.
func (p *passage) numericDatesAt(i int) []date {
	separator := p.at(i + 1).gap
	var parts []int
	for j := i; len(parts) < 3 && p.at(j).isNumeral() && len(p.words[j].text) <= 4 && (j == i || p.words[j].gap == separator); j++ {
		parts = append(parts, int(parseFloat(p.words[j].text)))
	}
	s := span{i, i + len(parts)}
	var readings []date
	switch {
	case len(parts) == 2 && separator == "/":
		readings = []date{{s, 0, parts[0], parts[1]}, {s, 0, parts[1], parts[0]}}
	case len(parts) < 3 || separator != "-" && separator != "/" && separator != ".":
	case len(p.words[i].text) == 4:
		readings = []date{{s, parts[0], parts[1], parts[2]}}
	case len(p.words[i+2].text) == 4 || separator == "/":
		if parts[2] < 100 {
			parts[2] += 2000
		}
		readings = []date{{s, parts[2], parts[0], parts[1]}, {s, parts[2], parts[1], parts[0]}}
	}
	readings = slices.DeleteFunc(readings, func(d date) bool { return d.month < 1 || d.month > 12 || d.day < 1 || d.day > 31 })
	if len(readings) == 0 {
		return nil
	}
	return readings
}

const dayRanges wordList = " to and or through until till "

// namedDatesAt reads the days and the year around the name of a month, as in "3 to 7 May" or "May the 3rd, 2027".
func (p *passage) namedDatesAt(i, month int) []date {
	const fillers wordList = " the of "
	isDay := func(c count) bool {
		return c.value >= 1 && c.value <= 31 && p.at(c.to).gap != ":" && !p.is(c.to, " am pm ")
	}
	whole, days := span{i, i + 1}, []int(nil)
	for edge := i; len(days) < 2; {
		for n := 0; n < 2 && (p.is(edge-1, fillers) || days != nil && p.is(edge-1, dayRanges)); n++ {
			edge--
		}
		c, ok := p.countBefore(edge)
		if !ok || !isDay(c) || !joins(p.words[edge].gap) && p.words[edge].gap != "" || monthOf(p.at(c.from-1).text) > 0 {
			break
		}
		days, whole.from, edge = append(days, int(c.value)), c.from, c.from
	}
	for edge, before := i+1, len(days); len(days) < before+2; {
		for n := 0; n < 2 && (p.is(edge, fillers) || len(days) > before && p.is(edge, dayRanges)); n++ {
			edge++
		}
		c, ok := p.countAt(edge)
		if !ok || !isDay(c) || monthOf(p.at(c.to).text) > 0 || before > 0 && p.words[edge].gap != " " {
			break
		}
		days, whole.to, edge = append(days, int(c.value)), c.to, c.to
	}
	year := 0
	if c, ok := p.countAt(whole.to); ok && isYear(c.value) {
		year, whole.to = int(c.value), c.to
	}
	if days == nil {
		days = []int{0}
	}
	var dates []date
	for _, day := range days {
		dates = append(dates, date{whole, year, month, day})
	}
	return dates
}

func isYear(value float64) bool { return value >= 1000 && value < 3000 && value == math.Trunc(value) }

const pastWords wordList = " last past previous ago was were did had since yesterday history earlier before "

// saysDate reports whether the passage gives a date, by name or counted from one of the days that may be today.
func (p *passage) saysDate(wanted date, todays []date) bool {
	m := p.measured()
	yearFits := wanted.year == 0 || p.saysYear(wanted, todays)
	monthEdge := wanted.day == 1 || wanted.time().AddDate(0, 0, 1).Day() == 1
	lengths := p.lengthsInDays()
	for _, d := range m.dates {
		if d.year == wanted.year || wanted.year == 0 || d.year == 0 && yearFits {
			if d.month == wanted.month && (d.day == wanted.day || d.day == 0 && monthEdge) {
				return true
			}
			d.year = wanted.year
		}
		if days := wanted.daysAfter(d); d.day > 0 && days > 0 && (lengths[days] || lengths[days+1]) {
			return true // the end of a stay
		}
	}
	for _, c := range m.counts {
		if c.value == float64(wanted.year) && len(m.dates) == 0 && monthEdge && wanted.month%3 != 2 {
			return true // the edge of a year or of a quarter
		}
	}
	if len(todays) == 0 {
		return p.speaksOfDays()
	}
	return slices.ContainsFunc(todays, func(today date) bool {
		if wanted.year == 0 {
			wanted.year = today.year
		}
		return p.countsTo(wanted, today, lengths)
	})
}

// saysYear reports whether a date's year was said, or is the one that a date without a year means.
func (p *passage) saysYear(wanted date, todays []date) bool {
	years := false
	for _, q := range p.measured().quantities {
		if q.value == float64(wanted.year) {
			return true
		}
		years = years || isYear(q.value) && q.unit == nil && p.is(q.from-1, " in of year ")
	}
	return !years && (len(todays) == 0 || slices.ContainsFunc(todays, func(today date) bool {
		days := wanted.daysAfter(today)
		return wanted.year == today.year || days >= 0 && days <= 366 ||
			wanted.year == today.year-1 && (days > -62 || p.hasAny(pastWords)) || wanted.year == today.year+1 && p.hasAny(" next ")
	}))
}

// lengthsInDays returns the lengths of time that were said. A month or a year has several.
func (p *passage) lengthsInDays() map[int]bool {
	lengths := map[int]bool{}
	for _, q := range p.measured().quantities {
		if q.unit == nil || q.unit.dimension != duration {
			continue
		}
		if days := q.value * q.unit.size / secondsPerDay; days >= 1 && days < 1e5 {
			slack := 0
			if q.unit.size > 28*secondsPerDay {
				slack = 3
			}
			for n := -slack; n <= slack; n++ {
				lengths[int(days)+n] = true
			}
		}
	}
	return lengths
}

func (p *passage) speaksOfDays() bool {
	return slices.ContainsFunc(p.words, func(w word) bool {
		const relative wordList = " today tonight tomorrow yesterday now day week weekend month year christma "
		return relative.has(w.stem) || weekdayOf(w) >= 0
	})
}

// countsTo reports whether words such as "tomorrow", "on Friday" or "next month" lead from today to a date.
func (p *passage) countsTo(wanted, today date, lengths map[int]bool) bool {
	days := wanted.daysAfter(today)
	months := (wanted.year-today.year)*12 + wanted.month - today.month
	weekday, past := int(wanted.time().Weekday()), p.hasAny(pastWords)
	if days > 0 && lengths[days] || past && len(lengths) > 0 && (days == 0 || lengths[-days] || lengths[1-days]) {
		return true
	}
	for i, w := range p.words {
		step := 0
		if p.is(i-1, " next coming following ") {
			step = 1
		} else if p.is(i-1, " last previous past ") {
			step = -1
		}
		period, fits := step != 0 || p.is(i-1, " this current the "), false
		switch w.stem {
		case "today", "tonight", "now":
			fits = days == 0
		case "morn", "afternoon", "evening", "even", "night":
			fits = period && days == step
		case "tomorrow":
			fits = days == 1 && !p.is(i-1, " after ") || days == 2 && p.is(i-1, " after ") || days > 1 && lengths[days-1]
		case "yesterday":
			fits = days == -1 && !p.is(i-1, " before ") || days == -2 && p.is(i-1, " before ")
		case "week":
			fits = period && days >= 7*step-7 && days <= 7*step+7
		case "weekend":
			fits = (weekday == 0 || weekday >= 5) && days >= 7*min(step, 0)-2 && days <= 7*step+8
		case "month":
			fits = period && months == step
		case "quarter":
			fits = period && months >= 3*step-2 && months <= 3*step+2
		case "year":
			fits = period && wanted.year == today.year+step
		case "christma":
			fits = wanted.month == 12 && wanted.day >= 24 && wanted.day <= 26 && wanted.year >= today.year
		default:
			fits = weekdayOf(w) == weekday && days <= 14 && (days >= 0 || past && days >= -14)
		}
		if c, ok := p.countAt(i); fits || ok && c.ordinal && c.value == float64(wanted.day) && len(p.measures.dates) == 0 &&
			(months == 0 || months == 1 || past && months == -1) {
			return true
		}
	}
	return false
}
