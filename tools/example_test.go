package tools_test

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/thimble/thimble/tools"
)

// show prints a tool's schema, and then the result of calling it with each set of arguments, as an agent would.
func show(tool *tools.Tool, calls ...string) {
	fmt.Printf("%s\n", tool.Parameters())
	for _, arguments := range calls {
		if result, err := tool.Call(context.Background(), json.RawMessage(arguments)); err != nil {
			fmt.Println(err)
		} else {
			fmt.Println(result)
		}
	}
}

func Example_thermostat() {
	type Thermostat struct {
		Temperature int    `json:"temperature" doc:"Target in °C" minimum:"10" maximum:"30"`
		Mode        string `json:"mode" enum:"heat,cool,auto" default:"auto"`
	}
	tool := tools.Must(tools.New("set_thermostat", "Set the thermostat.",
		func(_ context.Context, in Thermostat) (string, error) {
			return fmt.Sprintf("%d °C, %s", in.Temperature, in.Mode), nil
		}))
	show(tool, `{"temperature":21}`, `{"temperature":40}`)
	// Output:
	// {"type":"object","properties":{"temperature":{"type":"integer","description":"Target in °C","minimum":10,"maximum":30},"mode":{"type":"string","enum":["heat","cool","auto"],"default":"auto"}},"required":["temperature"]}
	// 21 °C, auto
	// tool "set_thermostat": temperature must be at most 30
}

func Example_payment() {
	type Payment struct {
		Amount json.Number `json:"amount" exclusiveMinimum:"0" multipleOf:"0.01"`
		To     string      `json:"to" pattern:"^@\\w+$"`
		Memo   string      `json:"memo,omitempty" maxLength:"80"`
	}
	tool := tools.Must(tools.New("send_money", "Send money to a handle.",
		func(_ context.Context, in Payment) (string, error) {
			return fmt.Sprintf("sent %s to %s", in.Amount, in.To), nil
		}, tools.WithThreshold(0.9)))
	show(tool, `{"amount":19.99,"to":"@bakery"}`, `{"amount":0,"to":"bakery"}`)
	// Output:
	// {"type":"object","properties":{"amount":{"type":"number","exclusiveMinimum":0,"multipleOf":0.01},"to":{"type":"string","pattern":"^@\\w+$"},"memo":{"type":"string","maxLength":80}},"required":["amount","to"]}
	// sent 19.99 to @bakery
	// tool "send_money": amount must be above 0; to must match the pattern ^@\w+$
}

func Example_reminder() {
	type Reminder struct {
		Text string     `json:"text" minLength:"1"`
		At   *time.Time `json:"at" doc:"When to ring"`
	}
	tool := tools.Must(tools.New("remind", "Set a reminder.",
		func(_ context.Context, in Reminder) (string, error) {
			if in.At == nil {
				return in.Text + ", some day", nil
			}
			return in.Text + ", on " + in.At.Weekday().String(), nil
		}))
	show(tool, `{"text":"buy milk"}`, `{"text":"buy milk","at":"2027-03-05T09:00:00+01:00"}`, `{"text":"buy milk","at":"Friday"}`)
	// Output:
	// {"type":"object","properties":{"text":{"type":"string","minLength":1},"at":{"type":"string","format":"date-time","description":"When to ring"}},"required":["text"]}
	// buy milk, some day
	// buy milk, on Friday
	// tool "remind": at must be a valid date-time
}

func Example_waterLog() {
	type Drink struct {
		Millilitres uint16 `json:"ml" default:"250"`
	}
	total := 0
	tool := tools.Must(tools.New("log_water", "Log a drink of water.",
		func(_ context.Context, in Drink) (int, error) {
			total += int(in.Millilitres)
			return total, nil
		}))
	show(tool, `{}`, `{"ml":0}`, `{"ml":500}`, `{"ml":-1}`)
	// Output:
	// {"type":"object","properties":{"ml":{"type":"integer","minimum":0,"maximum":65535,"default":250}}}
	// 250
	// 250
	// 750
	// tool "log_water": ml must be at least 0
}

func Example_registration() {
	type Contact struct {
		Email string `json:"email" format:"email"`
		Phone string `json:"phone,omitempty" pattern:"^\\+?\\d{7,15}$"`
	}
	type Registration struct {
		Name string `json:"name"`
		Contact
	}
	tool := tools.Must(tools.New("register", "Register a member.",
		func(_ context.Context, in Registration) (Registration, error) { return in, nil }))
	show(tool, `{"name":"Front desk","email":"desk@example.com","phone":"+15555550100"}`, `{"email":"desk at example"}`)
	// Output:
	// {"type":"object","properties":{"name":{"type":"string"},"email":{"type":"string","format":"email"},"phone":{"type":"string","pattern":"^\\+?\\d{7,15}$"}},"required":["name","email"]}
	// {Front desk {desk@example.com +15555550100}}
	// tool "register": name is required; email must be a valid email
}

func Example_fileRename() {
	type Rename struct {
		From      string `json:"from" pattern:"^\\w[\\w .-]*$"`
		To        string `json:"to" pattern:"^\\w[\\w .-]*$" maxLength:"255"`
		Overwrite bool   `json:"overwrite" default:"false"`
	}
	tool := tools.Must(tools.New("rename_file", "Rename a file in the open folder.",
		func(_ context.Context, in Rename) (Rename, error) { return in, nil }))
	show(tool, `{"from":"draft.txt","to":"final.txt"}`, `{"from":"draft.txt","to":"../final.txt"}`)
	// Output:
	// {"type":"object","properties":{"from":{"type":"string","pattern":"^\\w[\\w .-]*$"},"to":{"type":"string","maxLength":255,"pattern":"^\\w[\\w .-]*$"},"overwrite":{"type":"boolean","default":false}},"required":["from","to"]}
	// {draft.txt final.txt false}
	// tool "rename_file": to must match the pattern ^\w[\w .-]*$
}

func Example_batchOfIDs() {
	type Batch struct {
		IDs []int64 `json:"ids" minimum:"1" minItems:"1" maxItems:"10" uniqueItems:"true"`
	}
	tool := tools.Must(tools.New("archive", "Archive records.",
		func(_ context.Context, in Batch) ([]int64, error) { return in.IDs, nil }))
	show(tool, `{"ids":[7,9007199254740993]}`, `{"ids":[7,0,7]}`)
	// Output:
	// {"type":"object","properties":{"ids":{"type":"array","items":{"type":"integer","minimum":1},"minItems":1,"maxItems":10,"uniqueItems":true}},"required":["ids"]}
	// [7 9007199254740993]
	// tool "archive": ids[1] must be at least 1; ids must not have 7 twice
}

type Priority string

func (Priority) EnumValues() []Priority { return []Priority{"low", "normal", "high"} }

func Example_event() {
	type Event struct {
		Title    string   `json:"title"`
		Date     string   `json:"date" format:"date"`
		Priority Priority `json:"priority" default:"normal"`
		Tags     []string `json:"tags,omitempty" maxItems:"5"`
	}
	tool := tools.Must(tools.New("add_event", "Add an event to the calendar.",
		func(_ context.Context, in Event) (Event, error) { return in, nil }))
	show(tool, `{"title":"Audit","date":"2028-02-29","tags":["work"]}`, `{"title":"Audit","date":"2027-02-29","priority":"urgent"}`)
	// Output:
	// {"type":"object","properties":{"title":{"type":"string"},"date":{"type":"string","format":"date"},"priority":{"type":"string","enum":["low","normal","high"],"default":"normal"},"tags":{"type":"array","items":{"type":"string"},"maxItems":5}},"required":["title","date"]}
	// {Audit 2028-02-29 normal [work]}
	// tool "add_event": date must be a valid date; priority must be one of "low", "normal", "high"
}

func Example_logLevel() {
	type Logging struct {
		Level int `json:"level" doc:"-4 debug, 0 info, 4 warn, 8 error" enum:"-4,0,4,8"`
	}
	tool := tools.Must(tools.New("set_log_level", "Set the log level.",
		func(_ context.Context, in Logging) (int, error) { return in.Level, nil }))
	show(tool, `{"level":-4}`, `{"level":3}`)
	// Output:
	// {"type":"object","properties":{"level":{"type":"integer","description":"-4 debug, 0 info, 4 warn, 8 error","enum":[-4,0,4,8]}},"required":["level"]}
	// -4
	// tool "set_log_level": level must be one of -4, 0, 4, 8
}

func ExampleNoInput() {
	battery := func(context.Context) (int, error) { return 80, nil }
	tool := tools.Must(tools.New("battery", "Read the battery level.", tools.NoInput(battery), tools.ReadOnly()))
	text, _ := json.Marshal(tool)
	fmt.Printf("%s\n", text)
	// Output:
	// {"type":"function","function":{"name":"battery","description":"Read the battery level.","parameters":{"type":"object","properties":{}}}}
}

func ExampleWithEnum() {
	type Lights struct {
		Room string `json:"room"`
	}
	rooms := []string{"kitchen", "attic"} // from this house's settings
	tool := tools.Must(tools.New("lights_off", "Turn off the lights.",
		func(_ context.Context, in Lights) (string, error) { return in.Room + " is dark", nil },
		tools.WithEnum("room", rooms...)))
	show(tool, `{"room":"attic"}`, `{"room":"garage"}`)
	// Output:
	// {"type":"object","properties":{"room":{"type":"string","enum":["kitchen","attic"]}},"required":["room"]}
	// attic is dark
	// tool "lights_off": room must be one of "kitchen", "attic"
}

func ExampleParseList() {
	set, err := tools.ParseList([]byte(`[{"name": "wait", "parameters": {"properties": {"seconds": {"type": "int", "default": 5}}}}]`))
	if err != nil {
		panic(err)
	}
	echo := func(_ context.Context, arguments json.RawMessage) (any, error) { return string(arguments), nil }
	show(tools.Must(set[0].With(tools.WithHandler(echo))), `{}`)
	// Output:
	// {"properties":{"seconds":{"type":"integer","default":5}}}
	// {"seconds":5}
}
