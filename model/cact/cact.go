// Package cact reads and writes .cact files, which hold a Needle 2 or Needle 3 model.
//
// A file is a header with the geometry, a directory of nameless tensors in a fixed order, their contents, and a
// tokenizer. [Parse] checks all that an engine indexes by, and reads no matrix, so a mapped file stays on disk.
package cact

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/thimble/thimble/internal/pieces"
)

// maxStatePerByte bounds a full sequence's memory by the size of the file. The official models need about 2.
const maxStatePerByte = 64

// File is a checked model. It is read-only, and safe for concurrent use.
type File struct {
	Config    Config
	Tokenizer []byte // for tokenizer.LoadSentencePiece; it has at most Config.OutVocab pieces
	tensors   map[string]*Tensor
}

// Tensor returns the tensor of a slot in [Config.Layout], or nil. It has the slot's shape and type,
// except that older files keep the matrices of Needle 3's probe heads as FP16.
func (f *File) Tensor(name string) *Tensor { return f.tensors[name] }

// Parse checks data and returns the model in it, which aliases data.
// Windows that are longer than the context are shortened to it, which changes no result.
func Parse(data []byte) (*File, error) {
	h, directory, err := parseHeader(data)
	if err != nil {
		return nil, err
	}
	records, err := parseDirectory(directory, h.tensors, len(data))
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(records, func(r record) bool { return isAudioManifest(r, data) }) {
		return nil, errors.New("the .cact file holds a speech model (Whistle), and Thimble runs only the text models Needle 2 and Needle 3")
	}
	f, err := assemble(h, records, data)
	if err != nil {
		return nil, fmt.Errorf("the .cact file is damaged or unsupported: %w", err)
	}
	return f, nil
}

func (r *record) content(data []byte) []byte {
	return data[r.Offset : r.Offset+r.Size : r.Offset+r.Size]
}

func isAudioManifest(r record, data []byte) bool {
	const magic = 3246
	return r.DType == FP32 && r.Shape[0] == 13 && r.Size >= 4 &&
		math.Float32frombits(binary.LittleEndian.Uint32(r.content(data))) == magic
}

func assemble(h *header, records []record, data []byte) (*File, error) {
	last := records[len(records)-1]
	if last.DType != raw {
		return nil, errors.New("it has no tokenizer")
	}
	f := &File{Config: h.Config, Tokenizer: last.content(data), tensors: make(map[string]*Tensor, len(records))}
	c := &f.Config
	c.Group, records = int(min(records[0].Group, math.MaxInt32)), records[:len(records)-1]
	if err := c.Check(); err != nil {
		return nil, err
	}
	if h.hadamardSize != c.HadamardSize() {
		return nil, fmt.Errorf("the MLP's width is %d, not %d", h.hadamardSize, c.HadamardSize())
	}
	slots := c.Layout()
	if len(records) > len(slots) {
		if err := c.findProbeHeads(records[len(slots):], data); err != nil {
			return nil, err
		}
		slots = c.Layout()
	}
	if len(records) != len(slots) {
		return nil, fmt.Errorf("it has %d tensors where its geometry needs %d", len(records)+1, len(slots)+1)
	}
	for i, slot := range slots {
		tensor, err := c.readTensor(slot, records[i], data)
		if err != nil {
			return nil, err
		}
		f.tensors[slot.Name] = tensor
	}
	if c.sequenceState() > maxStatePerByte*int64(len(data)) {
		return nil, fmt.Errorf("a context of %d tokens needs more memory than a file of %d bytes justifies", c.Context, len(data))
	}
	c.KVWindow, c.SlidingWindow = min(c.KVWindow, c.Context), min(c.SlidingWindow, c.Context)
	return f, f.checkIndices()
}

// findProbeHeads takes the heads' sizes, which the header lacks, from the records after the final norm.
func (c *Config) findProbeHeads(records []record, data []byte) error {
	names := HeadNames(c.Generation)
	count := int(min(records[0].Shape[0], uint32(len(names))))
	manifest, err := c.readTensor(half(ManifestName, max(count, 1)), records[0], data)
	if err != nil {
		return err
	}
	records = records[1:]
	for _, code := range manifest.Floats() {
		if !(code >= 1 && code <= float32(len(names))) || code != float32(int(code)) {
			return fmt.Errorf("it has a probe head of the unknown kind %v", code)
		}
		head := ProbeHead{Name: names[int(code)-1]}
		size := len(c.headLayout(head))
		if len(records) < size {
			return fmt.Errorf("it lacks tensors of %s", head.Name)
		}
		dim := func(record, axis int) int { return int(min(records[record].Shape[axis], math.MaxInt32)) }
		if c.Generation == 2 {
			head.Probes, head.Outputs = dim(0, 0), dim(1, 0)
		} else {
			head.Probes, head.Queries, head.Outputs = dim(1, 1), dim(2, 0), dim(4, 0)
		}
		c.ProbeHeads, records = append(c.ProbeHeads, head), records[size:]
	}
	return c.Check()
}

func (c *Config) readTensor(slot Slot, r record, data []byte) (*Tensor, error) {
	shape := r.shape()
	if slot.DType == CQ && r.DType == FP16 && strings.Contains(slot.Name, "_head.") {
		slot.DType = FP16
		if len(shape) == 3 && shape[0] == c.Layers+1 && shape[1] <= maxProbes {
			shape = []int{shape[0] * shape[1], shape[2]}
		}
	}
	if r.DType != slot.DType || !slices.Equal(shape, slot.Shape) {
		return nil, fmt.Errorf("%s is %v %v, not %v %v", slot.Name, r.DType, shape, slot.DType, slot.Shape)
	}
	if r.DType == CQ && r.Group != uint32(c.Group) {
		return nil, fmt.Errorf("%s has groups of %d, and the embedding of %d", slot.Name, r.Group, c.Group)
	}
	t, size, err := c.newTensor(slot, Width(min(r.Width, math.MaxInt32)))
	if err != nil {
		return nil, err
	}
	if r.Size != uint64(size) {
		return nil, fmt.Errorf("%s has %d bytes, not %d", slot.Name, r.Size, size)
	}
	t.data = r.content(data)
	return t, nil
}

// checkIndices checks the contents that index something else: tokens and permutations.
func (f *File) checkIndices() error {
	count, err := pieces.Count(f.Tokenizer)
	if err != nil {
		return err
	}
	if count > f.Config.OutVocab {
		return fmt.Errorf("the tokenizer has %d pieces, but the model scores only %d", count, f.Config.OutVocab)
	}
	for _, name := range [...]string{"hada_p1", "hada_p2"} {
		if t := f.Tensor(name); t != nil {
			values := t.Floats()
			sort.Slice(values, func(i, j int) bool { return values[i] < values[j] })
			for i, value := range values {
				if value != float32(i) {
					return fmt.Errorf("%s is not a permutation", name)
				}
			}
		}
	}
	return nil
}
