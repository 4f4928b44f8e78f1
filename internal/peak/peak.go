// Package peak measures the memory of this process.
package peak

// MB returns the most memory that the process has had resident, in MiB, or 0 where that is unknown.
func MB() float64 { return float64(resident()) / (1 << 20) }
