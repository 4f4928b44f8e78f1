package cases

import (
	"bytes"
	"encoding/json"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"

	textcases "golang.org/x/text/cases"
)

// Right reports whether got is exactly the wanted calls, in any order, ignoring letter case.
// Where accept has an entry for a wanted call, it lists the allowed values of each argument
// in place of the call's own; "" among them allows leaving the argument out.
func Right(got, want []Call, accept []map[string][]any) bool {
	if len(got) != len(want) {
		return false
	}
	fits := make([][]bool, len(want))
	for w := range want {
		var allowed map[string][]any
		if w < len(accept) {
			allowed = accept[w]
		}
		if len(allowed) == 0 {
			allowed = map[string][]any{}
			for name, value := range arguments(want[w]) {
				allowed[name] = []any{value}
			}
		}
		for _, call := range got {
			fits[w] = append(fits[w], call.Name == want[w].Name && allows(allowed, arguments(call)))
		}
	}
	return pairsUp(fits)
}

func allows(allowed map[string][]any, given map[string]any) bool {
	for name := range given {
		if _, known := allowed[name]; !known {
			return false
		}
	}
	for name, values := range allowed {
		value, present := given[name]
		if !present {
			value = ""
		}
		value = fold(value)
		if !slices.ContainsFunc(values, func(v any) bool { return reflect.DeepEqual(fold(v), value) }) {
			return false
		}
	}
	return true
}

// pairsUp reports whether every row can have a column of its own, by augmenting paths.
func pairsUp(fits [][]bool) bool {
	rowOf := map[int]int{}
	var place func(row int, tried []bool) bool
	place = func(row int, tried []bool) bool {
		for column, fit := range fits[row] {
			if !fit || tried[column] {
				continue
			}
			tried[column] = true
			if other, taken := rowOf[column]; !taken || place(other, tried) {
				rowOf[column] = row
				return true
			}
		}
		return false
	}
	for row := range fits {
		if !place(row, make([]bool, len(fits))) {
			return false
		}
	}
	return true
}

func arguments(call Call) (values map[string]any) {
	decoder := json.NewDecoder(bytes.NewReader(call.Arguments))
	decoder.UseNumber()
	_ = decoder.Decode(&values) // absent arguments are none; Parse refuses other shapes
	return values
}

// fold gives equal values one spelling: text without case, and 2.0 as 2.
func fold(value any) any {
	switch v := value.(type) {
	case string:
		return textcases.Fold().String(v)
	case json.Number:
		if !strings.ContainsAny(v.String(), ".eE") && v != "-0" {
			return v
		}
		f, _ := v.Float64()
		return fold(f)
	case float64:
		if v == math.Trunc(v) && !math.IsInf(v, 0) {
			whole, _ := big.NewFloat(v).Int(nil)
			return json.Number(whole.String())
		}
		return json.Number(strconv.FormatFloat(v, 'g', -1, 64))
	case []any:
		folded := make([]any, len(v))
		for i, item := range v {
			folded[i] = fold(item)
		}
		return folded
	case map[string]any:
		folded := make(map[string]any, len(v))
		for key, item := range v {
			folded[key] = fold(item)
		}
		return folded
	}
	return value
}
