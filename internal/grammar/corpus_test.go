package grammar

import (
	"bufio"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/thimble/thimble/internal/schema"
	"github.com/thimble/thimble/internal/testenv"
	"github.com/thimble/thimble/tools"
)

func glob(t *testing.T, pattern string) []string {
	paths, err := filepath.Glob(filepath.Join(testenv.Shared(t, "data"), pattern))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no files match %s: %v", pattern, err)
	}
	return paths
}

// delivers reports whether the grammar takes an answer without a violation.
func delivers(offered []*Tool, answer schema.Value) bool {
	m := NewMatcher(offered, Options{})
	return m.Accept(answer.Append(nil)) != Refused && m.Done() && m.Violations() == nil
}

// holding returns the tool f, whose one parameter v has a compiled schema. Its references keep their meaning.
func holding(s *schema.Schema) *Tool {
	holder, _ := schema.Compile(schema.Value{}.With("type", schema.Text("object")))
	holder.Properties, holder.Additional = []schema.Property{{Name: "v", Schema: s, Required: true}}, nil
	return Compile("f", holder)
}

func TestJSONSchemaSuite(t *testing.T) {
	var schemas, valid, invalid, unchecked, offered int
	refused := map[string]int{}
	vocabulary, random := toyVocabulary(), rand.New(rand.NewPCG(1, 1))
	for _, path := range glob(t, "json-schema-suite/*.json") {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		groups, err := schema.ParseJSON(data)
		if err != nil {
			t.Fatal(err)
		}
		for _, group := range groups.Items {
			s, err := schema.Compile(group.Get("schema"))
			if fault := (*schema.Error)(nil); errors.As(err, &fault) {
				refused[fault.Keyword]++
				unchecked += len(group.Get("tests").Items)
				continue
			}
			schemas++
			tool := []*Tool{holding(s)}
			for _, test := range group.Get("tests").Items {
				instance, want := test.Get("data"), test.Get("valid").IsTrue()
				call := schema.Value{}.With("name", schema.Text("f")).With("arguments", schema.Value{}.With("v", instance))
				delivered := delivers(tool, schema.Value{Kind: schema.Array, Items: []schema.Value{call}})
				if s.Allows(instance) != want || (s.Validate(instance) == nil) != want || delivered && !want {
					t.Errorf("%s: %s: valid %v, delivered %v", group.Get("schema"), instance, s.Allows(instance), delivered)
				}
				switch {
				case !want:
					invalid++
				case delivered:
					valid, offered = valid+1, offered+1
				default:
					valid++
					t.Logf("valid, but not offered: %s: %s", group.Get("description").Text, instance)
				}
			}
			m, validate := NewMatcher(tool, Options{Required: true, MaxCalls: 1}), judge(t, s)
			walk(t, m, vocabulary, random, true)
			checkAnswer(t, m, func(arguments schema.Value) error { return validate(arguments.Get("v")) })
		}
	}
	t.Logf("%d schemas: %d valid instances, of which the grammar takes %d, and %d invalid", schemas, valid, offered, invalid)
	t.Logf("refused, with %d instances: %v", unchecked, refused)
	if offered < valid*9/10 || unchecked > (valid+invalid)/10 {
		t.Error("too much is refused")
	}
}

// eachLine visits the lines of a file of JSON lines, which may be compressed.
func eachLine(t *testing.T, path string, visit func(schema.Value)) {
	lines := bufio.NewScanner(testenv.Open(t, path))
	for lines.Buffer(nil, 1<<20); lines.Scan(); {
		line, err := schema.ParseJSON(lines.Bytes())
		if err != nil {
			t.Fatal(err)
		}
		visit(line)
	}
	if err := lines.Err(); err != nil {
		t.Fatal(err)
	}
}

// Every tool compiles, and the grammar takes a labelled answer only if it validates. The training sets take some
// seconds, so they are read only when THIMBLE_TEST_THOROUGH is set.
func TestSharedTools(t *testing.T) {
	catalogue, err := tools.ReadFile(glob(t, "eval/catalogue.json")[0])
	if err != nil {
		t.Fatal(err)
	}
	paths := append(glob(t, "eval/suites.jsonl"), glob(t, "eval/bfcl.jsonl")...)
	if thorough() {
		paths = append(paths, glob(t, "train/*.jsonl.gz")...)
	}
	known := map[string]*Tool{}
	var warned, answers, invalid, notOffered int
	for _, path := range paths {
		eachLine(t, path, func(line schema.Value) {
			byName := map[string]*Tool{}
			var offered []*Tool
			for _, declaration := range line.Get("tools").Items {
				text := declaration.String()
				if known[text] == nil {
					tool, err := tools.FromJSON([]byte(text))
					if err != nil {
						t.Fatalf("%s: %v", line.Get("id"), err)
					}
					known[text] = Compile(tool.Name(), schema.Of(tool))
					warned += min(len(tool.Warnings()), 1)
				}
				byName[known[text].name], offered = known[text], append(offered, known[text])
			}
			valid := true
			for _, call := range line.Get("calls").Items {
				valid = valid && byName[call.Get("name").Text].arguments.Allows(call.Get("arguments"))
			}
			switch delivered := delivers(offered, line.Get("calls")); {
			case delivered && !valid:
				t.Errorf("%s is invalid, but delivered", line.Get("id"))
			case !valid:
				invalid++
				t.Logf("invalid label: %s", line.Get("id"))
			case !delivered:
				notOffered++
				t.Logf("valid, but not offered: %s", line.Get("id"))
			}
			answers++
		})
	}
	t.Logf("%d tools in the catalogue and %d in cases, %d of those with warnings", len(catalogue), len(known), warned)
	t.Logf("%d labelled answers: %d do not validate, and %d more are not offered", answers, invalid, notOffered)
	if notOffered > answers/100 {
		t.Error("too many valid answers are refused")
	}
}
