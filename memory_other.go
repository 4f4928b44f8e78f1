//go:build !unix

package thimble

// peakMemory returns 0, which means unknown.
func peakMemory() int64 { return 0 }
