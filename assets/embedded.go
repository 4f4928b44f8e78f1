package assets

import _ "embed"

var (
	//go:embed adapter.safetensors
	adapter []byte
	//go:embed calibration.safetensors
	calibration []byte
)

// Adapter returns the tool adapter of smol, as safetensors. The caller must not change it.
func Adapter() []byte { return adapter }

// Calibration returns the statistics that packing smol uses, as safetensors. The caller must not change them.
func Calibration() []byte { return calibration }
