//go:build !noasm

package kernels

import "github.com/klauspost/cpuid/v2"

// NEON is part of ARMv8, which Go requires.
func simdTiers() []tier {
	if cpuid.CPU.Supports(cpuid.ASIMDDP) {
		return []tier{tierDotProd(), tierNEON()}
	}
	return []tier{tierNEON()}
}
