//go:build !noasm

package kernels

import "github.com/klauspost/cpuid/v2"

func simdTiers() []tier {
	if cpuid.CPU.Supports(cpuid.AVX2, cpuid.F16C) {
		return []tier{tierAVX2()}
	}
	return nil
}
