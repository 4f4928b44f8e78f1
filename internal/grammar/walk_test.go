package grammar

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/thimble/thimble/internal/schema"
	"github.com/thimble/thimble/tokenizer"
)

// toyTokens has every byte, and pieces that span the boundaries of JSON and of characters.
type toyTokens struct {
	tokenizer.Tokenizer
	pieces []string
	sorted []int32
}

func (v *toyTokens) Sorted() []int32       { return v.sorted }
func (v *toyTokens) Piece(id int32) []byte { return []byte(v.pieces[id]) }

func toyVocabulary() *Vocabulary {
	v := &toyTokens{pieces: strings.Fields(`a a ab abc name ":" "," ": ", "} "}} "] }} }] },{" [{" [] {} {" "" true false null ull ` +
		`10 25 00 .5 1, 0} e1 é 😀 \n \" \u00e9 \ud83d \ude00 2027-02-2 12:30:00Z a@b.c 10.0.0. P1D ` +
		"\xf0\x9f \x98\x80 \xa9\" " + strings.Repeat("a", maxStray+2))}
	for b := range 256 {
		v.pieces = append(v.pieces, string([]byte{byte(b)}))
	}
	for id := range v.pieces {
		v.sorted = append(v.sorted, int32(id))
	}
	slices.SortStableFunc(v.sorted, func(a, b int32) int { return strings.Compare(v.pieces[a], v.pieces[b]) })
	return NewVocabulary(v)
}

// thorough reports whether the tests may take a minute.
func thorough() bool { return os.Getenv("THIMBLE_TEST_THOROUGH") != "" }

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

// randomSchema mixes every supported keyword. References lead to the whole, from inside an array or an object.
func randomSchema(random *rand.Rand, depth int) string {
	sub := func() string { return randomSchema(random, depth-1) }
	inner := func() string { return pick(random, sub(), sub(), sub(), `{"$ref":"#/properties/v"}`) }
	some := func(kind string, keywords ...string) string {
		keywords = slices.DeleteFunc(keywords, func(string) bool { return random.IntN(2) == 0 })
		if random.IntN(8) > 0 {
			keywords = append(keywords, `"type":`+pick(random, `"`+kind+`"`, `"`+kind+`"`, `["`+kind+`","null"]`))
		}
		return "{" + strings.Join(keywords, ",") + "}"
	}
	kinds := 5
	if depth > 0 {
		kinds = 11
	}
	switch random.IntN(kinds) {
	case 0:
		return some(pick(random, "integer", "number"), pick(random, `"minimum":-2.5`, `"exclusiveMinimum":0`, `"minimum":10`),
			pick(random, `"maximum":30`, `"exclusiveMaximum":10.25`), pick(random, `"multipleOf":0.5`, `"multipleOf":2`))
	case 1:
		return some("string", `"minLength":2`, pick(random, `"maxLength":3`, `"maxLength":70`),
			`"pattern":`+pick(random, `"^[ab]+$"`, `"\\d"`, `"^(a|é|😀){2}"`, `"^a\\b"`, `"b$|^1"`))
	case 2:
		return `{"type":"string","format":"` + pick(random, "date", "time", "date-time", "duration", "email", "uuid", "ipv4") + `"}`
	case 3:
		return pick(random, `{"enum":["a","ab","é\n",10,2.5,null]}`, `{"const":[1,{"a":true}]}`, `{"enum":["a","b"]}`, `{"const":"b"}`)
	case 4:
		return pick(random, `{"type":"boolean"}`, `{"type":"boolean"}`, `{"type":"null"}`, `true`, `false`, `{"not":{"type":"string"}}`)
	case 5, 6:
		return some("array", `"items":`+inner(), `"prefixItems":[`+sub()+`]`, `"minItems":1`, pick(random, `"maxItems":2`, `"maxItems":0`), `"uniqueItems":true`)
	case 7, 8:
		return some("object", `"properties":{"a":`+sub()+`,"ab":`+inner()+`,"é\"":`+sub()+`}`, pick(random, `"required":["a"]`, `"required":["b"]`),
			`"additionalProperties":`+pick(random, "false", sub()), pick(random, `"maxProperties":2`, `"propertyNames":{"maxLength":2}`, `"title":""`))
	}
	return `{"` + pick(random, "anyOf", "anyOf", "oneOf", "allOf") + `":[` + sub() + `,` + sub() + `]}`
}

// judge returns an independent validator.
func judge(t testing.TB, s *schema.Schema) func(schema.Value) error {
	t.Helper()
	decode := func(v schema.Value) any {
		decoded, err := jsonschema.UnmarshalJSON(bytes.NewReader(v.Append(nil)))
		if err != nil {
			t.Fatal(err)
		}
		return decoded
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err := compiler.AddResource("urn:tool", decode(s.Source)); err != nil {
		t.Fatal(err)
	}
	theirs, err := compiler.Compile("urn:tool")
	if err != nil {
		t.Fatal(err)
	}
	return func(v schema.Value) error { return theirs.Validate(decode(v)) }
}

// walk picks tokens from masks until the answer is done, leaning towards those that close something, and more so once
// it is long. If careful, until then it takes a token that Breaks only when none Fits.
func walk(t testing.TB, m *Matcher, v *Vocabulary, random *rand.Rand, careful bool) {
	t.Helper()
	var mask []int32
	for steps := 0; !m.Done(); steps++ {
		least, long := Breaks, steps > 100
		if careful && !long {
			least = Fits
		}
		if mask = m.Mask(mask[:0], v, least); len(mask) == 0 {
			least, mask = Breaks, m.Mask(mask, v, Breaks)
		}
		if len(mask) == 0 || len(m.Text()) > 2*MaxAnswerLength {
			t.Fatalf("no end after %s", m.Text())
		}
		if random.IntN(50) == 0 {
			checkMask(t, m, v, least, mask)
		}
		piece := v.tokens.Piece(pick(random, mask...))
		tries := pick(random, 0, 0, 2, 40)
		if long {
			tries = 100
		}
		for ; tries > 0 && !bytes.ContainsAny(piece, `"]}`); tries-- {
			piece = v.tokens.Piece(pick(random, mask...))
		}
		if m.Accept(piece) < least {
			t.Fatalf("%q is in the mask after %s", piece, m.Text())
		}
	}
}

// checkMask compares a mask with trying every token, and checks that looking ahead is sound.
func checkMask(t testing.TB, m *Matcher, v *Vocabulary, least Verdict, mask []int32) {
	t.Helper()
	want := slices.DeleteFunc(slices.Clone(v.tokens.Sorted()), func(id int32) bool { return m.Try(v.tokens.Piece(id)) < least })
	if !slices.Equal(slices.Sorted(slices.Values(mask)), slices.Sorted(slices.Values(want))) {
		t.Fatalf("after %s the mask has %d tokens, not %d", m.Text(), len(mask), len(want))
	}
	for _, next := range append(m.Choices(nil), string(m.Forced(nil))) {
		if next != "" && m.Try([]byte(next)) == Refused {
			t.Fatalf("%s is foreseen after %s, but refused", next, m.Text())
		}
	}
	m.Violations()
}

// checkAnswer returns how many calls would be delivered, having shown each to a validator.
func checkAnswer(t testing.TB, m *Matcher, validate func(schema.Value) error) (delivered int) {
	t.Helper()
	answer, err := schema.ParseJSON(m.Text())
	if err != nil || !utf8.Valid(m.Text()) {
		t.Fatalf("%s: %v", m.Text(), err)
	}
	violations := m.Violations()
	for _, v := range violations {
		if v.Keyword == "" || v.Tool != 0 || v.Call >= len(answer.Items) {
			t.Fatalf("%s: %+v", m.Text(), v)
		}
	}
	if violations != nil {
		return 0
	}
	for _, call := range answer.Items {
		if err := validate(call.Get("arguments")); err != nil {
			t.Fatalf("%s\nlets through %s\n%v", m.offered[0].arguments.Source, call, err)
		}
	}
	return len(answer.Items)
}

func TestRandomWalksEndValidOrWithheld(t *testing.T) {
	schemas, walks := uint64(60), uint64(8)
	if thorough() {
		schemas = 2000
	}
	vocabulary, delivered := toyVocabulary(), 0
	for seed := range schemas {
		random := rand.New(rand.NewPCG(seed, 0))
		tool := field(t, randomSchema(random, 3))
		validate := judge(t, tool.arguments)
		for i := range walks {
			m := NewMatcher([]*Tool{tool}, Options{Required: true, MaxCalls: 1, Unsaid: i == 0})
			walk(t, m, vocabulary, random, i%4 != 1)
			delivered += checkAnswer(t, m, validate)

			// The validators also agree on what is withheld. Theirs reads some formats more loosely.
			answer, _ := schema.ParseJSON(m.Text())
			arguments, source := answer.Items[0].Get("arguments"), tool.arguments.Source.String()
			if err := validate(arguments); (err == nil) != tool.arguments.Allows(arguments) && !strings.Contains(source, "format") {
				t.Fatalf("%s\n%s\nthe other validator says %v", source, arguments, err)
			} else if err == nil && m.Violations() != nil && !m.ending && !strings.Contains(source, `Of"`) && !strings.Contains(source, "format") &&
				!strings.Contains(fmt.Sprint(m.Violations()), "leading zero") {
				t.Fatalf("%s\n%s\nis valid, but withheld for %v", source, arguments, m.Violations())
			}
		}
	}
	t.Logf("%d walks over %d schemas: %d valid, the rest withheld", schemas*walks, schemas, delivered)
	if uint64(delivered) < schemas*walks/2 {
		t.Error("too few walks are valid to show much")
	}
}

// FuzzMatcher skips the bytes that are refused, then walks to the end.
func FuzzMatcher(f *testing.F) {
	f.Add(lights, `{"room":"hall","level":007,"days":["2027-02-30"]}`, uint64(1))
	for seed := range uint64(12) {
		f.Add(`{"properties":{"v":`+randomSchema(rand.New(rand.NewPCG(seed, 1)), 2)+`}}`, `{"v":[{"a":-1.5e1,"é\"":"\ud83d\ude00"},null`, seed)
	}
	vocabulary := toyVocabulary()
	f.Fuzz(func(t *testing.T, text, arguments string, seed uint64) {
		document, err := schema.ParseJSON([]byte(text))
		if err != nil {
			return
		}
		s, err := schema.Compile(document)
		if err != nil {
			return
		}
		m := NewMatcher([]*Tool{Compile("f", s)}, Options{MaxCalls: 2, Unsaid: seed%2 == 0})
		for _, b := range []byte(opening + arguments) {
			m.Accept([]byte{b})
		}
		walk(t, m, vocabulary, rand.New(rand.NewPCG(seed, 0)), false)
		checkAnswer(t, m, func(v schema.Value) error {
			if violations := s.Validate(v); violations != nil {
				return violations[0]
			}
			return nil
		})
	})
}
