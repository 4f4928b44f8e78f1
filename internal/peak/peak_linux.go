package peak

import (
	"os"
	"strconv"
	"strings"
)

// resident reads VmHWM, since getrusage counts the parent's peak too.
func resident() int64 {
	status, _ := os.ReadFile("/proc/self/status")
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	number, _, _ := strings.Cut(line, "kB")
	kilobytes, _ := strconv.ParseInt(strings.TrimSpace(number), 10, 64)
	return kilobytes << 10
}
