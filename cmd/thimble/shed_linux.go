package main

import (
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// shedStartupPages unmaps the pages of the program and its libraries that are resident so far. Starting up,
// and then opening a model, touch most of the binary, of which a request needs little. A page that is
// needed again comes back from the page cache.
func shedStartupPages() {
	smaps, _ := os.ReadFile("/proc/self/smaps")
	var span string // of the mapping being described, if it is a file's and read-only
	for line := range strings.Lines(string(smaps)) {
		key, rest, _ := strings.Cut(line, " ")
		if !strings.HasSuffix(key, ":") {
			if span = ""; strings.HasPrefix(rest, "r-") && strings.Contains(rest, " /") {
				span = key
			}
		}
		// Pages that were written, by relocation or by a debugger, are anonymous or in swap, and must stay.
		if (key == "Anonymous:" || key == "Swap:") && strings.TrimSpace(rest) != "0 kB" {
			span = ""
		}
		if from, to, ok := strings.Cut(span, "-"); ok && key == "VmFlags:" {
			start, _ := strconv.ParseUint(from, 16, 64)
			end, _ := strconv.ParseUint(to, 16, 64)
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, uintptr(start), uintptr(end-start), unix.MADV_DONTNEED)
		}
	}
}
