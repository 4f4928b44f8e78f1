package gate

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/thimble/thimble/internal/cases"
	"github.com/thimble/thimble/internal/schema"
	"github.com/thimble/thimble/internal/testenv"
	"github.com/thimble/thimble/tools"
)

var (
	caseFiles  = flag.String("cases", "", "a pattern of case files, gzipped or not, on which TestRates measures the gates")
	confidence = flag.Float64("confidence", 1, "the confidence that TestRates gives each answer")
	showCases  = flag.Bool("show", false, "list the right answers that TestRates finds withheld or changed")
)

// TestRates passes labelled answers through the gates, as they are and with one fault each.
func TestRates(t *testing.T) {
	if *caseFiles == "" {
		t.Skip("needs -cases")
	}
	paths, err := filepath.Glob(*caseFiles)
	if err != nil || len(paths) == 0 {
		t.Fatalf("no file matches %s: %v", *caseFiles, err)
	}
	total := counter{}
	for _, path := range paths {
		counts := measure(t, readCases(t, path))
		t.Logf("%s: %s", filepath.Base(path), counts.right())
		for key, n := range counts {
			total[key] += n
		}
	}
	t.Logf("all: %s", total.right())
	for _, fault := range slices.Sorted(maps.Keys(faults)) {
		t.Logf("%s: %s withheld, %s dropped, of %d", fault, total.share(fault+" withheld", fault), total.share(fault+" dropped", fault), total[fault])
	}
	if total["lost"]*20 > total["right"] {
		t.Error("the gates cost more than one right answer in twenty")
	}
}

type counter map[string]int

func (c counter) share(part, whole string) string {
	return fmt.Sprintf("%.2f%%", 100*float64(c[part])/float64(max(c[whole], 1)))
}

func (c counter) right() string {
	text := fmt.Sprintf("%d right answers", c["right"])
	for _, key := range []string{"lost", string(Missing), string(NotAllowed), string(Ungrounded), string(Negation), string(Conditional), "changed"} {
		text += fmt.Sprintf(", %s %d (%s)", key, c[key], c.share(key, "right"))
	}
	return text
}

func readCases(t *testing.T, path string) []cases.Case {
	var list []cases.Case
	for lines := json.NewDecoder(testenv.Open(t, path)); lines.More(); {
		list = append(list, cases.Case{})
		if err := lines.Decode(&list[len(list)-1]); err != nil {
			t.Fatal(err)
		}
	}
	return list
}

// labelled returns a case's calls, or nil if there are none, it has history, or its own schemas refuse them.
func labelled(c cases.Case) []Call {
	if len(c.Calls) == 0 || c.History != nil {
		return nil
	}
	list, err := tools.ParseList(c.Tools)
	if err != nil {
		return nil
	}
	var calls []Call
	for _, want := range c.Calls {
		i := slices.IndexFunc(list, func(tool *tools.Tool) bool { return tool.Name() == want.Name })
		arguments, err := schema.ParseJSON(want.Arguments)
		if i < 0 || err != nil || !schema.Of(list[i]).Allows(arguments) {
			return nil
		}
		calls = append(calls, Call{Name: want.Name, Description: list[i].Description(), Parameters: schema.Of(list[i]), Arguments: arguments, Confidence: *confidence})
	}
	return calls
}

func measure(t *testing.T, list []cases.Case) counter {
	counts, random := counter{}, rand.New(rand.NewPCG(1, 2))
	seen := map[string][]schema.Value{} // by key, the values of earlier cases
	for _, c := range list {
		calls := labelled(c)
		if calls == nil {
			continue
		}
		var facts struct{ Date time.Time }
		if facts.Date = now; c.Facts != nil && json.Unmarshal(c.Facts, &facts) != nil {
			t.Fatalf("the facts of %v", c.ID)
		}
		request := Request{Text: c.Query, Now: facts.Date, Context: []string{c.System}}
		if bytes.Count(c.Facts, []byte(`": "`)) > 1 {
			request.Context = append(request.Context, string(c.Facts))
		}
		counts["right"]++
		if losses, detail := lossesOf(Check(request, calls), calls, c); losses != nil {
			counts["lost"]++
			for _, loss := range losses {
				counts[loss]++
			}
			if *showCases {
				t.Logf("%v %s | %s", losses, detail, c.Query)
			}
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(faults)) {
			s := spoiler{request, calls[0], random, seen}
			if key, ok := faults[name](&s); ok {
				counts[name]++
				verdict := Check(s.request, append([]Call{s.call}, calls[1:]...)).Verdicts[0]
				if verdict.Reasons != nil {
					counts[name+" withheld"]++
				} else if key != "" && !verdict.Arguments.Get(key).Exists() {
					counts[name+" dropped"]++
				} else if *showCases {
					t.Logf("missed %s: %s %s %s | %s", name, s.call.Name, key, verdict.Arguments.Get(key), s.request.Text)
				}
			}
		}
		for _, m := range calls[0].Arguments.Members {
			seen[m.Key] = append(seen[m.Key], m.Value)
		}
	}
	return counts
}

// lossesOf names the gates that withheld a right answer, or says that a repair changed it.
func lossesOf(result Result, calls []Call, c cases.Case) (losses []string, detail string) {
	var got []cases.Call
	for _, v := range result.Verdicts {
		got = append(got, cases.Call{Name: calls[v.Index].Name, Arguments: v.Arguments.Append(nil)})
		for _, reason := range v.Reasons {
			losses = append(losses, string(reason.Code))
			detail += fmt.Sprintf(" %s.%s=%s", calls[v.Index].Name, reason.Field, v.Arguments.Get(reason.Field))
		}
	}
	if losses == nil && !cases.Right(got, c.Calls, c.Accept) {
		return []string{"changed"}, fmt.Sprintf("%s to %s", calls[0].Arguments, result.Verdicts[0].Arguments)
	}
	slices.Sort(losses)
	return slices.Compact(losses), detail
}

// spoiler puts a fault into a right call or its request.
type spoiler struct {
	request Request
	call    Call
	random  *rand.Rand
	seen    map[string][]schema.Value
}

// faults return the key that they spoiled, and whether the call had one that suits them.
var faults = map[string]func(*spoiler) (string, bool){
	"another number": func(s *spoiler) (string, bool) {
		return s.replace(func(p schema.Property, v schema.Value) schema.Value {
			if v.Kind != schema.Number {
				return v
			}
			return schema.Word(strconv.FormatFloat(parseFloat(v.Text)+float64(s.random.IntN(21)-10), 'f', -1, 64))
		})
	},
	"another option": func(s *spoiler) (string, bool) {
		return s.replace(func(p schema.Property, v schema.Value) schema.Value { return s.pick(p.Schema.Enum, v) })
	},
	"another string": func(s *spoiler) (string, bool) {
		return s.replace(func(p schema.Property, v schema.Value) schema.Value {
			if v.Kind != schema.String || p.Schema.Enum != nil {
				return v
			}
			return s.pick(s.seen[p.Name], v)
		})
	},
	"an added value": func(s *spoiler) (string, bool) {
		return s.replace(func(p schema.Property, v schema.Value) schema.Value {
			if v.Exists() {
				return v
			}
			return s.pick(s.seen[p.Name], v)
		})
	},
	"a negated request": func(s *spoiler) (string, bool) {
		text := read(s.request.Text)
		cues := []string{"don't ", "do not ", "never ", "please don't ", "I don't want you to ", "no need to "}
		s.request.Text = cues[s.random.IntN(len(cues))] + s.request.Text
		isOneOrder := text.is(0, " turn set play add book send start open lock find put make switch call remove cancel ") &&
			!strings.ContainsAny(strings.TrimRight(text.source, ".?!"), ".,?!") && !text.hasAny(" and then ")
		return "", isOneOrder
	},
}

func (s *spoiler) pick(values []schema.Value, otherwise schema.Value) schema.Value {
	if len(values) == 0 {
		return otherwise
	}
	return values[s.random.IntN(len(values))]
}

// replace changes one argument into another that the schema allows.
func (s *spoiler) replace(change func(schema.Property, schema.Value) schema.Value) (string, bool) {
	properties := s.call.Parameters.Properties
	for _, i := range s.random.Perm(len(properties)) {
		p := properties[i]
		old := s.call.Arguments.Get(p.Name)
		if p.Schema.Enum != nil && !old.Exists() {
			continue
		}
		if v := change(p, old); v.Exists() && !strings.EqualFold(v.String(), old.String()) && p.Schema.Allows(v) {
			s.call.Arguments = s.call.Arguments.With(p.Name, v)
			return p.Name, true
		}
	}
	return "", false
}
