package safetensors

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func encode(header string, content []byte) []byte {
	return slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), []byte(header), content)
}

func open(data []byte) (*File, error) { return Open(bytes.NewReader(data), int64(len(data))) }

func tensorOf(t *testing.T, data []byte, name string) *Tensor {
	t.Helper()
	file, err := open(data)
	if err != nil {
		t.Fatal(err)
	}
	tensor, err := file.Tensor(name)
	if err != nil {
		t.Fatal(err)
	}
	return tensor
}

// sample holds 1 and -2 in each type.
func sample() []byte {
	return encode(`{"__metadata__":{"rank":"16"},
		"half":{"dtype":"F16","shape":[2],"data_offsets":[0,4]},
		"brain":{"dtype":"BF16","shape":[1,2],"data_offsets":[4,8]},
		"single":{"dtype":"F32","shape":[2],"data_offsets":[8,16]},
		"int":{"dtype":"I32","shape":[2],"data_offsets":[16,24]},
		"byte":{"dtype":"I8","shape":[2],"data_offsets":[24,26]}}`,
		[]byte("\x00\x3c\x00\xc0"+"\x80\x3f\x00\xc0"+"\x00\x00\x80\x3f\x00\x00\x00\xc0"+"\x01\x00\x00\x00\xfe\xff\xff\xff"+"\x01\xfe"))
}

func TestTypes(t *testing.T) {
	file, err := open(sample())
	if err != nil || file.Metadata["rank"] != "16" || !slices.Equal(file.Names(), []string{"brain", "byte", "half", "int", "single"}) {
		t.Fatalf("%+v, %v", file, err)
	}
	for _, name := range []string{"half", "brain", "single"} {
		if got, err := tensorOf(t, sample(), name).Floats(); err != nil || !slices.Equal(got, []float32{1, -2}) {
			t.Errorf("%s: %v, %v", name, got, err)
		}
	}
	if got, err := tensorOf(t, sample(), "int").Ints(); err != nil || !slices.Equal(got, []int32{1, -2}) {
		t.Errorf("int: %v, %v", got, err)
	}
	_, absent := file.Tensor("absent")
	_, intAsFloat := tensorOf(t, sample(), "int").Floats()
	_, byteAsFloat := tensorOf(t, sample(), "byte").Floats()
	_, floatAsInt := tensorOf(t, sample(), "single").Ints()
	if slices.Contains([]error{absent, intAsFloat, byteAsFloat, floatAsInt}, nil) {
		t.Error("want four errors:", absent, intAsFloat, byteAsFloat, floatAsInt)
	}
}

func TestReadAcrossChunks(t *testing.T) {
	values := make([]float32, 30_000)
	for i := range values {
		values[i] = float32(i)
	}
	content, _ := binary.Append(nil, binary.LittleEndian, values)
	tensor := tensorOf(t, encode(fmt.Sprintf(`{"a":{"dtype":"F32","shape":[%d],"data_offsets":[0,%d]}}`, len(values), len(content)), content), "a")
	got := make([]float32, 20_000)
	if err := tensor.ReadFloats(got, 10_000); err != nil || !slices.Equal(got, values[10_000:]) {
		t.Errorf("read %v to %v, %v", got[0], got[len(got)-1], err)
	}
	if tensor.ReadFloats(got, 10_001) == nil || tensor.ReadFloats(got, -1) == nil {
		t.Error("read outside the tensor")
	}
}

func TestBadFiles(t *testing.T) {
	for header, want := range map[string]string{
		`[]`: "not a JSON object",
		`{"a":{"dtype":"F32","shape":[4],"data_offsets":[0,16]}}`:                                 "cut short",
		`{"a":{"dtype":"F32","shape":[1],"data_offsets":[0,8]}}`:                                  "do not fit",
		`{"a":{"dtype":"F32","shape":[1],"data_offsets":[-4,0]}}`:                                 "bad offsets",
		`{"a":{"dtype":"F32","shape":[-1,-1],"data_offsets":[0,4]}}`:                              "bad shape",
		`{"a":{"dtype":"F32","shape":[65536,65536,65536,65536],"data_offsets":[0,0]}}`:            "bad shape",
		`{"a":{"dtype":"F32","data_offsets":[0,4]},"b":{"dtype":"F32","data_offsets":[2,6]}}    `: "overlap",
	} {
		if _, err := open(encode(header, make([]byte, 8))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", header, err, want)
		}
	}
	if _, err := open([]byte("<html>not found</html>")); err == nil || !strings.Contains(err.Error(), "not a safetensors file") {
		t.Errorf("a web page: %v", err)
	}
	for size := range sample() {
		if _, err := open(sample()[:size]); err == nil {
			t.Errorf("%d bytes opened", size)
		}
	}
}

func FuzzOpen(f *testing.F) {
	f.Add(sample())
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := open(data)
		if err != nil {
			return
		}
		total := 0
		for _, name := range file.Names() {
			tensor := file.tensors[name]
			floats, floatErr := tensor.Floats()
			ints, intErr := tensor.Ints()
			if tensor.elementSize() != 0 && floatErr != nil && intErr != nil {
				t.Errorf("%q opened but cannot be read: %v, %v", name, floatErr, intErr)
			}
			total += len(floats) + len(ints)
		}
		if total > len(data)/2 {
			t.Errorf("%d values from %d bytes", total, len(data))
		}
	})
}
