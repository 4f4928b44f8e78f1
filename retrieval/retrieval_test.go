package retrieval_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cespare/xxhash/v2"

	"github.com/thimble/thimble/kernels"
	"github.com/thimble/thimble/kvcache"
	"github.com/thimble/thimble/retrieval"
)

var home = []retrieval.Document{
	{Name: "switchLights", Text: "Turn the ceiling lights of a room on or off."},
	{Name: "dimLights", Text: "Dim the ceiling lights of a room."},
	{Name: "colourLights", Text: "Change the colour of the ceiling lights of a room."},
	{Name: "flashLights", Text: "Flash the ceiling lights of a room."},
	{Name: "scheduleLights", Text: "Turn the ceiling lights of a room on or off later."},
	{Name: "listLights", Text: "List the ceiling lights of a room."},
	{Name: "play_music", Text: "Play a song or a genre."},
	{Name: "weather.forecast", Text: "Tell the forecast for a city."},
	{Name: "lock_door", Text: "Lock a door."},
	{Name: "startHVACCycle", Text: "Run it once."},
}

// noise is an embedder that knows nothing.
func noise(_ context.Context, text string) ([]float32, error) {
	random, vector := rand.New(rand.NewPCG(xxhash.Sum64String(text), 0)), make([]float32, 384)
	for i := range vector {
		vector[i] = random.Float32() - 0.5
	}
	kernels.Scale(vector, vector, float32(1/math.Sqrt(float64(kernels.Dot(vector, vector)))))
	return vector, nil
}

// topical is an embedder that knows a few topics.
func topical(ctx context.Context, text string) ([]float32, error) {
	for _, topic := range [][]string{{"lights", "dark"}, {"song", "jazz"}, {"forecast", "weather", "umbrella"}, {"Lock", "lock"}} {
		if slices.ContainsFunc(topic, func(word string) bool { return strings.Contains(text, word) }) {
			return noise(ctx, topic[0])
		}
	}
	return noise(ctx, text)
}

var rankers = map[string]retrieval.Options{
	"words":        {},
	"calibrated":   {Embed: topical, Calibrated: true},
	"unknown head": {Embed: topical},
	"useless head": {Embed: noise},
}

func index(t testing.TB, documents []retrieval.Document, options retrieval.Options) *retrieval.Index {
	t.Helper()
	x, err := retrieval.New(t.Context(), documents, options)
	if err != nil {
		t.Fatal(err)
	}
	return x
}

func shortlist(t testing.TB, x *retrieval.Index, request string, k int, keep ...string) retrieval.Shortlist {
	t.Helper()
	list, err := x.Shortlist(t.Context(), request, k, keep...)
	if err != nil {
		t.Fatal(err)
	}
	for i, match := range list.Matches {
		if !(0 <= match.Score && match.Score <= 1) || i > 0 && match.Score > list.Matches[i-1].Score {
			t.Fatalf("%q: scores out of range or order: %v", request, list.Matches)
		}
	}
	return list
}

func names(list retrieval.Shortlist) (names []string) {
	for _, match := range list.Matches {
		names = append(names, match.Name)
	}
	return names
}

func TestWordsFindTheTool(t *testing.T) {
	for ranker, options := range rankers {
		x := index(t, home, options)
		for request, want := range map[string]string{
			"DIMMING the lights":      "dimLights",
			"weather in Oslo?":        "weather.forecast",
			"are the doors locked":    "lock_door",
			"start an hvac cycle now": "startHVACCycle",
		} {
			if list := shortlist(t, x, request, 1); names(list)[0] != want {
				t.Errorf("%s: %q gave %v, want %s", ranker, request, list, want)
			}
		}
	}
}

func TestMeaningFindsWhatWordsMiss(t *testing.T) {
	for _, ranker := range []string{"calibrated", "unknown head"} {
		if got := names(shortlist(t, index(t, home, rankers[ranker]), "do I need an umbrella", 1)); got[0] != "weather.forecast" {
			t.Errorf("%s: got %v", ranker, got)
		}
	}
}

func TestTwoIntentsGetBothTools(t *testing.T) {
	for ranker, options := range rankers {
		x := index(t, home, options)
		for _, joint := range []string{" and ", ", then ", ". Also ", "; ", "\r\n"} {
			got := names(shortlist(t, x, "turn off the ceiling lights in the living room"+joint+"lock up", 3))
			if !slices.Contains(got, "switchLights") || !slices.Contains(got, "lock_door") {
				t.Errorf("%s, joined by %q: got %v", ranker, joint, got)
			}
		}
	}
}

func TestNoToolIsNear(t *testing.T) {
	for ranker, options := range rankers {
		x := index(t, home, options)
		for request, want := range map[string]bool{
			"": false, "who was the first emperor of Rome": false, "play a song": true, "hello, play a song": true,
		} {
			if list := shortlist(t, x, request, 5); list.Near != want || len(list.Matches) != 5 {
				t.Errorf("%s: %q gave %v, want five and near=%v", ranker, request, list, want)
			}
		}
	}
}

func TestFollowUpKeepsItsTools(t *testing.T) {
	x := index(t, home, retrieval.Options{})
	const request = "dim the ceiling lights"
	plain := names(shortlist(t, x, request, 5))
	got := names(shortlist(t, x, request, 5, "gone", "weather.forecast", "weather.forecast", "play_music", "lock_door"))
	if want := append(plain[:3:3], "play_music", "weather.forecast"); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := names(shortlist(t, x, request, 5, plain[1])); !slices.Equal(got, plain) {
		t.Errorf("keeping a tool on the list gave %v, want %v", got, plain)
	}
}

// catalogue returns documents whose words follow Zipf's law, and a request with two clauses.
func catalogue(n int) ([]retrieval.Document, string) {
	zipf := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.2, 4, 20000)
	sentence := func(words int) string {
		var text strings.Builder
		for range words {
			fmt.Fprintf(&text, "word%dings ", zipf.Uint64())
		}
		return text.String()
	}
	request := sentence(8) + "and " + sentence(8)
	documents := make([]retrieval.Document, n)
	for i := range documents {
		documents[i] = retrieval.Document{Name: fmt.Sprint("tool_", i), Text: sentence(40)}
	}
	return documents, request
}

func TestOrderOfDeclarationAndKDoNotMatter(t *testing.T) {
	documents, request := catalogue(60)
	for i := range 20 { // ties
		documents[i].Text = documents[20+i%4].Text
	}
	random := rand.New(rand.NewPCG(3, 4))
	for ranker, options := range rankers {
		all := shortlist(t, index(t, documents, options), request, 0).Matches
		for _, k := range []int{1, 2, 5, 29, 30, 31, 60, 61} {
			random.Shuffle(len(documents), func(i, j int) { documents[i], documents[j] = documents[j], documents[i] })
			if got := shortlist(t, index(t, documents, options), request, k).Matches; !slices.Equal(got, all[:min(k, 60)]) {
				t.Errorf("%s: the first %d are %v, but were %v", ranker, k, got, all)
			}
		}
	}
}

func TestOnlyNewTextsAreEmbedded(t *testing.T) {
	var embedded []string
	options := retrieval.Options{Calibrated: true, Embed: func(ctx context.Context, text string) ([]float32, error) {
		embedded = append(embedded, text)
		return topical(ctx, text)
	}}
	x := index(t, home, options)
	changed := append(slices.Clone(home[1:]), retrieval.Document{Name: "feed_cat", Text: "Feed the cat."})
	changed[0].Embedded = "lights, in other words"
	want := []string{changed[0].Embedded, "Feed the cat."}

	embedded = nil
	updated, err := x.Update(t.Context(), changed)
	if err != nil || !slices.Equal(embedded, want) {
		t.Fatalf("an update embedded %q, want %q: %v", embedded, want, err)
	}
	const request = "turn on the lights and feed the cat"
	if got, want := shortlist(t, updated, request, 0), shortlist(t, index(t, changed, options), request, 0); !slices.Equal(got.Matches, want.Matches) {
		t.Errorf("an updated index gave %v, and a new one %v", got, want)
	}
	if slices.Contains(names(shortlist(t, x, request, 0)), "feed_cat") {
		t.Error("the update changed the old index")
	}

	cache := kvcache.StoreOptions{Dir: t.TempDir()}
	options.ModelID, options.Store = "model", kvcache.NewStore(cache)
	if err := options.Store.Precompute(t.Context(), kvcache.Catalogue{ModelID: "model", Texts: x.Embedded(), Embed: topical}); err != nil {
		t.Fatal(err)
	}
	embedded, options.Store = nil, kvcache.NewStore(cache)
	if index(t, changed, options); !slices.Equal(embedded, want) {
		t.Errorf("a new process embedded %q, want %q", embedded, want)
	}
}

func TestBadInputIsNamed(t *testing.T) {
	giving := func(vector func(text string) []float32) retrieval.Options {
		return retrieval.Options{Embed: func(_ context.Context, text string) ([]float32, error) { return vector(text), nil }}
	}
	for want, c := range map[string]struct {
		documents []retrieval.Document
		options   retrieval.Options
	}{
		"no name":             {documents: []retrieval.Document{{Text: "text"}}},
		`named "dimLights"`:   {documents: append(home[:2:2], home[1])},
		"model ID":            {home, retrieval.Options{Embed: noise, Store: kvcache.NewStore(kvcache.StoreOptions{})}},
		"not a unit vector":   {home, giving(func(string) []float32 { return []float32{float32(math.NaN())} })},
		"has an embedding of": {home, giving(func(text string) []float32 { return make([]float32, len(text)) })},
	} {
		if _, err := retrieval.New(t.Context(), c.documents, c.options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := index(t, home, retrieval.Options{}).Rank(ctx, "lights", 5); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled ranking gave %v", err)
	}
}

func TestEmbedderReadsABoundedAmount(t *testing.T) {
	read := 0
	long := strings.Repeat("é and ", 10000) + "zebra"
	x := index(t, append(home[:3:3], retrieval.Document{Name: "zoo", Text: long}), retrieval.Options{
		Embed: func(ctx context.Context, text string) ([]float32, error) {
			read += len(text)
			return noise(ctx, text)
		},
	})
	for _, request := range []string{"zebra", long} {
		if got := names(shortlist(t, x, request, 1)); got[0] != "zoo" {
			t.Errorf("got %v", got)
		}
	}
	if read > 4000 {
		t.Errorf("the embedder read %d bytes", read)
	}
}

func FuzzShortlist(f *testing.F) {
	f.Add("turn off the lights, and then play jazz\n", "HTTPStatus 天気 \xff", 1)
	f.Add("and and. ,", "", 0)
	f.Fuzz(func(t *testing.T, request, text string, n int) {
		documents := append([]retrieval.Document{{Name: "_", Text: text}}, home...)[:uint(n)%12]
		for _, options := range rankers {
			if got := shortlist(t, index(t, documents, options), request, 3, "_").Matches; len(got) != min(3, len(documents)) {
				t.Errorf("got %v from %d documents", got, len(documents))
			}
		}
	})
}

// BenchmarkCatalogue shows how time and memory grow with a catalogue. The model's own time is left out.
func BenchmarkCatalogue(b *testing.B) {
	for _, n := range []int{346, 1000, 10000} {
		documents, request := catalogue(n)
		cache := kvcache.StoreOptions{Dir: b.TempDir()}
		load := func(b *testing.B) *retrieval.Index {
			return index(b, documents, retrieval.Options{Embed: noise, Calibrated: true, ModelID: "model", Store: kvcache.NewStore(cache)})
		}
		x := load(b)
		b.Run(fmt.Sprint("load/", n), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				load(b)
			}
		})
		b.Run(fmt.Sprint("rank/", n), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				shortlist(b, x, request, 5)
			}
		})
	}
}
