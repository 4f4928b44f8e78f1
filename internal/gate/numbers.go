package gate

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// count is a run of digits, or a whole number in words.
type count struct {
	span
	value            float64
	spelled, ordinal bool
}

// quantity is one reading of a number that was said.
type quantity struct {
	span
	value   float64
	unit    *unit
	whole   span // of the sum that it is part of, if it is
	implied bool // by a word such as "a", "twice" or "March", so it need not be meant as a value
}

// measures is what a passage says in numbers.
type measures struct {
	counts     []count
	quantities []quantity
	clocks     []clock
	dates      []date
}

func (p *passage) measured() *measures {
	if p.measures == nil {
		m := &measures{counts: p.readCounts()}
		p.measures = m
		m.clocks, m.dates = p.readClocks(), p.readDates()
		m.quantities = p.readQuantities()
	}
	return p.measures
}

// countAt returns the count that starts at a word.
func (p *passage) countAt(i int) (count, bool) {
	counts := p.measures.counts
	if k, ok := slices.BinarySearchFunc(counts, i, func(c count, i int) int { return c.from - i }); ok {
		return counts[k], true
	}
	return count{}, false
}

// countBefore returns the count that ends just before a word.
func (p *passage) countBefore(i int) (count, bool) {
	counts := p.measures.counts
	if k, ok := slices.BinarySearchFunc(counts, i, func(c count, i int) int { return c.to - i }); ok {
		return counts[k], true
	}
	return count{}, false
}

func (p *passage) readCounts() []count {
	var counts []count
	for i := 0; i < len(p.words); {
		c := p.spelledAt(i)
		if w := p.words[i]; w.isNumeral() {
			c = count{span: span{i, i + 1}, value: parseFloat(w.text)}
			if p.at(i+1).gap == "" && p.is(i+1, " st nd rd th ") {
				c.to, c.ordinal = i+2, true
			}
		}
		if c.to > i {
			counts = append(counts, c)
		}
		i = max(c.to, i+1)
	}
	return counts
}

// parseFloat reads digits. Too many give infinity, which equals no value.
func parseFloat(digits string) float64 {
	value, _ := strconv.ParseFloat(digits, 64)
	return value
}

const (
	cardinals wordList = " zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen " +
		"seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety "
	ordinals wordList = " zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth " +
		"fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth thirtieth fortieth fiftieth sixtieth " +
		"seventieth eightieth ninetieth "
)

// index returns the place of a word in the list, or -1.
func (l wordList) index(word string) int {
	at := strings.Index(string(l), " "+word+" ")
	if at < 0 {
		return -1
	}
	return strings.Count(string(l[:at]), " ")
}

func smallNumber(text string) (value float64, ordinal, ok bool) {
	i := cardinals.index(text)
	if ordinal = i < 0; ordinal {
		i = ordinals.index(text)
	}
	if i > 20 {
		i = (i - 18) * 10
	}
	return float64(i), ordinal, i >= 0
}

func scaleOf(text string) float64 {
	switch strings.TrimSuffix(text, "th") {
	case "dozen":
		return 12
	case "hundred":
		return 100
	case "thousand", "grand":
		return 1e3
	case "million":
		return 1e6
	case "billion":
		return 1e9
	case "trillion":
		return 1e12
	}
	return 0
}

// spelledAt reads a number such as "two hundred and forty-first". Its span is empty if there is none.
func (p *passage) spelledAt(from int) count {
	c := count{span: span{from, from}, spelled: true}
	group, room, largest := 0.0, math.Inf(1), math.Inf(1) // the next word must be below room, and a scale below largest
	for i := from; i < len(p.words) && !c.ordinal && (i == from || joins(p.words[i].gap)); i++ {
		text := p.words[i].text
		value, ordinal, small := smallNumber(text)
		scale := scaleOf(text)
		if text == "second" && i > from && !p.is(from-1, " the ") && monthOf(p.at(from-1).text) == 0 {
			break // as in "a thirty second timer"
		}
		switch {
		case small && value < room && (value > 0 || i == from):
			group, c.ordinal, room = group+value, ordinal, 0
			if value >= 20 {
				room = 10
			}
		case scale >= 1000 && scale < largest:
			c.value, group, room, largest = c.value+max(group, 1)*scale, 0, 100, scale
		case scale > 0 && scale < 1000 && group < 100:
			group, room = max(group, 1)*scale, min(scale, 100)
		case text == "and" && i > from && room == 100:
			continue
		default:
			c.value += group
			return c
		}
		c.to = i + 1
	}
	c.value += group
	return c
}

func joins(gap string) bool { return gap == " " || gap == "-" }

func (p *passage) readQuantities() []quantity {
	var all []quantity
	depth := 0 // of brackets, in which commas part numbers
	for i := 0; i < len(p.words); {
		gap := p.words[i].gap
		depth += strings.Count(gap, "[") + strings.Count(gap, "(") - strings.Count(gap, "]") - strings.Count(gap, ")")
		c, ok := p.countAt(i)
		if !ok {
			all = append(all, p.impliedAt(i)...)
			i++
			continue
		}
		q := p.quantityFrom(c)
		all = append(all, p.otherReadings(c, q, depth > 0)...)
		all = append(all, q)
		i = q.to
	}
	return append(all, p.compounds(all)...)
}

// quantityFrom reads on from a count: its thousands, decimals, fraction, scale, sign and unit.
func (p *passage) quantityFrom(c count) quantity {
	q := quantity{span: c.span, value: c.value, implied: c.spelled && (c.ordinal || c.value == 1)}
	if !c.spelled && !c.ordinal {
		q.value, q.to = p.numeralAt(c.from)
	}
	if p.is(q.to, " point ") {
		digits := ""
		for next, ok := p.countAt(q.to + 1); ok && len(digits) < 16; next, ok = p.countAt(next.to) {
			digits, q.to = digits+strconv.FormatFloat(next.value, 'f', 0, 64), next.to
		}
		q.value += parseFloat("0." + digits)
	}
	if part, to := p.fractionAt(q.to); to > q.to {
		q.value, q.to = q.value+part, to
	} else if part := partOf(p.at(q.to).text); part > 0 && q.value < 1/part && joins(p.at(q.to).gap) {
		q.value, q.to = q.value*part, q.to+1
	}
	if scale := scaleOf(p.at(q.to).text); scale > 0 && joins(p.at(q.to).gap) {
		q.value, q.to = q.value*scale, q.to+1
	}
	if p.isNegative(q.span) {
		q.value = -q.value
	}
	return p.withUnit(q)
}

// numeralAt reads digits such as 1,200.5, .5 or 6e-3.
func (p *passage) numeralAt(from int) (value float64, to int) {
	text, to := p.words[from].text, from+1
	if gap := p.words[from].gap; strings.HasSuffix(gap, " .") || from == 0 && gap == "." {
		return parseFloat("0." + text), to
	}
	for len(p.words[from].text) <= 3 && to-from < 8 && p.at(to).gap == "," && p.at(to).isNumeral() && len(p.at(to).text) == 3 {
		text, to = text+p.words[to].text, to+1
	}
	if p.at(to).gap == "." && p.at(to).isNumeral() {
		text, to = text+"."+p.words[to].text, to+1
	}
	if power := p.at(to + 1); p.at(to).gap == "" && p.is(to, " e ") && power.isNumeral() && strings.Contains("+-", power.gap) {
		text, to = text+"e"+power.gap+power.text, to+2
	}
	return parseFloat(text), to
}

func (p *passage) isNegative(s span) bool {
	gap := strings.TrimRight(p.words[s.from].gap, "$€£")
	dash := strings.HasSuffix(gap, "−") || strings.HasSuffix(gap, "-") && (len(gap) > 1 || s.from == 0)
	_, subtracts := p.countBefore(s.from - 1)
	return dash || p.is(s.from-1, " minus negative ") && !subtracts
}

func partOf(text string) float64 {
	switch text {
	case "half", "halfway":
		return 0.5
	case "third", "thirds":
		return 1.0 / 3
	case "quarter", "quarters":
		return 0.25
	}
	return 0
}

// fractionAt reads "and a half" or " 1/2".
func (p *passage) fractionAt(i int) (part float64, to int) {
	if part := partOf(p.at(i + 2).text); part > 0 && p.is(i, " and ") && p.is(i+1, " a one ") {
		return part, i + 3
	}
	if top, bottom := p.at(i), p.at(i+1); top.gap == " " && len(top.text) == 1 && top.isNumeral() && bottom.gap == "/" &&
		len(bottom.text) == 1 && bottom.isNumeral() && top.text < bottom.text {
		return parseFloat(top.text) / parseFloat(bottom.text), i + 2
	}
	return 0, i
}

// withUnit reads the unit after a quantity, as in "half an hour" and "an hour and a half".
func (p *passage) withUnit(q quantity) quantity {
	i := q.to
	for q.value < 1 && i < q.to+2 && p.is(i, " of a an ") || i == q.to && p.is(i, " degree degrees deg more of ") {
		i++
	}
	gap := p.gapAfter(q.to - 1)
	switch {
	case strings.HasPrefix(strings.TrimLeft(gap, " "), "%"):
		q.unit = unitOf("percent")
	case strings.HasSuffix(p.words[q.from].gap, "$"), strings.HasSuffix(p.words[q.from].gap, "€"), strings.HasSuffix(p.words[q.from].gap, "£"):
		q.unit = unitOf("dollar")
	case gap == "" || joins(gap) || strings.TrimSpace(gap) == "°":
		if q.unit = p.unitAt(i); q.unit != nil {
			part, to := p.fractionAt(i + 1)
			if p.is(i+1, " and ") && p.unitAt(to) == nil {
				q.value, i = q.value+part, to-1
			}
			q.to, q.implied = i+1, false
		}
	}
	return q
}

// otherReadings returns what else the words of a quantity may mean.
func (p *passage) otherReadings(c count, q quantity, bracketed bool) []quantity {
	var others []quantity
	add := func(value float64, to int) {
		others = append(others, p.withUnit(quantity{span: span{c.from, to}, value: value, implied: true}))
	}
	if bracketed && q.to > c.to && p.words[c.to].gap == "," {
		for i := c.from; i < q.to && p.words[i].isNumeral(); i++ {
			add(parseFloat(p.words[i].text), i+1)
		}
	}
	if strings.HasSuffix(p.words[c.from].gap, "- ") || q.value < 0 && p.at(c.from-1).isNumeral() {
		add(-q.value, q.to) // a subtraction, or a range
	}
	if c.ordinal && partOf(p.words[c.from].text) > 0 {
		add(1.0/3, c.to)
	}
	if value, to := p.numeralAt(c.from); !c.spelled && p.at(to).gap == "" {
		if i := wordList(" k m b ").index(strings.TrimSuffix(p.at(to).text, "n")); i >= 0 {
			add(value*math.Pow(1000, float64(i+1)), to+1)
		}
	}
	next, ok := p.countAt(c.to)
	switch gap := p.at(c.to).gap; {
	case !ok:
	case gap == "/" && next.value != 0:
		add(c.value/next.value, next.to)
	case gap == "^":
		add(math.Pow(c.value, next.value), next.to)
	case gap == "," && !next.spelled && len(p.words[next.from].text) < 3:
		add(parseFloat(p.words[c.from].text+"."+p.words[next.from].text), next.to)
	case joins(gap) && c.spelled == next.spelled: // "nineteen ninety", "twelve fifty", "four one one"
		add(c.value+next.value/100, next.to)
		digits := strconv.FormatFloat(c.value, 'f', 0, 64)
		for ; ok && len(digits) < 16 && joins(p.words[next.from].gap); next, ok = p.countAt(next.to) {
			digits += strconv.FormatFloat(next.value, 'f', 0, 64)
			add(parseFloat(digits), next.to)
		}
	}
	return others
}

// impliedAt returns the numbers that a word stands for without being one.
func (p *passage) impliedAt(i int) []quantity {
	var values []float64
	switch text := p.words[i].text; text {
	case "a", "an", "single", "once", "another", "each", "every", "per", "next", "last", "past", "this", "alone", "myself", "solo":
		if p.is(i-1, " half quarter of ") && p.unitAt(i+1) != nil {
			return nil
		}
		values = []float64{1}
	case "couple", "pair", "pairs", "twice", "double", "both", "squared", "square", "binary":
		values = []float64{2}
	case "thrice", "triple", "cubed", "cube":
		values = []float64{3}
	case "octal":
		values = []float64{8}
	case "hex", "hexadecimal":
		values = []float64{16}
	case "half", "halfway", "quarter":
		values = []float64{partOf(text)}
	case "annual", "annually", "yearly":
		values = []float64{1, 12}
	case "quarterly":
		values = []float64{3, 4}
	case "monthly":
		values = []float64{1, 12, 30}
	case "weekly":
		values = []float64{1, 7, 52}
	case "daily":
		values = []float64{1, 24, 365}
	case "hourly":
		values = []float64{1, 60}
	default:
		if month := monthOf(text); month > 0 {
			values = []float64{float64(month)}
		}
	}
	var all []quantity
	for _, value := range values {
		all = append(all, p.withUnit(quantity{span: span{i, i + 1}, value: value, implied: true}))
	}
	return all
}

// compounds adds up neighbours such as "1 hour and 30 minutes" or "five foot ten".
func (p *passage) compounds(parts []quantity) []quantity {
	var sums []quantity
	var sum quantity
	first, smallest := 0, 0.0
	for i, q := range parts {
		follows := sum.unit != nil && (q.from == sum.to || q.from == sum.to+1 && p.is(sum.to, " and "))
		if follows && q.unit == nil && q.from == sum.to && sum.unit.next != "" {
			q.unit = unitOf(sum.unit.next)
		}
		switch {
		case q.unit == nil:
		case follows && q.unit.dimension == sum.unit.dimension && q.unit.size < smallest:
			sum.value, sum.to, smallest = sum.value+q.unit.convert(q.value, sum.unit), q.to, q.unit.size
			sums, parts[first].whole, parts[i].whole = append(sums, sum), sum.span, sum.span
		default:
			sum, first, smallest = q, i, q.unit.size
		}
	}
	return sums
}
