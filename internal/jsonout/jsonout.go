// Package jsonout holds what the JSON of the SDK, the command and the server has in common.
package jsonout

import (
	"encoding/json"
	"io"
	"math"
)

// Write writes a value without HTML escapes, and a newline.
func Write(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// Round shortens a figure to a number of decimals.
func Round(x float64, decimals int) float64 {
	scale := math.Pow10(decimals)
	return math.Round(x*scale) / scale
}
