package schema

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/big"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func parse(t testing.TB, text string) Value {
	t.Helper()
	v, err := ParseJSON([]byte(text))
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return v
}

func TestParseKeepsOrderAndNumbers(t *testing.T) {
	got := parse(t, "{ \"z\": 1.50, \"a\": [9007199254740993, -1E+2, true, null],\r\n \"<\": \"\\u00e9\\/&\\n\\u0001\\ud83d\\ude00\", \"\": {} }").String()
	if want := `{"z":1.50,"a":[9007199254740993,-1E+2,true,null],"<":"é/&\n\u0001😀","":{}}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestParseNamesTheCause(t *testing.T) {
	for text, want := range map[string]string{
		" \n":                          "empty input",
		"{\n\"a\": 1,\n}":              "line 3, column 1: invalid JSON",
		"{\"a\":1,\n \"\\u0061\":2}":   `line 2, column 2: duplicate key "a"`,
		"\"caf\xe9\"":                  "column 5: byte 0xe9 is not UTF-8",
		"[\x00]\x00":                   "save it as UTF-8",
		"[1":                           "unexpected end",
		"1e999999999999999999999":      "power of ten",
		"1e-10000":                     "power of ten",
		strings.Repeat("1", 401):       "longer than 400",
		strings.Repeat("[", 100000):    "max depth",
		nest("[", "", "]", MaxDepth+1): "nested more than 128",
		nest("[", strings.Repeat("0,", MaxValues)+"0", "]", 1): "more than 1048576 values",
	} {
		if _, err := ParseJSON([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func nest(open, middle, end string, n int) string {
	return strings.Repeat(open, n) + middle + strings.Repeat(end, n)
}

func TestParseFileReadsByteOrderMarks(t *testing.T) {
	const text = `{"unit":"°C"}`
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
	for _, file := range []string{text, "\ufeff" + text + "\r\n\r\n", little, big} {
		if v, err := ParseFile([]byte(file)); err != nil || v.String() != text {
			t.Errorf("%q: got %s, %v", file, v, err)
		}
	}
}

func TestWithLeavesTheOriginal(t *testing.T) {
	v := parse(t, `{"a":1,"b":2,"c":3}`)
	changed := v.With("a", Text("x")).With("d", Boolean(true)).Without("b")
	if v.String() != `{"a":1,"b":2,"c":3}` || changed.String() != `{"a":"x","c":3,"d":true}` {
		t.Errorf("got %s and %s", v, changed)
	}
}

func TestDecimalAgreesWithRationals(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	number := func() (Decimal, *big.Rat, string) {
		text := []string{"", "-"}[random.IntN(2)] + []string{"0", "1", "10", "25", "300", "9007199254740993"}[random.IntN(6)] +
			[]string{"", ".0", ".5", ".050", ".001"}[random.IntN(5)] + []string{"", "", "e0", "E+1", "e-2", "e30"}[random.IntN(6)]
		exact, _ := new(big.Rat).SetString(text)
		return ParseDecimal(text), exact, text
	}
	for range 20000 {
		a, exactA, textA := number()
		b, exactB, textB := number()
		if a.Compare(b) != exactA.Cmp(exactB) || a.IsInteger() != exactA.IsInt() {
			t.Fatalf("%s against %s: order %d, integer %v", textA, textB, a.Compare(b), a.IsInteger())
		}
		if same := Word(textA).identity() == Word(textB).identity(); same != (exactA.Cmp(exactB) == 0) {
			t.Fatalf("%s and %s: same identity is %v", textA, textB, same)
		}
		if a.IsInteger() && a.integerText() != exactA.RatString() {
			t.Fatalf("%s is spelled %s", textA, a.integerText())
		}
		if b.Sign() > 0 && a.multipleOf(b) != new(big.Rat).Quo(exactA, exactB).IsInt() {
			t.Fatalf("%s is a multiple of %s: %v", textA, textB, a.multipleOf(b))
		}
	}
}

func FuzzParseJSON(f *testing.F) {
	for _, seed := range []string{`{"a":[1,-2.5e3,"\u00e9\"",null,{}],"b":true}`, ` [ ] `, `"\ud800"`, `0`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		v, err := ParseJSON(data)
		if err != nil {
			return
		}
		decode := func(data []byte) (out any) {
			decoder := json.NewDecoder(bytes.NewReader(data))
			decoder.UseNumber()
			if err := decoder.Decode(&out); err != nil {
				t.Fatalf("%q: %v", data, err)
			}
			return out
		}
		if !reflect.DeepEqual(decode(data), decode(v.Append(nil))) || !v.Equal(parse(t, fmt.Sprint(v))) {
			t.Fatalf("%q became %s", data, v)
		}
	})
}
