//go:build !linux && !darwin

package peak

func resident() int64 { return 0 }
