//go:build noasm || !(amd64 || arm64)

package kernels

func simdTiers() []tier { return nil }
