package dialect

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/thimble/thimble/internal/schema"
)

// Fact is something that holds for every request, such as the locale.
type Fact struct{ Key, Value string }

var statesDate = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(^|[^A-Za-z])date:|\d{4}-\d{2}-\d{2}`)
})

// System joins facts and system text into one line. Text that is a JSON object is a set of facts.
// Unless today is zero or a date is stated, the day comes first; the minute would spoil a sink every minute.
func System(today time.Time, facts []Fact, text string) string {
	if strings.HasPrefix(strings.TrimSpace(text), "{") {
		if object, err := schema.ParseJSON([]byte(text)); err == nil {
			facts, text = slices.Clone(facts), ""
			for _, member := range object.Members {
				value := member.Value.Text
				if member.Value.Kind != schema.String {
					value = member.Value.String()
				}
				facts = append(facts, Fact{member.Key, value})
			}
		}
	}
	var parts []string
	for _, fact := range facts {
		parts = append(parts, fact.Key+": "+fact.Value)
	}
	if strings.TrimSpace(text) != "" {
		parts = append(parts, text)
	}
	if !today.IsZero() && !slices.ContainsFunc(parts, func(part string) bool { return statesDate().MatchString(part) }) {
		parts = slices.Insert(parts, 0, today.Format("date: 2006-01-02 Mon"))
	}
	return strings.Join(parts, "; ")
}
