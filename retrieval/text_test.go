package retrieval

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/thimble/thimble/tools"
)

func TestSplitWords(t *testing.T) {
	for text, want := range map[string]string{
		"getHTTPStatus":   "get HTTP Status",
		"list_URLs.v2":    "list URLs v2",
		"mp3Player, it's": "mp3 Player it s",
		"Température(°C)": "Température C",
		"東京の天気now":        "東 京 の 天 気 now",
		"मौसम \xff--":     "मौसम",
	} {
		if got := strings.Join(slices.Collect(splitWords(text)), " "); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestSplitClauses(t *testing.T) {
	for request, want := range map[string]string{
		"dim the lights.":                      "",
		"please, send 1,000.50 to a.b@c.org":   "",
		"Lock up, And then brew coffee!":       "Lock up|brew coffee",
		"call Sandy\r\nopen blinds; thanks":    "call Sandy|open blinds|thanks",
		strings.Repeat("x and ", maxClauses+1): strings.Repeat("x|", maxClauses-1) + "x and x and",
	} {
		if got := strings.Join(splitClauses(request), "|"); got != want {
			t.Errorf("%q: got %q, want %q", request, got, want)
		}
	}
}

func TestBM25MatchesItsFormula(t *testing.T) {
	x := newWordIndex([]Document{{Name: "cat", Text: "the cats feeding"}, {Name: "dog", Text: "feed"}, {Name: "owl"}})
	scores := make([]float32, 3)
	x.score(scores, "Feed the cat, the cat!")
	term := func(holders, uses, length float64) float64 { // the mean length is 2
		return math.Log(1+(3-holders+0.5)/(holders+0.5)) * uses * 2.2 / (uses + 1.2*(0.25+0.75*length/2))
	}
	for i, want := range []float64{term(1, 2, 3) + term(2, 1, 3), term(2, 1, 2), 0} {
		if want /= term(1, 1, 2); math.Abs(float64(scores[i])-want) > 1e-5 {
			t.Errorf("document %d scores %v, want %v", i, scores[i], want)
		}
	}
}

func TestToolDocument(t *testing.T) {
	tool, err := tools.Raw("home.setScene", "Set a scene.", []byte(`{"type":"object","properties":{
		"sceneName": {"type":"string","description":"Its name.","enum":["movie_night","Dinner"]},
		"lamps": {"type":"array","description":"Lamps.","items":{"type":"object","properties":{"level":{"type":"integer"}}}},
		"days": {"type":"array","items":{"enum":["mon","tue"]}},
		"next": {"$ref":"#/$defs/step"}},
		"$defs":{"step":{"type":"object","properties":{"after":{"$ref":"#/$defs/step"}}}}}`), nil)
	if err != nil {
		t.Fatal(err)
	}
	const want = "home set scene: Set a scene.\nscene name: Its name. movie night, dinner\nlamps: Lamps.\nlevel:\ndays: mon, tue\nnext:\nafter:"
	if got := ToolDocument(tool); got.Name != "home.setScene" || !strings.HasPrefix(got.Text, want) || len(got.Text) > 2*len(want) {
		t.Errorf("got %q, want it to start with %q and end soon", got, want)
	}
}

func TestClipKeepsCharactersWhole(t *testing.T) {
	for n, want := range []string{"", "a", "a", "a", "a€", "a€b", "a€b"} {
		if got := clip("a€b", n); got != want {
			t.Errorf("at %d: got %q, want %q", n, got, want)
		}
	}
}
