package tools_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"math/big"
	"net/netip"
	"reflect"
	"strings"
	"testing"

	"github.com/thimble/thimble/tools"
)

func declare[T any](options ...tools.Option) (*tools.Tool, error) {
	return tools.Declare[T]("t", "", options...)
}

func wantSchema[T any](t *testing.T, want string, options ...tools.Option) *tools.Tool {
	t.Helper()
	tool, err := declare[T](options...)
	if err != nil {
		t.Fatal(err)
	}
	if got := string(tool.Parameters()); got != strings.Join(strings.Fields(want), "") {
		t.Errorf("got %s", got)
	}
	return tool
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want an error with %q", err, part)
		}
	}
}

type (
	base struct {
		ID     int `json:"id"`
		Hidden bool
	}
	Extra struct{ Note string }
	node  struct {
		Name     string `json:"name"`
		Children []node `json:"children,omitempty"`
	}
	shade  uint8
	points []int
)

func (*shade) EnumValues() []shade { return []shade{1, 2} }

func (points) JSONSchema() json.RawMessage {
	return json.RawMessage(`{"type":"array","items":{"$ref":"#/$defs/n"},"$defs":{"n":{"maximum":9}}}`)
}

func TestFieldsFollowEncodingJSON(t *testing.T) {
	type input struct {
		First string `json:"first,omitzero" xml:"x" validate:"minimum:3" db:"default:1"`
		base
		*Extra
		Hidden  string
		Skipped func()          `json:"-"`
		Count   int64           `json:"count,string"`
		Bytes   []byte          `json:"bytes,omitempty"`
		Pair    *[2]int8        `json:"pair"`
		Scores  map[int]float64 `json:"scores,omitempty" maximum:"1"`
		Address *netip.Addr     `json:"address" format:"ipv4"`
		Level   slog.Level      `json:"level" enum:"INFO, WARN" default:"WARN"`
		Huge    *big.Int        `json:"huge"`
		Any     any             `json:"any,omitempty"`
	}
	tool := wantSchema[*input](t, `{"type":"object","properties":{"first":{"type":"string"},"id":{"type":"integer"},"Note":{"type":"string"},
		"Hidden":{"type":"string"},"count":{"type":"string","pattern":"^-?(0|[1-9]\\d*)$"},"bytes":{"type":"string","contentEncoding":"base64"},
		"pair":{"type":"array","items":{"type":"integer","minimum":-128,"maximum":127},"minItems":2,"maxItems":2},
		"scores":{"type":"object","additionalProperties":{"type":"number","maximum":1},"propertyNames":{"type":"string","pattern":"^-?(0|[1-9]\\d*)$"}},
		"address":{"type":"string","format":"ipv4"},"level":{"type":"string","enum":["INFO","WARN"],"default":"WARN"},"huge":{"type":"integer"},"any":{}},
		"required":["id","Hidden","count"]}`)
	arguments, err := tool.Prepare([]byte(`{"id":2.0,"Note":"n","Hidden":"h","count":"-7","bytes":"AQI=","pair":[1,-2],"scores":{"3":0.5},
		"address":"10.0.0.1","huge":1e20,"any":[{"k":true}]}`))
	if err != nil {
		t.Fatal(err)
	}
	address := netip.MustParseAddr("10.0.0.1")
	huge, _ := new(big.Int).SetString("100000000000000000000", 10)
	var got input
	want := input{
		base: base{ID: 2}, Extra: &Extra{"n"}, Hidden: "h", Count: -7, Bytes: []byte{1, 2}, Pair: &[2]int8{1, -2},
		Scores: map[int]float64{3: 0.5}, Address: &address, Level: slog.LevelWarn, Huge: huge, Any: []any{map[string]any{"k": true}},
	}
	if err := json.Unmarshal(arguments, &got); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestTagValues(t *testing.T) {
	wantSchema[struct {
		A string   `enum:"[\"a,b\",\"\"]" default:""`
		B []string `enum:"x,y" default:"x,y"`
		C uint8    `minimum:"-5" maximum:"100" const:"7"`
		D string   `const:"12"`
	}](t, `{"type":"object","properties":{"A":{"type":"string","enum":["a,b",""],"default":""},
		"B":{"type":"array","items":{"type":"string","enum":["x","y"]},"default":["x","y"]},
		"C":{"type":"integer","minimum":0,"maximum":100,"const":7},"D":{"type":"string","const":"12"}},"required":["C","D"]}`)
}

func TestNamedAndRecursiveTypes(t *testing.T) {
	wantSchema[node](t, `{"type":"object","properties":{"name":{"type":"string"},"children":{"type":"array","items":{"$ref":"#"}}},"required":["name"]}`)
	tool := wantSchema[struct {
		Tree   *node `doc:"Root"`
		Shade  *shade
		Points *points
	}](t, `{"type":"object","properties":{"Tree":{"$ref":"#/$defs/node","description":"Root"},
		"Shade":{"type":"integer","minimum":0,"maximum":255,"enum":[1,2]},"Points":{"$ref":"#/$defs/points"}},"$defs":{
		"node":{"type":"object","properties":{"name":{"type":"string"},"children":{"type":"array","items":{"$ref":"#/$defs/node"}}},"required":["name"]},
		"points":{"type":"array","items":{"$ref":"#/$defs/points/$defs/n"},"$defs":{"n":{"maximum":9}}}}}`)
	_, err := tool.Prepare([]byte(`{"Tree":{"name":"a","children":[{}]},"Points":[10]}`))
	wantError(t, err, "Tree.children[0].name is required", "Points[0] must be at most 9")
}

func failure[T any](options ...tools.Option) error {
	_, err := declare[T](options...)
	return err
}

func TestContradictionsNameToolAndField(t *testing.T) {
	type room struct {
		F string `default:"hall"`
	}
	type twin struct{ F int }
	for want, err := range map[string]error{
		"minimum 5 and maximum 1": failure[struct {
			F int `minimum:"5" maximum:"1"`
		}](),
		"minimum 300 and maximum 255": failure[struct {
			F uint8 `minimum:"300"`
		}](),
		`default "c" is not valid`: failure[struct {
			F string `enum:"a,b" default:"c"`
		}](),
		"enum 50 is not valid": failure[struct {
			F int `enum:"1,50" maximum:"9"`
		}](),
		"enum has no values": failure[struct {
			F string `enum:""`
		}](),
		"missing closing ]": failure[struct {
			F string `pattern:"[a"`
		}](),
		"minimum does not suit a value of type string": failure[struct {
			F []string `minimum:"1"`
		}](),
		`maximum cannot be "ten"`: failure[struct {
			F int `maximum:"ten"`
		}](),
		`"x", which is not of type integer`: failure[struct {
			F int `enum:"1,x"`
		}](),
		"chan int cannot be read":     failure[struct{ F chan int }](),
		"io.Reader cannot be read":    failure[struct{ F io.Reader }](),
		"bool cannot be a key":        failure[struct{ F map[bool]int }](),
		`default "hall" is not valid`: failure[room](tools.WithEnum("F", "attic")),
		"enum 1 is not valid":         failure[room](tools.WithEnum[any]("F", "hall", 1)),
		"no values":                   failure[room](tools.WithEnum[string]("F")),
		"no such field":               failure[base](tools.WithEnum("F", 1)),
		"duplicate name": failure[struct {
			room
			twin
		}](),
	} {
		wantError(t, err, `tool "t"`, `"F"`, want)
	}
	wantError(t, failure[int](), "must be a struct")
	wantError(t, failure[room](tools.WithThreshold(50)), "between 0 and 1")
	for _, name := range []string{"", "a\nb", `a"`, strings.Repeat("a", 129)} {
		_, err := tools.Declare[room](name, "")
		wantError(t, err, "name")
	}
}

func TestArgumentsCannotBypassTheSchema(t *testing.T) {
	type limits struct {
		Speed int `json:"speed,omitempty" maximum:"10"`
	}
	tool := tools.Must(declare[struct {
		Legs []limits `json:"legs,omitempty"`
		N    int64    `json:"n,omitempty"`
	}]())
	for arguments, want := range map[string]tools.Violation{
		`{"legs":[{"SPEED":99}]}`:   {Path: "legs[0].SPEED", Keyword: "additionalProperties"},
		`{"n":9223372036854775808}`: {Path: "n", Keyword: "type"},
		`{"n":1,"n":2}`:             {Keyword: "type"},
		`[]`:                        {Keyword: "type"},
	} {
		_, err := tool.Prepare([]byte(arguments))
		var refused *tools.ArgumentError
		if !errors.As(err, &refused) || refused.Violations[0].Path != want.Path || refused.Violations[0].Keyword != want.Keyword {
			t.Errorf("%s: got %v", arguments, err)
		}
	}
}

type fuse struct{ calls int }

func (f *fuse) blow(_ context.Context, in struct{ Panic bool }) (int, error) {
	if f.calls++; in.Panic {
		panic("bang")
	}
	return 0, io.ErrClosedPipe
}

func TestCallReportsFailures(t *testing.T) {
	var f fuse
	tool := tools.Must(tools.New("t", "", f.blow))
	if result, err := tool.Call(t.Context(), []byte(`{"Panic":false}`)); result != nil || !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v, %v", result, err)
	}
	_, err := tool.Call(t.Context(), []byte(`{"Panic":true}`))
	wantError(t, err, `tool "t" panicked: bang`)
	_, err = tool.Call(t.Context(), nil)
	wantError(t, err, "Panic is required")
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := tool.Call(cancelled, []byte(`{"Panic":false}`)); !errors.Is(err, context.Canceled) || f.calls != 2 {
		t.Errorf("got %v after %d calls", err, f.calls)
	}
	if _, err := tools.Must(declare[struct{}]()).Call(t.Context(), nil); !errors.Is(err, tools.ErrNoHandler) {
		t.Errorf("got %v", err)
	}
}

func TestToolsCannotBeChanged(t *testing.T) {
	type input struct {
		Lamps []struct {
			Rooms []string `json:"rooms" enum:"a"`
		} `json:"lamps"`
	}
	tool := tools.Must(declare[input]())
	before := string(tool.Parameters())
	clear(tool.Parameters())
	changed := tools.Must(tool.With(tools.WithEnum("lamps.rooms", "b"), tools.ReadOnly()))
	if string(tool.Parameters()) != before || tool.IsReadOnly() || string(changed.Parameters()) != strings.Replace(before, `["a"]`, `["b"]`, 1) {
		t.Errorf("got %s and %s", tool.Parameters(), changed.Parameters())
	}
	wantError(t, tools.CheckSet([]*tools.Tool{tool, changed}), `tool "t": duplicate name`)
	wantError(t, tools.CheckSet([]*tools.Tool{tool, nil}), "tool 2 of 2 is nil")
}

func BenchmarkCompileGo(b *testing.B) {
	type event struct {
		Title    string   `json:"title" doc:"What it is called" maxLength:"80"`
		Date     string   `json:"date" format:"date"`
		Host     string   `json:"host" pattern:"^@\\w{1,15}$"`
		Minutes  int      `json:"minutes" minimum:"5" maximum:"480" default:"30"`
		Priority Priority `json:"priority" default:"normal"`
		Tags     []string `json:"tags,omitempty" uniqueItems:"true"`
	}
	b.ReportAllocs()
	for b.Loop() {
		tools.Must(declare[event]())
	}
}
