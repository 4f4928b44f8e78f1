package convert

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/nlpodyssey/gopickle/types"
)

const (
	maxNesting = 8
	maxName    = 1 << 10
)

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
	case *payload:
		if *budget -= len(*v) / 16; *budget < 0 {
			return nil
		}
		return string(*v)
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
