package main

import (
	"os"
	"runtime"
	"runtime/debug"
)

// tuneCollector keeps resident memory low, unless GOGC is set. A small model's whole heap fits before the first
// collection, which would page in megabytes of the binary's tables. After it, the heap may grow by a quarter
// instead of doubling: it is mostly keys and values, which cost nothing to scan.
func tuneCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(300)
	runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, 25)
}
