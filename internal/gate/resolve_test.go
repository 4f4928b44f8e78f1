package gate

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/thimble/thimble/internal/testenv"
)

func TestDatesAreWhatTheRecipeTrains(t *testing.T) {
	var recipe struct {
		Now   time.Time
		Dates []struct {
			Query, Text string
			Zoned       bool
		}
	}
	if err := json.Unmarshal(testenv.Must(os.ReadFile("../../tuning/testdata/prompt.json")), &recipe); err != nil || len(recipe.Dates) == 0 {
		t.Fatal("no dates", err)
	}
	for _, want := range recipe.Dates {
		if got := Dates(want.Query, recipe.Now, want.Zoned); got != want.Text {
			t.Errorf("%s:\n got %s\nwant %s", want.Query, got, want.Text)
		}
	}
}

func TestDates(t *testing.T) {
	for request, want := range map[string]string{
		"in half an hour":                 "in half an hour = 2026-06-10 09:30",
		"in 1 hour 20 minutes":            "in 1 hour 20 minutes = 2026-06-10 10:20",
		"in two months":                   "in two months = 2026-08-10",
		"a year ago":                      "a year ago = 2025-06-10",
		"Friday next week":                "Friday next week = 2026-06-19",
		"from 3 to 7 July":                "July 7 = 2026-07-07; July 3 = 2026-07-03",
		"a quarter past seven pm":         "quarter past seven pm = 19:15",
		"at 7:30, or 19:30":               "",
		"on February 30":                  "",
		"on 3/4":                          "",
		"sit in the sun for 20 minutes":   "",
		"in 99999999999999999999 years":   "",
		"tomorrow, and again tomorrow":    "tomorrow = 2026-06-11",
		strings.Repeat("in 2 days, ", 50): "in 2 days = 2026-06-12",
	} {
		if got := Dates(request, now, false); got != want {
			t.Errorf("%s:\n got %s\nwant %s", request, got, want)
		}
	}
}

func TestDatesFollowDaylightSaving(t *testing.T) {
	zone, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Skip(err)
	}
	got := Dates("tomorrow at 9", time.Date(2027, 3, 27, 23, 30, 0, 0, zone), true)
	if want := "tomorrow = 2027-03-28; zone = +02:00"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// The model copies a date that was worked out, so the gate must never withhold one.
func TestWorkedOutDatesAreGrounded(t *testing.T) {
	random, day := rand.New(rand.NewPCG(1, 2)), regexp.MustCompile(`= (\S+)`)
	phrases := strings.Split("today,tonight,this evening,last night,tomorrow,yesterday,the day after tomorrow,the day before yesterday,Monday,"+
		"this Sunday,next Monday,next Sunday,last Friday,Friday next week,in 3 days,in two weeks,in a month,5 days ago,a week from now,March 3,"+
		"the 21st of December,what was it on June 9,in 20 minutes,in 8 hours,3 hours ago", ",")
	for range 20 {
		today := now.Add(time.Duration(random.IntN(24*800)) * time.Hour)
		for _, phrase := range phrases {
			date := day.FindStringSubmatch(Dates(phrase, today, false))
			if date == nil {
				t.Fatalf("%s is not worked out", phrase)
			}
			if got := outcome(Request{Text: phrase, Now: today}, parseCalls(t, `book {"when":"`+date[1]+`"}`)); got != "ok" {
				t.Errorf("%s on %v is %s: %s", phrase, today, date[1], got)
			}
		}
	}
}

func TestStatedDay(t *testing.T) {
	for text, want := range map[string]string{
		"Today is Friday, 5 March 2027.":                   "2027-03-05 09:00",
		"Be brief. Today's date: 2027-03-05":               "2027-03-05 09:00",
		"The current date and time is 2027-03-05 14:20:00": "2027-03-05 14:20",
		"date: 2027-03-05T18:05":                           "2027-03-05 18:05",
		"Your cutoff date is 2023-10-01.":                  "2026-06-10 09:00",
		"Today the offer of 1 May 2020 ends.":              "2026-06-10 09:00",
		"Today is 2027-02-30.":                             "2026-06-10 09:00",
	} {
		if got, _ := StatedDay(text, now); got.Format("2006-01-02 15:04") != want {
			t.Errorf("%s: got %v, want %s", text, got, want)
		}
	}
}
