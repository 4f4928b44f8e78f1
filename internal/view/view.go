// Package view reads stored little-endian floats in place.
package view

import (
	"encoding/binary"
	"errors"
	"unsafe"
)

// Check fails on a CPU where stored floats cannot be used in place.
func Check() error {
	if binary.NativeEndian.Uint16([]byte{1, 0}) != 1 {
		return errors.New("big-endian CPUs are not supported")
	}
	return nil
}

// Aligned returns data, or a copy if it does not start at a multiple of four.
func Aligned(data []byte) []byte {
	if uintptr(unsafe.Pointer(unsafe.SliceData(data)))%4 == 0 {
		return data
	}
	return append(Bytes(make([]float32, len(data)/4+1))[:0], data...)
}

// Floats returns the floats that data holds.
func Floats(data []byte) []float32 {
	if len(data) < 4 {
		return nil
	}
	return unsafe.Slice((*float32)(unsafe.Pointer(&Aligned(data)[0])), len(data)/4)
}

// Bytes returns the memory of x.
func Bytes(x []float32) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(x))), 4*len(x))
}
