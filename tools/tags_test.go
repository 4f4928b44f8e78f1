package tools

import (
	"reflect"
	"testing"
)

// go vet would refuse these tags in a struct, but not everyone runs it.
func TestMalformedTagsAreNotLost(t *testing.T) {
	for tag, refused := range map[reflect.StructTag]bool{
		`pattern:"^\d+$"`:                true,
		`json:"a",maxLength:"3"`:         true,
		`json:"a" maxLength:3`:           true,
		`doc: "a" maxLength:"3"`:         true,
		`pattern:"^\\d+$"`:               false,
		`doc:"say \" maxLength:3 \\"`:    false,
		`gorm:"default:1" xpattern:"\d"`: false,
	} {
		if _, err := applyTags(typed("string"), tag); (err != nil) != refused {
			t.Errorf("%s: got %v", tag, err)
		}
	}
}
