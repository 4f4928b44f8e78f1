package main

import (
	"strings"
	"testing"

	"github.com/thimble/thimble/internal/testenv"
)

func TestWithTheRealModel(t *testing.T) {
	testenv.Smol(t)
	const both = `ran switch_lights {"room":"bedroom","state":"off"}
    "The bedroom lights are off."
ran set_thermostat {"temperature":19}
    "The thermostat is set to 19 °C."
`
	for request, want := range map[string]string{
		"turn off the bedroom lights and set the thermostat to 19": both,
		"Switch the bedroom lights off, then make it 19 degrees.":  both,
		"turn off the bedroom lights and set the thermostat to 40": "Nothing was run. I can't use 40: the temperature must be at most 30.",
		"turn on the garage lights":                                "Nothing was run.",
		"don't turn off the bedroom lights":                        "Nothing was run.",
	} {
		var out strings.Builder
		if err := run(t.Context(), &out, request); err != nil {
			t.Fatal(err)
		}
		if got := out.String(); !strings.Contains(got, want) || want != both && strings.HasPrefix(got, "ran ") {
			t.Errorf("%s\ngot:\n%swant:\n%s", request, got, want)
		}
	}
}
