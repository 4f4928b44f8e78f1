package gate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/thimble/thimble/internal/schema"
)

// now is a Wednesday.
var now = time.Date(2026, time.June, 10, 9, 0, 0, 0, time.UTC)

var declared = map[string]string{
	"set_lights": `"room":{"enum":["kitchen","bedroom","living_room"]},"state":{"enum":["on","off"]},` +
		`"?brightness":{"type":"integer","minimum":0,"maximum":100}`,
	"dim_lights":     `"?room":{"enum":["kitchen","bedroom"]},"?level":{"enum":["low","high","urgent"]}`,
	"set_thermostat": `"temperature":{"type":"integer","minimum":10,"maximum":30,"description":"In °C"},"?mode":{"enum":["heat","cool","auto"],"default":"auto"}`,
	"start_timer":    `"minutes":{"type":"number"},"?label":{"type":"string","description":"Such as pasta"}`,
	"set_alarm":      `"hour":{"type":"integer"},"minute":{"type":"integer"}`,
	"log_water":      `"amount_ml":{"type":"integer"}`,
	"calculate":      `"x":{"type":"number"}`,
	"add_note":       `"text":{"type":"string"},"?pinned":{"type":"boolean"},"?tags":{"type":"array","items":{"type":"string"}}`,
	"add_event":      `"?date":{"type":"string"},"?time":{"type":"string"}`,
	"book":           `"when":{"type":"string"}`,
	"pay":            `"to":{"type":"string"},"amount":{"type":"number","exclusiveMinimum":0},"?currency":{"type":"string"}`,
	"invite":         `"guests":{"type":"array","items":{"type":"object","properties":{"firstName":{"type":"string"}},"required":["firstName"]}}`,
	"set_wifi":       `"enabled":{"type":"boolean"}`,
	"set_ringer":     `"mode":{"enum":["loud","do_not_disturb"]}`,
	"brew":           `"cups":{"type":"integer","default":2}`,
	"start_session":  `"sport":{"enum":["running","rowing"]}`,
	"open_gate":      ``,
}

// parseCalls reads calls such as `brew {"cups":2}; open_gate {}`. In declared, "?" marks an optional key.
func parseCalls(t testing.TB, text string) []Call {
	t.Helper()
	var calls []Call
	for written := range strings.SplitSeq(text, "; ") {
		name, arguments, _ := strings.Cut(written, " ")
		properties, required := parseJSON(t, "{"+declared[name]+"}"), schema.Value{Kind: schema.Array}
		for i, m := range properties.Members {
			key, optional := strings.CutPrefix(m.Key, "?")
			if properties.Members[i].Key = key; !optional {
				required.Items = append(required.Items, schema.Text(key))
			}
		}
		parameters, err := schema.Compile(parseJSON(t, `{"type":"object"}`).With("properties", properties).With("required", required))
		if err != nil {
			t.Fatal(err)
		}
		calls = append(calls, Call{Name: name, Parameters: parameters, Arguments: parseJSON(t, arguments), Confidence: 1})
	}
	return calls
}

func parseJSON(t testing.TB, text string) schema.Value {
	t.Helper()
	v, err := schema.ParseJSON([]byte(text))
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return v
}

// outcome spells each verdict: "ok", the arguments if they were repaired, or the reasons.
func outcome(request Request, calls []Call) string {
	var verdicts []string
	for _, v := range Check(request, calls).Verdicts {
		var parts []string
		for _, r := range v.Reasons {
			parts = append(parts, strings.Join(strings.Fields(fmt.Sprint(r.Code, " ", r.Field, " ", r.Keyword)), " "))
		}
		if parts == nil && v.Arguments.Equal(calls[v.Index].Arguments) {
			parts = []string{"ok"}
		} else if parts == nil {
			parts = []string{v.Arguments.String()}
		}
		verdicts = append(verdicts, strings.Join(parts, ", "))
	}
	return strings.Join(verdicts, "; ")
}

// run checks lines of the form "request | calls | outcome". Context goes before the request, with ">>".
func run(t *testing.T, table string) {
	t.Helper()
	for line := range strings.Lines(strings.TrimSpace(table)) {
		cells := strings.Split(strings.TrimSpace(line), " | ")
		texts := strings.Split(cells[0], " >> ")
		request := Request{Text: texts[len(texts)-1], Context: texts[:len(texts)-1], Now: now}
		if got := outcome(request, parseCalls(t, cells[1])); got != cells[2] {
			t.Errorf("%s | %s\n got %s\nwant %s", cells[0], cells[1], got, cells[2])
		}
	}
}

func TestAForbiddenValueNeverBecomesALegalOne(t *testing.T) {
	run(t, `
	make it 40 degrees | set_thermostat {"temperature":40} | not_allowed temperature maximum
	make it 40 degrees | set_thermostat {"temperature":30} | not_allowed temperature maximum
	make it forty degrees | set_thermostat {"temperature":14} | not_allowed temperature maximum
	make it 40 degrees in 20 minutes | set_thermostat {"temperature":20} | not_allowed temperature maximum
	make it -15 | set_thermostat {"temperature":15} | not_allowed temperature minimum
	set it to 21 >> now 40 | set_thermostat {"temperature":21} | not_allowed temperature maximum
	turn on the garage lights | set_lights {"room":"garage","state":"on"} | not_allowed room enum
	turn on the garage lights | set_lights {"room":"kitchen","state":"on"} | not_allowed room enum
	kitchen lights off >> turn on the garage lights | set_lights {"room":"kitchen","state":"on"} | not_allowed room enum
	kitchen lights off >> turn on the snug lights | set_lights {"room":"kitchen","state":"on"} | ungrounded room
	turn on the dining room lights | set_lights {"room":"living_room","state":"on"} | not_allowed room enum
	turn on the snug lights | set_lights {"room":"kitchen","state":"on"} | ungrounded room
	dim the garage | dim_lights {"room":"kitchen"} | not_allowed room enum
	dim the garage | dim_lights {} | not_allowed room enum
	dim the snug | dim_lights {"room":"kitchen"} | ungrounded room
	kitchen lights on at 150% | set_lights {"room":"kitchen","state":"on"} | not_allowed brightness maximum
	kitchen lights on at 150% | set_lights {"room":"kitchen","state":"on","brightness":100} | not_allowed brightness maximum
	kitchen and garage lights on | set_lights {"room":"kitchen","state":"on"}; set_lights {"room":"bedroom","state":"on"} | ok; not_allowed room enum`)
}

func TestMissingValues(t *testing.T) {
	run(t, `
	turn on the lights | set_lights {"room":null,"state":"on"} | missing room required
	turn on the lights | set_lights {"state":"on"} | missing room required
	turn on the lights | set_lights {"room":"kitchen","state":"on"} | ungrounded room
	kitchen lights | set_lights {"room":"kitchen","state":"on"} | ungrounded state
	take a note | add_note {"text":""} | missing text required
	start a timer | start_timer {"minutes":5} | ungrounded minutes
	start a timer | start_timer {"minutes":1} | ungrounded minutes
	invite Ann and a friend | invite {"guests":[{"firstName":"Ann"},{"firstName":null}]} | missing guests[1].firstName required
	invite Ann and a friend | invite {"guests":[{"firstName":"Ann"},{"firstName":"Bob"}]} | ungrounded guests[1].firstName
	make coffee | brew {"cups":null} | {"cups":2}
	make coffee | brew {"cups":2} | ok`)
}

func TestOptions(t *testing.T) {
	run(t, `
	kill the lights in the lounge | set_lights {"room":"living_room","state":"off"} | ok
	bed room lights out | set_lights {"room":"bedroom","state":"off"} | ok
	turn on the kitchn lights | set_lights {"room":"kitchen","state":"on"} | ok
	turn off the kitchen lights | set_lights {"room":"kitchen","state":"on"} | ungrounded state
	turn off the light on the kitchen ceiling | set_lights {"room":"kitchen","state":"on"} | ungrounded state
	turn off the kitchen lights | set_lights {"room":"bedroom","state":"off"} | ungrounded room
	turn off all the lights | set_lights {"room":"kitchen","state":"off"}; set_lights {"room":"bedroom","state":"off"} | ok; ok
	kitchen lights on >> now turn them off | set_lights {"room":"kitchen","state":"off"} | ok
	urgent | dim_lights {"level":"high"} | ungrounded level
	turn the wifi off | set_wifi {"enabled":true} | ungrounded enabled
	turn the wifi off | set_wifi {"enabled":false} | ok`)
}

func TestNumbers(t *testing.T) {
	for text, values := range map[string]string{
		"twenty-one": "21 !20 !1", "two hundred and five": "205 !200", "a thousand": "1000", "three million two hundred thousand": "3200000",
		"1,200.50": "1200.5 !200", "[100,200]": "100 200", "2,5": "2.5", "the twenty third": "23", "the 3rd": "3", "a dozen": "12",
		"two point five": "2.5 !2", "two and a half": "2.5", "1 1/2": "1.5", "3/4": "0.75", "three quarters": "0.75", "take .5": "0.5",
		"minus four": "-4 !4", "10-20": "10 20 !-20", "down by 3": "-3", "plain 3": "!-3", "1.5 million": "1500000", "50k": "50000",
		"6.02e23": "6.02e23", "5%": "5 0.05", "nineteen ninety": "1990", "twelve dollars and fifty cents": "12.5", "twice": "2",
		"five foot ten": "70", "9007199254740993": "9007199254740993 !9007199254740992", "140": "!14 !40",
	} {
		for value := range strings.FieldsSeq(values) {
			want := "ok"
			if value[0] == '!' {
				value, want = value[1:], "ungrounded x"
			}
			run(t, fmt.Sprintf(`%s | calculate {"x":%s} | %s`, text, value, want))
		}
	}
}

func TestUnits(t *testing.T) {
	run(t, `
	two hours | start_timer {"minutes":120} | ok
	two hours | start_timer {"minutes":2} | ungrounded minutes
	half an hour | start_timer {"minutes":30} | ok
	half an hour | start_timer {"minutes":60} | ungrounded minutes
	an hour and a half | start_timer {"minutes":90} | ok
	a quarter of an hour | start_timer {"minutes":15} | ok
	1 hour and 20 minutes | start_timer {"minutes":80} | ok
	1 hour and 20 minutes | start_timer {"minutes":20} | ungrounded minutes
	a thirty second timer | start_timer {"minutes":0.5} | ok
	half a litre | log_water {"amount_ml":500} | ok
	8 oz | log_water {"amount_ml":237} | ok
	70°F | set_thermostat {"temperature":21} | ok
	70 degrees Fahrenheit | set_thermostat {"temperature":25} | ungrounded temperature
	{"temperature":20} >> two degrees warmer | set_thermostat {"temperature":22} | ok
	{"temperature":20} >> make it a bit warmer | set_thermostat {"temperature":21} | ok
	{"temperature":20} >> make it cooler | set_thermostat {"temperature":19} | ok
	{"temperature":20} >> make it cooler | set_thermostat {"temperature":21} | ungrounded temperature
	{"temperature":20} >> three degrees warmer | set_thermostat {"temperature":21} | not_allowed temperature minimum
	{"balance":45.5} >> send Ann all of it | pay {"to":"Ann","amount":45.5} | ok`)
}

func TestTimesAndDates(t *testing.T) {
	for text, values := range map[string]string{
		"7pm": "19:00 7:00_PM !07:00 !19:30", "at 7": "07:00 19:00 !08:00", "seven thirty in the evening": "19:30 !07:30",
		"half past six": "06:30 !06:00", "a quarter to noon": "11:45", "ten past 9 p.m.": "21:10", "midnight": "00:00 !12:00",
		"7.45am": "07:45:00", "in 20 minutes": "09:20 !09:30", "at 3pm for two hours": "17:00", "sometime": "!09:00 !2026-06-10",
		"tomorrow": "2026-06-11 !2026-06-10", "the day after tomorrow": "2026-06-12 !2026-06-11", "on Friday": "2026-06-12 !2026-06-13 !2026-06-05",
		"last Friday": "2026-06-05", "in three days": "2026-06-13 !2026-06-14", "next month": "2026-07-01 !2026-09-01", "on the 15th": "2026-06-15",
		"March 3rd": "2027-03-03 !2027-03-04 !2023-03-03", "the fifth of May 2030": "2030-05-05 May_5,_2030 !2026-05-05",
		"4/7/2027": "2027-04-07 2027-07-04", "July 3 to 7": "2026-07-03 2026-07-07 !2026-07-05", "3 nights from July 1": "2026-07-04",
		"tomorrow at 5pm": "2026-06-11T17:00:00Z 2026-06-11T17:00:00-05:00 !2026-06-11T18:00:00Z !2026-06-12T17:00:00Z",
		"at 5pm":          "2026-06-10T17:00:00Z", "ninety minutes": "PT90M", "date: 2020-02-28 >> tomorrow": "2020-02-29",
	} {
		for value := range strings.FieldsSeq(values) {
			want := "ok"
			if value[0] == '!' {
				value, want = value[1:], "ungrounded when"
			}
			run(t, fmt.Sprintf(`%s | book {"when":%q} | %s`, text, strings.ReplaceAll(value, "_", " "), want))
		}
	}
	run(t, `
	wake me at quarter to seven | set_alarm {"hour":6,"minute":45} | ok
	wake me at 7 pm | set_alarm {"hour":19,"minute":0} | ok
	wake me at 7 pm | set_alarm {"hour":7,"minute":0} | ungrounded hour
	lunch tomorrow | add_event {"date":"2026-06-11","time":"12:00"} | {"date":"2026-06-11"}
	lunch tomorrow | add_event {"date":"2024-01-01"} | ungrounded date`)
}

func TestStrings(t *testing.T) {
	run(t, `
	pay Ann 5 | pay {"to":"Bob","amount":5} | ungrounded to
	pay Annabel 5 | pay {"to":"Ann","amount":5} | ungrounded to
	pay John 5 | pay {"to":"John Smith","amount":5} | ungrounded to
	pay ann@site.org 5 | pay {"to":"ann@example.org","amount":5} | ungrounded to
	pay 555 0134 five dollars | pay {"to":"555-0134","amount":5,"currency":"USD"} | ok
	pay 555 0134 €5 | pay {"to":"555-0143","amount":5,"currency":"EUR"} | ungrounded to
	pay Ann 5 euros | pay {"to":"Ann","amount":5,"currency":"USD"} | ungrounded currency
	pay jo.ann@site.org 5 | pay {"to":"ann@site.org","amount":5} | ungrounded to
	pay a0e72m9 5 | pay {"to":"0e72m9","amount":5} | ungrounded to
	pay someone 5 | pay {"to":"someone","amount":5} | missing to required
	note Paris | add_note {"text":"Paris, France"} | ok
	note NYC | add_note {"text":"New York City"} | ok
	记下买牛奶 | add_note {"text":"买牛奶"} | ok
	who is the plumber >> {"name":"Ann"} >> pay her 5 | pay {"to":"Ann","amount":5} | ok`)
}

func TestRepairs(t *testing.T) {
	run(t, `
	open the gate | open_gate {}; open_gate {} | ok
	pay Ann 5 twice | pay {"to":"Ann","amount":5}; pay {"to":"Ann","amount":5} | ok; ok
	ten minute timer | start_timer {"minutes":10,"label":"pasta"} | {"minutes":10}
	ten minute timer | start_timer {"minutes":10,"label":null} | {"minutes":10}
	make it 20 | set_thermostat {"temperature":20,"mode":"auto"} | {"temperature":20}
	make it 20 | set_thermostat {"temperature":20,"mode":"turbo"} | {"temperature":20}
	pay Ann 5 | pay {"to":"Ann","amount":5,"currency":"USD"} | {"to":"Ann","amount":5}
	note buy milk | add_note {"text":"buy milk","pinned":true,"tags":["errands"]} | {"text":"buy milk"}
	pin a note: buy milk | add_note {"text":"buy milk","pinned":true} | ok
	pay Zoë McAllister 5 | pay {"to":"zoe mcallister","amount":5} | {"to":"Zoë McAllister","amount":5}
	pay Siobhan 5 | pay {"to":"Siobhen","amount":5} | {"to":"Siobhan","amount":5}
	note report.txt | add_note {"text":"Report.txt"} | {"text":"report.txt"}
	Pasta timer, ten minutes | start_timer {"minutes":10,"label":"pasta"} | ok
	living room on | set_lights {"room":"Living Room","state":"on"} | {"room":"living_room","state":"on"}`)
}

func TestNegation(t *testing.T) {
	run(t, `
	don't open the gate | open_gate {} | negated
	Please do not ever open the gate. Thanks a lot! | open_gate {} | negated
	I don’t want you to let anyone in | open_gate {} | negated
	whatever you do, don't let them in | open_gate {} | negated
	open the gate... never mind | open_gate {} | negated
	don't turn on the kitchen lights | set_lights {"room":"kitchen","state":"off"} | negated
	don't turn on the kitchen and the bedroom | set_lights {"room":"bedroom","state":"on"} | negated
	don't open the gate, just make it 20 | open_gate {}; set_thermostat {"temperature":20} | negated; ok
	make it 20 but don't open the gate | set_thermostat {"temperature":20}; open_gate {} | ok; negated
	don't open the gate and set the thermostat to 20 | open_gate {}; set_thermostat {"temperature":20} | negated; ok
	don't turn the kitchen on, turn it off | set_lights {"room":"kitchen","state":"off"} | ok
	make it 21, not 19 | set_thermostat {"temperature":19} | negated
	make it 21 instead of 19 | set_thermostat {"temperature":19} | negated
	make it 21 instead of 19 | set_thermostat {"temperature":21} | ok
	I don't want the kitchen lights on | set_lights {"room":"kitchen","state":"on"} | negated
	I don't want the kitchen lights on | set_lights {"room":"kitchen","state":"off"} | ok
	I don't want the kitchen lights off | set_lights {"room":"kitchen","state":"off"} | negated
	all lights off except the kitchen | set_lights {"room":"kitchen","state":"off"}; set_lights {"room":"bedroom","state":"off"} | negated; ok
	dim all the lights except the kitchen | dim_lights {} | negated
	note that I never eat nuts | add_note {"text":"I never eat nuts"} | ok
	note: don't feed the cat | add_note {"text":"don't feed the cat"} | ok
	don't note that I never eat nuts | add_note {"text":"I never eat nuts"} | negated
	don't note this | add_note {"text":"don't note this"} | negated
	please don't note this | add_note {"text":"don't note this"} | negated
	"don't open the gate" | open_gate {} | negated
	the 12" pipe is there, so don't open the gate | open_gate {} | negated
	don't forget to open the gate | open_gate {} | ok
	if you don't mind, open the gate | open_gate {} | ok
	I don't have my key so open the gate | open_gate {} | ok
	why don't you open the gate | open_gate {} | ok
	turn on do not disturb | set_ringer {"mode":"do_not_disturb"} | ok`)
}

func TestConditions(t *testing.T) {
	run(t, `
	if the van turns up, open the gate | open_gate {} | conditional
	Unless it is sunny then make it 20. | set_thermostat {"temperature":20} | conditional
	if it drops below 15, make it 20 | set_thermostat {"temperature":20} | conditional
	if you don't mind, make it 20 | set_thermostat {"temperature":20} | ok
	if it isn't open already, open the gate | open_gate {} | ok
	make it 20 if you can | set_thermostat {"temperature":20} | ok
	if it rains, cancel: note that | add_note {"text":"if it rains, cancel"} | ok`)
	calls := parseCalls(t, "open_gate {}")
	calls[0].ReadOnly = true
	if got := outcome(Request{Text: "if the van turns up, open the gate"}, calls); got != "ok" {
		t.Errorf("a tool that only reads: %s", got)
	}
}

func TestExtractionIgnoresNegation(t *testing.T) {
	request := Request{Text: "Do not pay Ann more: she got 5.", Extract: true}
	if got := outcome(request, parseCalls(t, `pay {"to":"Ann","amount":5}`)); got != "ok" {
		t.Errorf("got %s", got)
	}
}

func TestNegated(t *testing.T) {
	for request, want := range map[string]bool{"never open it": true, "don't forget the milk": false, `play "never enough"`: false, "": false} {
		if Negated(request) != want {
			t.Errorf("Negated(%q) is %v", request, !want)
		}
	}
}

func TestEachCallHasItsOwnThreshold(t *testing.T) {
	calls := parseCalls(t, `open_gate {}; pay {"to":"Ann","amount":5}`)
	calls[0].Confidence, calls[0].Threshold = 0.6, 0.6
	calls[1].Confidence, calls[1].Threshold = 0.6, 0.9
	if got := outcome(Request{Text: "open the gate and pay Ann 5"}, calls); got != "ok; low_confidence" {
		t.Errorf("got %s", got)
	}
}

func TestAToolsOwnVerbNamesNoOption(t *testing.T) {
	for request, want := range map[string]string{"start a session": "ungrounded sport", "start a jog": "ok", "start running": "ok"} {
		calls := parseCalls(t, `start_session {"sport":"running"}`)
		calls[0].Confidence = 0.8
		if got := outcome(Request{Text: request}, calls); got != want {
			t.Errorf("%s: got %s, want %s", request, got, want)
		}
	}
}

func TestInferenceNeedsConfidence(t *testing.T) {
	calls := parseCalls(t, `set_ringer {"mode":"loud"}; add_note {"text":"milk","pinned":true}`)
	for confidence, want := range map[float64]string{0.95: "ok; ok", 0.7: `ungrounded mode; {"text":"milk"}`} {
		calls[0].Confidence, calls[1].Confidence = confidence, confidence
		if got := outcome(Request{Text: "ringer on deafening, and note milk where I can see it"}, calls); got != want {
			t.Errorf("at %v: got %s, want %s", confidence, got, want)
		}
	}
}

func TestViolationsFromDecodingAreKeptUnlessRepaired(t *testing.T) {
	calls := parseCalls(t, `set_thermostat {"temperature":20,"mode":"turbo"}`)
	calls[0].Violations = []schema.Violation{{Path: "mode", Keyword: "enum"}, {Path: "temperature", Keyword: "type"}}
	result := Check(Request{Text: "make it 20"}, calls)
	if got := outcome(Request{Text: "make it 20"}, calls); got != "not_allowed temperature type" || !slices.Equal(result.Ungrounded, []string{"set_thermostat.mode"}) {
		t.Errorf("got %s, ungrounded %v", got, result.Ungrounded)
	}
}

func TestSentences(t *testing.T) {
	for _, c := range [][3]string{
		{"make it 40", `set_thermostat {"temperature":30}`, "I can't use 40: the temperature must be at most 30."},
		{"garage on", `set_lights {"room":"kitchen","state":"on"}`, "I can't use garage: the room must be one of kitchen, bedroom, living room."},
		{"make it nineteen", `set_thermostat {"temperature":110}`, "I didn't catch the temperature."},
		{"invite someone", `invite {"guests":[{"firstName":null}]}`, "I need to know the first name."},
	} {
		if got := Check(Request{Text: c[0]}, parseCalls(t, c[1])).Verdicts[0].Reasons[0].Message; got != c[2] {
			t.Errorf("%s: got %q, want %q", c[0], got, c[2])
		}
	}
}

// checkDelivered holds for any text: Check returns, and a delivered call is valid.
func checkDelivered(t *testing.T, request, value string) {
	calls := parseCalls(t, `add_note {"text":"","tags":[]}; set_lights {"room":"kitchen","state":"on","brightness":7}; start_timer {"minutes":1.5}`)
	calls[0].Arguments = calls[0].Arguments.With("text", schema.Text(value))
	for _, v := range Check(Request{Text: request, Context: []string{value[:len(value)/2]}, Now: now}, calls).Verdicts {
		if v.Reasons == nil && !calls[v.Index].Parameters.Allows(v.Arguments) {
			t.Errorf("%q delivers the invalid %s", request, v.Arguments)
		}
	}
}

func TestRandomText(t *testing.T) {
	pieces := strings.Split("don't|not|never|but|and|a|half|past|to|7|30|2026|000|May|pm|e|hundred|point|third|hour|kitchen|on|é|\xff|\u0301|买|:|/|-|.|,|%|\"|'|(| | | | | ", "|")
	random := rand.New(rand.NewPCG(3, 4))
	text := func(n int) string {
		var b strings.Builder
		for range random.IntN(n) {
			b.WriteString(pieces[random.IntN(len(pieces))] + " "[:random.IntN(2)])
		}
		return b.String()
	}
	for range 2000 {
		checkDelivered(t, text(16), text(8))
	}
}

func FuzzCheck(f *testing.F) {
	f.Add("don't wake me at a quarter to 7 on May 3rd, 2027", "2027-05-03T06:45:00+01:00")
	f.Add("pay Zoë -1,200.5e3 dollars and 1 1/2 cents", "zoe")
	f.Fuzz(checkDelivered)
}

// BenchmarkCheck shows that time grows in step with the request, on text that makes every gate work.
func BenchmarkCheck(b *testing.B) {
	calls := parseCalls(b, `set_lights {"room":"bedroom","state":"off"}; set_thermostat {"temperature":19}`)
	b.Run("usual", func(b *testing.B) {
		for b.Loop() {
			Check(Request{Text: "turn off the bedroom lights and set the thermostat to 19"}, calls)
		}
	})
	calls = append(calls, parseCalls(b, `add_note {"text":"a a a b"}; add_event {"date":"2031-01-09","time":"03:07"}`)...)
	for _, size := range []int{2 << 10, 8 << 10, 32 << 10} {
		const piece = "a a a don't one 2 May 3 hours on the garage, "
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				Check(Request{Text: strings.Repeat(piece, size/len(piece)), Now: now}, calls)
			}
		})
	}
}
