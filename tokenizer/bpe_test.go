package tokenizer_test

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/thimble/thimble/assets"
	"github.com/thimble/thimble/internal/testenv"
	"github.com/thimble/thimble/tokenizer"
)

type golden struct {
	Text        string
	Words       []int // their lengths in bytes
	Smol, Small []int32
}

func goldens() (cases []golden) {
	for line := range bytes.Lines(testenv.Must(os.ReadFile("testdata/bpe.jsonl"))) {
		var g golden
		cases = append(cases, *testenv.Must(&g, json.Unmarshal(line, &g)))
	}
	return cases
}

func smallTables() []byte {
	return testenv.Must(tokenizer.CompileBPE(testenv.Must(os.ReadFile("testdata/small.json"))))
}

func smolTables(t testing.TB) []byte {
	paths := testenv.Must(assets.Source{Offline: true}.Fetch(t.Context(), testenv.Smol(t)))
	return testenv.Must(tokenizer.CompileBPE(testenv.Must(os.ReadFile(paths["tokenizer.json"]))))
}

func spell(tok tokenizer.Tokenizer, ids []int32) string {
	var text []byte
	for _, id := range ids {
		text = append(text, tok.Piece(id)...)
	}
	return string(text)
}

// checkVocabulary checks what the interface promises of any vocabulary.
func checkVocabulary(t *testing.T, tok tokenizer.Tokenizer, text string) {
	t.Helper()
	var last []byte
	for _, id := range tok.Sorted() {
		piece := tok.Piece(id)
		if len(piece) == 0 || bytes.Compare(last, piece) > 0 {
			t.Fatalf("token %d, %q, follows %q", id, piece, last)
		}
		last = piece
	}
	for _, id := range tok.Encode(tok.Start(), text) {
		if id < 0 || int(id) >= tok.Len() {
			t.Fatalf("id %d of %d", id, tok.Len())
		}
	}
	if tok.Piece(-1) != nil || tok.Piece(int32(tok.Len())) != nil {
		t.Error("an id outside the vocabulary spells something")
	}
	if id, ok := tok.Control("<|im_end|>"); ok && (id < 0 || int(id) >= tok.Len()) {
		t.Errorf("the marker has id %d of %d", id, tok.Len())
	}
}

func TestWordsMatchTheLibrary(t *testing.T) {
	for _, g := range goldens() {
		var words []int
		for text := g.Text; text != ""; text = text[words[len(words)-1]:] {
			words = append(words, tokenizer.WordLength(text))
		}
		if !slices.Equal(words, g.Words) {
			t.Errorf("%q: words of %v bytes, want %v", g.Text, words, g.Words)
		}
	}
}

func TestSmallVocabularyMatchesTheLibrary(t *testing.T) {
	tables := smallTables()
	for _, blob := range [][]byte{tables, append([]byte{0}, tables...)[1:]} { // the second is misaligned
		tok := testenv.Must(tokenizer.LoadBPE(blob))
		checkVocabulary(t, tok, "text")
		for _, g := range goldens() {
			if got := tok.Encode(nil, g.Text); !slices.Equal(got, g.Small) {
				t.Errorf("%q: %v, want %v", g.Text, got, g.Small)
			}
		}
	}
}

func TestSmolMatchesTheLibrary(t *testing.T) {
	tok := testenv.Must(tokenizer.LoadBPE(smolTables(t)))
	checkVocabulary(t, tok, "text")
	for _, g := range goldens() {
		if got := tok.Encode(nil, g.Text); !slices.Equal(got, g.Smol) {
			t.Errorf("%q: %v, want %v", g.Text, got, g.Smol)
		}
	}
	if id, ok := tok.Control("<|im_end|>"); id != 2 || !ok || tok.Piece(id) != nil || tok.Len() != 49152 || len(tok.Sorted()) != 49152-17 {
		t.Errorf("<|im_end|> is %d, %v, of %d tokens, %d sorted", id, ok, tok.Len(), len(tok.Sorted()))
	}
	if broken := "caf\xc3 \xe2\x82x\x80"; spell(tok, tok.Encode(nil, broken)) != broken {
		t.Errorf("%q became %q", broken, spell(tok, tok.Encode(nil, broken)))
	}
}

func TestLongWord(t *testing.T) {
	word := strings.Repeat("theaa", 40_000) // a quadratic merge would take minutes
	for _, tok := range []tokenizer.Tokenizer{testenv.Must(tokenizer.LoadBPE(smallTables())), needleTokenizer(t, "needle3-mixed.cact")} {
		if ids := tok.Encode(nil, word); spell(tok, ids) != word || len(ids) >= len(word) {
			t.Errorf("%d ids do not spell the word of %d bytes, or are not merged", len(ids), len(word))
		}
	}
}

func TestTablesAreUsedInPlace(t *testing.T) {
	tables := smallTables()
	if allocations := testing.AllocsPerRun(5, func() { testenv.Must(tokenizer.LoadBPE(tables)) }); allocations > 2 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestCutTablesAreRefused(t *testing.T) {
	tables := smallTables()
	for size := range tables {
		if _, err := tokenizer.LoadBPE(tables[:size]); err == nil {
			t.Fatalf("%d of %d bytes loaded", size, len(tables))
		}
	}
}

func TestOtherKindsOfTokenizerAreRefused(t *testing.T) {
	file := string(testenv.Must(os.ReadFile("testdata/small.json")))
	for _, c := range []struct{ old, new, want string }{
		{`"type":"BPE"`, `"type":"WordPiece"`, "only a BPE"},
		{`"ignore_merges":false`, `"ignore_merges":true`, "default options"},
		{`"normalizer":null`, `"normalizer":{"type":"NFC"}`, "normalizer"},
		{`"individual_digits":true`, `"individual_digits":false`, "pre_tokenizer"},
		{`"id":1,`, `"id":0,`, "used twice"},
		{`"id":1,`, `"id":2000000000,`, "out of range"},
		{`"merges":[`, `"merges":["nothing here",`, `needs "nothing"`},
		{`"vocab":{`, `"vocab":{"a b":400,`, "alphabet"},
	} {
		_, err := tokenizer.CompileBPE([]byte(strings.Replace(file, c.old, c.new, 1)))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: %v, want %q", c.new, err, c.want)
		}
	}
}

func FuzzCompileBPE(f *testing.F) {
	f.Add([]byte(`{"added_tokens":[{"id":3,"content":"<|im_end|>"}],"pre_tokenizer":{"pretokenizers":[
		{"type":"Digits","individual_digits":true},{"type":"ByteLevel","use_regex":true}]},
		"model":{"type":"BPE","vocab":{"a":0,"b":1,"ab":2,"aba":4},"merges":["a b",["ab","a"]]}}`), "abab aba")
	f.Fuzz(func(t *testing.T, file []byte, text string) {
		if tables, err := tokenizer.CompileBPE(file); err == nil {
			checkVocabulary(t, testenv.Must(tokenizer.LoadBPE(tables)), text)
		}
	})
}

func FuzzLoadBPE(f *testing.F) {
	f.Add(smallTables(), "turn off the lights, it's 19\u00b0")
	f.Fuzz(func(t *testing.T, tables []byte, text string) {
		if tok, err := tokenizer.LoadBPE(tables); err == nil {
			checkVocabulary(t, tok, text)
		}
	})
}

const sample = `Tool: Set the target temperature of a room's thermostat.
{"name":"set_thermostat","arguments":{"temperature":integer,"mode":"heat"|"cool"|"auto"?}}
Request: turn off the bedroom lights and set the thermostat to 19
`

func benchmark(b *testing.B, load func([]byte) (tokenizer.Tokenizer, error), blob []byte) {
	b.Run("load", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			testenv.Must(load(blob))
		}
	})
	for _, c := range [][2]string{{"text", sample}, {"word-10k", strings.Repeat("theaa", 2_000)}, {"word-1M", strings.Repeat("theaa", 200_000)}} {
		b.Run(c[0], func(b *testing.B) {
			tok := testenv.Must(load(blob))
			var ids []int32
			b.ReportAllocs()
			b.SetBytes(int64(len(c[1])))
			for b.Loop() {
				ids = tok.Encode(ids[:0], c[1])
			}
		})
	}
}

func BenchmarkBPE(b *testing.B) { benchmark(b, tokenizer.LoadBPE, smolTables(b)) }
