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

// Briefing is what a model is told besides its tools and turns.
type Briefing struct {
	System string
	Facts  []Fact
}

// NewBriefing takes system text that is a JSON object as more facts.
func NewBriefing(system string, facts []Fact) Briefing {
	trimmed := strings.TrimSpace(system)
	if trimmed == "" {
		return Briefing{Facts: facts}
	}
	if trimmed[0] == '{' {
		if object, err := schema.ParseJSON([]byte(system)); err == nil {
			facts, system = slices.Clone(facts), ""
			for _, member := range object.Members {
				value := member.Value.Text
				if member.Value.Kind != schema.String {
					value = member.Value.String()
				}
				facts = append(facts, Fact{member.Key, value})
			}
		}
	}
	return Briefing{system, facts}
}

var statesDate = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(^|[^A-Za-z])date:|\d{4}-\d{2}-\d{2}`)
})

// Line joins the facts and the system text. Unless today is zero or a date is stated, the day comes first;
// the minute would spoil a sink every minute.
func (b Briefing) Line(today time.Time) string {
	var parts []string
	for _, fact := range b.Facts {
		parts = append(parts, fact.Key+": "+fact.Value)
	}
	if b.System != "" {
		parts = append(parts, b.System)
	}
	if !today.IsZero() && !slices.ContainsFunc(parts, func(part string) bool { return statesDate().MatchString(part) }) {
		parts = slices.Insert(parts, 0, today.Format("date: 2006-01-02 Mon"))
	}
	return strings.Join(parts, "; ")
}

// FactLine joins the facts alone.
func (b Briefing) FactLine() string { return Briefing{Facts: b.Facts}.Line(time.Time{}) }
