package gate

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/thimble/thimble/internal/schema"
)

// longestEcho is the most characters of a value that a sentence repeats.
const longestEcho = 40

// notAllowed is the reason for a violation of the schema. A required value that is absent or null is missing.
func notAllowed(v schema.Violation) Reason {
	name := spoken(v.Path)
	if v.Keyword == "required" {
		return Reason{Missing, v.Path, v.Keyword, fmt.Sprintf("I need to know the %s.", name)}
	}
	rule := v.Message
	switch v.Keyword {
	case "pattern":
		rule = "is not in the right form"
	case "enum", "const":
		rule = strings.NewReplacer(`"`, "", "_", " ").Replace(rule)
	}
	message := fmt.Sprintf("The %s %s.", name, rule)
	if text := v.Value.Text; text != "" && utf8.RuneCountInString(text) <= longestEcho {
		message = fmt.Sprintf("I can't use %s: the %s %s.", text, name, rule)
	}
	return Reason{NotAllowed, v.Path, v.Keyword, message}
}

func ungrounded(f field) Reason {
	return Reason{Code: Ungrounded, Field: f.path, Message: fmt.Sprintf("I didn't catch the %s.", spoken(f.path))}
}

func negated() Reason {
	return Reason{Code: Negation, Message: "That sounded like something you don't want, so I left it."}
}

func conditional() Reason {
	return Reason{Code: Conditional, Message: "That depends on something I can't check, so I left it."}
}

func unsure() Reason { return Reason{Code: LowConfidence, Message: "I'm not sure what you meant."} }

// spoken returns the last name of a path, such as "guests[0].firstName", in words.
func spoken(path string) string {
	name, _, _ := strings.Cut(path[strings.LastIndexByte(path, '.')+1:], "[")
	if name == "" {
		return "request"
	}
	return strings.ToLower(spaced(name))
}
