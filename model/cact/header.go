package cact

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
)

const (
	tagNeedle2 = 0x05E12A83
	tagNeedle3 = 0x05E12A84
	maxOrders  = 4
	recordSize = 44
	alignment  = 64
)

func maxSites(generation int) int {
	if generation == 2 {
		return 4
	}
	return 16
}

// header is a Config in the fixed-size form that starts a file.
type header struct {
	Config
	tensors, codebookSize, hadamardSize int
	globalLow, globalHigh               int
	orderCount, siteCount               int
	orders                              [maxOrders]int
	sites                               [16]int
}

// fields lists the 32-bit words between the tag and the RoPE base.
func (h *header) fields() []*int {
	e := &h.Engram
	fields := []*int{&h.tensors, &h.codebookSize, &h.KVWindow, &h.KVBits, &h.Vocab}
	if h.Generation == 2 {
		fields = append(fields, &h.Width, &h.Heads, &h.KVHeads, &h.Layers, &h.QKDim, &h.Context, &h.hadamardSize, &h.Lanes,
			&e.Slots, &e.SubDim, &e.Tables, &e.Taps, &e.Dilation)
	} else {
		fields = append(fields, &h.OutVocab, &h.Width, &h.Heads, &h.KVHeads, &h.Layers, &h.QKDim, &h.VDim, &h.Context,
			&h.hadamardSize, &h.Lanes, &h.SlidingWindow, &h.globalLow, &h.globalHigh, &h.QKVTaps,
			&e.Slots, &e.SubDim, &e.Tables, &e.Taps, &e.Dilation, &e.SeedHeads)
	}
	fields = append(fields, &h.orderCount)
	for i := range h.orders {
		fields = append(fields, &h.orders[i])
	}
	fields = append(fields, &h.siteCount)
	for i := range maxSites(h.Generation) {
		fields = append(fields, &h.sites[i])
	}
	return fields
}

// Generation returns 2 or 3 if data starts with the tag of that generation of .cact file, and otherwise 0.
func Generation(data []byte) int {
	if len(data) >= 4 {
		switch binary.LittleEndian.Uint32(data) {
		case tagNeedle2:
			return 2
		case tagNeedle3:
			return 3
		}
	}
	return 0
}

// parseHeader returns the header, not yet checked, and the bytes after it.
func parseHeader(data []byte) (*header, []byte, error) {
	h := &header{Config: Config{Generation: Generation(data)}}
	if h.Generation == 0 {
		if len(data) >= 4 && binary.LittleEndian.Uint32(data)>>8 == tagNeedle3>>8 {
			return nil, nil, fmt.Errorf("the .cact file has the tag %#08x, of neither Needle 2 nor Needle 3", binary.LittleEndian.Uint32(data))
		}
		return nil, nil, fmt.Errorf("not a .cact file: it starts with %q", data[:min(len(data), 16)])
	}
	fields := h.fields()
	if len(data) < 4*(len(fields)+2+len(h.Codebooks)) {
		return nil, nil, errors.New("the .cact file is cut short in its header")
	}
	next := func() uint32 {
		data = data[4:]
		return binary.LittleEndian.Uint32(data)
	}
	for _, field := range fields {
		*field = int(int32(next()))
	}
	h.RopeTheta = math.Float32frombits(next())
	for i := range h.Codebooks {
		h.Codebooks[i] = math.Float32frombits(next())
	}
	if h.codebookSize != len(h.Codebooks) || uint(h.orderCount) > maxOrders || uint(h.siteCount) > uint(maxSites(h.Generation)) {
		return nil, nil, errors.New("the .cact file's header is damaged: a list has an impossible length")
	}
	h.Engram.Orders, h.Engram.Layers = h.orders[:h.orderCount], h.sites[:h.siteCount]
	h.GlobalLayers = uint64(uint32(h.globalLow)) | uint64(uint32(h.globalHigh))<<32
	if h.OutVocab == 0 {
		h.OutVocab = h.Vocab
	}
	if h.Generation == 2 {
		h.VDim = h.QKDim
	}
	return h, data[4:], nil
}

func appendHeader(dst []byte, c Config, tensors int) []byte {
	h := &header{
		Config: c, tensors: tensors, codebookSize: len(c.Codebooks), hadamardSize: c.HadamardSize(),
		globalLow: int(int32(c.GlobalLayers)), globalHigh: int(int32(c.GlobalLayers >> 32)),
	}
	h.orderCount, h.siteCount = copy(h.orders[:], c.Engram.Orders), copy(h.sites[:], c.Engram.Layers)
	dst = binary.LittleEndian.AppendUint32(dst, uint32(tagNeedle2+c.Generation-2))
	for _, field := range h.fields() {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(*field))
	}
	return appendFloat32s(appendFloat32s(dst, []float32{c.RopeTheta}), c.Codebooks[:])
}

func appendFloat32s(dst []byte, values []float32) []byte {
	for _, value := range values {
		dst = binary.LittleEndian.AppendUint32(dst, math.Float32bits(value))
	}
	return dst
}

// record is a tensor's entry in the directory. It has no name: tensors come in the order of [Config.Layout].
type record struct {
	DType        DType
	Rank         uint8
	_            uint16
	Shape        [4]uint32
	Offset, Size uint64
	Group, Width uint32
}

func (r *record) shape() []int {
	shape := make([]int, min(int(r.Rank), len(r.Shape)))
	for i := range shape {
		shape[i] = int(min(r.Shape[i], math.MaxInt32))
	}
	return shape
}

// parseDirectory returns records whose contents lie within the file, in order and apart.
func parseDirectory(directory []byte, count int, fileSize int) ([]record, error) {
	if count < 1 || count > len(directory)/recordSize {
		return nil, fmt.Errorf("the .cact file is cut short or damaged: it has no room for a directory of %d tensors", count)
	}
	records := make([]record, count)
	size, err := binary.Decode(directory, binary.LittleEndian, records)
	if err != nil {
		return nil, err
	}
	end := uint64(fileSize - len(directory) + size)
	for i, r := range records {
		if r.Offset > uint64(fileSize) || r.Size > uint64(fileSize)-r.Offset {
			last := records[count-1]
			return nil, fmt.Errorf("the .cact file is cut short: it has %d of %d bytes", fileSize, max(last.Offset+last.Size, r.Offset+r.Size))
		}
		if r.Offset < end || int(r.Rank) > len(r.Shape) {
			return nil, fmt.Errorf("the .cact file is damaged: tensor %d overlaps another, or has too many axes", i)
		}
		end = r.Offset + r.Size
	}
	return records, nil
}
