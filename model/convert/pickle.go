package convert

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/nlpodyssey/gopickle/pickle"
	"github.com/nlpodyssey/gopickle/types"
)

const (
	opProtocol = 0x80
	// A checkpoint takes a few thousand operations, whatever the size of its arrays.
	maxOperations = 1 << 16
	maxNesting    = 8
	maxName       = 1 << 10
)

var errPickleCut = errors.New("the pickle is cut short")

// readPickle reads a dict of fields and of arrays under "params" or "lora". Classes are never looked up:
// NumPy's few are imitated, and any other stands as an inert [object].
func readPickle(data []byte) (*archive, error) {
	root, err := unpickle(data)
	if err != nil {
		return nil, err
	}
	dict, ok := root.(*types.Dict)
	if !ok {
		return nil, errors.New("the pickle does not hold a dict")
	}
	a := &archive{make(map[string]string), make(map[string]*array)}
	budget := maxOperations
	for _, entry := range *dict {
		switch name, _ := entry.Key.(string); name {
		case "params":
			err = a.addArrays("", entry.Value, 0, &budget)
		case "lora":
			err = a.addArrays(adapterPrefix, entry.Value, 0, &budget)
		case "format_version", "config", "scale", "qat_bits", "qat_bits_map":
			var text []byte
			text, err = json.Marshal(plain(entry.Value, 0, &budget))
			a.fields[name] = string(text)
		}
		if err == nil && budget < 0 {
			err = errors.New("the pickle refers to the same values too often")
		}
		if err != nil {
			return nil, err
		}
	}
	return a, nil
}

func unpickle(data []byte) (root any, err error) {
	if err := checkPickle(data); err != nil {
		return nil, err
	}
	defer func() {
		if r := recover(); r != nil { // gopickle trusts its stack to be well formed
			err = fmt.Errorf("the pickle is damaged: %v", r)
		}
	}()
	unpickler := pickle.NewUnpickler(bytes.NewReader(data))
	unpickler.FindClass = findClass
	if root, err = unpickler.Load(); err != nil {
		return nil, fmt.Errorf("the pickle is damaged: %.200s", err.Error())
	}
	return root, nil
}

// checkPickle walks the operations of protocols 3 to 5, since gopickle allocates whatever length one claims.
func checkPickle(data []byte) error {
	if len(data) < 2 || data[1] < 3 {
		return errors.New("the pickle is cut short, or older than protocol 3")
	}
	for range maxOperations {
		if len(data) == 0 {
			return errPickleCut
		}
		op, rest := data[0], data[1:]
		if op == '.' {
			return nil
		}
		size, err := argumentSize(op, rest)
		if err != nil {
			return err
		}
		data = rest[size:]
	}
	return fmt.Errorf("the pickle has over %d operations, far more than a checkpoint", maxOperations)
}

func argumentSize(op byte, rest []byte) (int, error) {
	var size int
	counted := false // the argument is a length, and that many bytes follow
	switch op {
	case '(', ')', '0', '1', 'N', 'R', ']', 'a', 'b', 'e', 's', 't', 'u', '}',
		0x81, 0x85, 0x86, 0x87, 0x88, 0x89, 0x8f, 0x90, 0x91, 0x92, 0x93, 0x94, 0x98:
	case opProtocol, 'K', 'h', 'q':
		size = 1
	case 'M':
		size = 2
	case 'J', 'j', 'r':
		size = 4
	case 'G':
		size = 8
	case 'C', 0x8a, 0x8c:
		size, counted = 1, true
	case 'B', 'X':
		size, counted = 4, true
	case 0x8d, 0x8e, 0x95, 0x96:
		size, counted = 8, true
	case 'c': // a module and a name, a line each
		lines := bytes.SplitN(rest, []byte("\n"), 3)
		if len(lines) < 3 {
			return 0, errPickleCut
		}
		return len(rest) - len(lines[2]), nil
	default:
		return 0, fmt.Errorf("the pickle has the operation %#02x, which no checkpoint needs", op)
	}
	if size > len(rest) {
		return 0, errPickleCut
	}
	if !counted {
		return size, nil
	}
	var word [8]byte
	copy(word[:], rest[:size])
	length := binary.LittleEndian.Uint64(word[:])
	if length > uint64(len(rest)-size) {
		return 0, errPickleCut
	}
	if op == 0x95 { // a frame holds further operations
		return size, nil
	}
	return size + int(length), nil
}

// addArrays adds the arrays of nested dicts. The budget bounds the work, since a pickle can share and loop.
func (a *archive) addArrays(prefix string, value any, depth int, budget *int) error {
	dict, ok := value.(*types.Dict)
	if !ok {
		return fmt.Errorf("the pickle has %s at %q, not a dict or a NumPy array", describe(value), strings.TrimSuffix(prefix, "/"))
	}
	for _, entry := range *dict {
		key, ok := entry.Key.(string)
		if *budget--; !ok || *budget < 0 || depth > maxNesting || len(prefix)+len(key) > maxName {
			return errors.New("the pickle's parameters are too many or too deep, or have a bad name")
		}
		if leaf, ok := entry.Value.(*ndarray); !ok {
			if err := a.addArrays(prefix+key+"/", entry.Value, depth+1, budget); err != nil {
				return err
			}
		} else if leaf.floats != nil {
			a.arrays[prefix+key] = leaf.floats
		}
	}
	return nil
}

// plain returns a value as encoding/json takes it. What has no such form becomes its description.
func plain(value any, depth int, budget *int) any {
	if *budget--; *budget < 0 || depth > maxNesting {
		return nil
	}
	var items []any
	switch v := value.(type) {
	case nil, bool, int, float64:
		return v
	case string:
		*budget -= len(v) / 16
		return v
	case *object:
		if v.state != nil {
			return plain(v.state, depth+1, budget)
		}
		return describe(v)
	case *types.Dict:
		fields := make(map[string]any)
		for i := 0; i < len(*v) && *budget >= 0; i++ {
			if key, ok := plain((*v)[i].Key, depth+1, budget).(string); ok {
				fields[key] = plain((*v)[i].Value, depth+1, budget)
			}
		}
		return fields
	case *types.Tuple:
		items = *v
	case *types.List:
		items = *v
	default:
		return describe(v)
	}
	list := []any{}
	for i := 0; i < len(items) && *budget >= 0; i++ {
		list = append(list, plain(items[i], depth+1, budget))
	}
	return list
}

func describe(value any) string {
	if o, ok := value.(*object); ok {
		return "an object of class " + o.class
	}
	return "another kind of value"
}
