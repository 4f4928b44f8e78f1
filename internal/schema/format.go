package schema

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// The grammars of RFC 3339 (dates, times and durations), RFC 5321 (mailboxes) and RFC 4122.
const (
	dateSyntax  = `\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])`
	clockSyntax = `(?:[01]\d|2[0-3]):[0-5]\d`
	timeSyntax  = clockSyntax + `:(?:[0-5]\d|60)(?:\.\d+)?(?:[Zz]|[+-]` + clockSyntax + `)`

	durationTime   = `T(?:\d+H(?:\d+M(?:\d+S)?)?|\d+M(?:\d+S)?|\d+S)`
	durationDate   = `(?:\d+Y(?:\d+M(?:\d+D)?)?|\d+M(?:\d+D)?|\d+D)`
	durationSyntax = `P(?:` + durationDate + `(?:` + durationTime + `)?|` + durationTime + `|\d+W)`

	octet      = `(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)`
	ipv4Syntax = octet + `(?:\.` + octet + `){3}`

	atom        = "[\\w!#$%&'*+/=?^`{|}~-]+"
	label       = `[A-Za-z\d](?:[A-Za-z\d-]*[A-Za-z\d])?`
	emailSyntax = `(?:` + atom + `(?:\.` + atom + `)*|"(?:[ !#-\[\]-~]|\\[ -~])*")@` +
		`(?:` + label + `(?:\.` + label + `)*|\[(?:` + ipv4Syntax + `|IPv6:[[:xdigit:]:.]+)\])`

	uuidSyntax = `[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}`
)

// formats holds the enforced formats. Any other is an annotation.
var formats = sync.OnceValue(func() map[string]*Pattern {
	all := map[string]*Pattern{}
	add := func(name, expression string, also func(string) bool) {
		all[name] = &Pattern{Keyword: "format", Source: name, expression: "^" + expression + "$", also: also}
	}
	add("date", dateSyntax, dayExists)
	add("time", timeSyntax, secondExists)
	add("date-time", dateSyntax+"[Tt]"+timeSyntax, func(s string) bool { return dayExists(s[:10]) && secondExists(s[11:]) })
	add("duration", durationSyntax, nil)
	add("email", emailSyntax, mailboxFits)
	add("uuid", uuidSyntax, nil)
	add("ipv4", ipv4Syntax, nil)
	return all
})

func dayExists(date string) bool {
	_, err := time.Parse(time.DateOnly, date)
	return err == nil
}

// secondExists allows a leap second only in the last minute of a day in UTC.
func secondExists(clock string) bool {
	if clock[6:8] != "60" {
		return true
	}
	const day = 24 * 60
	utc := minutes(clock)
	switch offset := clock[len(clock)-6:]; offset[0] {
	case '+':
		utc -= minutes(offset[1:])
	case '-':
		utc += minutes(offset[1:])
	}
	return (utc+day)%day == day-1
}

func minutes(clock string) int {
	hour, _ := strconv.Atoi(clock[:2])
	minute, _ := strconv.Atoi(clock[3:5])
	return hour*60 + minute
}

// mailboxFits checks RFC 5321's lengths, and an IPv6 literal.
func mailboxFits(email string) bool {
	at := strings.LastIndexByte(email, '@')
	if at > 64 || len(email) > 254 {
		return false
	}
	if literal, ok := strings.CutPrefix(email[at:], "@[IPv6:"); ok {
		address, err := netip.ParseAddr(strings.TrimSuffix(literal, "]"))
		return err == nil && address.Is6()
	}
	return !slices.ContainsFunc(strings.Split(email[at+1:], "."), func(label string) bool { return len(label) > 63 })
}
