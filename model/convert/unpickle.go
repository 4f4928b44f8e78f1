package convert

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/nlpodyssey/gopickle/pickle"
)

// A checkpoint takes a few thousand operations, whatever the size of its arrays.
const maxOperations = 1 << 16

// Pickle's operations, where they are needed by name.
const (
	opProtocol     = 0x80
	opFrame        = 0x95
	opStop         = '.'
	opInt          = 'J'
	opPersistentID = 'Q'
	opShortText    = 0x8c
	opText         = 'X'
	opLongInt      = 0x8a
)

var errPickleCut = errors.New("the pickle is cut short")

// payload is bytes, or a long string, that stays in the file.
type payload []byte

func unpickle(data []byte) (root any, err error) {
	program, payloads, err := outline(data)
	if err != nil {
		return nil, err
	}
	defer func() {
		if r := recover(); r != nil { // gopickle trusts its stack to be well formed
			err = fmt.Errorf("the pickle is damaged: %v", r)
		}
	}()
	unpickler := pickle.NewUnpickler(bytes.NewReader(program))
	unpickler.FindClass = findClass
	unpickler.PersistentLoad = func(id any) (any, error) { return &payloads[id.(int)], nil }
	if root, err = unpickler.Load(); err != nil {
		return nil, fmt.Errorf("the pickle is damaged: %.200s", err.Error())
	}
	return root, nil
}

// outline returns a pickle of protocol 3 to 5 without frames, and with a persistent id for each payload.
// That keeps arrays off the heap, and keeps gopickle from allocating whatever length a file claims.
func outline(data []byte) (program []byte, payloads []payload, err error) {
	if len(data) < 2 || data[1] < 3 {
		return nil, nil, errors.New("the pickle is cut short, or older than protocol 3")
	}
	for range maxOperations {
		size, content, err := operation(data)
		if err != nil {
			return nil, nil, err
		}
		op := data[0]
		switch small := op == opShortText || op == opLongInt || op == opText && len(content) <= math.MaxUint8; {
		case op == opStop:
			return append(program, op), payloads, nil
		case op == opFrame:
		case content == nil || small:
			program = append(program, data[:size]...)
		default:
			program = append(binary.LittleEndian.AppendUint32(append(program, opInt), uint32(len(payloads))), opPersistentID)
			payloads = append(payloads, content)
		}
		data = data[size:]
	}
	return nil, nil, fmt.Errorf("the pickle has over %d operations, far more than a checkpoint", maxOperations)
}

// operation returns the size of the operation that starts data, and its content if it states a length.
func operation(data []byte) (size int, content []byte, err error) {
	if len(data) == 0 {
		return 0, nil, errPickleCut
	}
	argument, counted := 0, false
	switch data[0] {
	case opStop, '(', ')', '0', '1', 'N', 'R', ']', 'a', 'b', 'e', 's', 't', 'u', '}',
		0x81, 0x85, 0x86, 0x87, 0x88, 0x89, 0x8f, 0x90, 0x91, 0x92, 0x93, 0x94, 0x98:
	case opProtocol, 'K', 'h', 'q':
		argument = 1
	case 'M':
		argument = 2
	case opInt, 'j', 'r':
		argument = 4
	case 'G', opFrame:
		argument = 8
	case 'C', opLongInt, opShortText:
		argument, counted = 1, true
	case 'B', opText:
		argument, counted = 4, true
	case 0x8d, 0x8e, 0x96:
		argument, counted = 8, true
	case 'c': // a module and a name, a line each
		lines := bytes.SplitN(data, []byte("\n"), 3)
		if len(lines) < 3 {
			return 0, nil, errPickleCut
		}
		return len(data) - len(lines[2]), nil, nil
	default:
		return 0, nil, fmt.Errorf("the pickle has the operation %#02x, which no checkpoint needs", data[0])
	}
	if size = 1 + argument; size > len(data) {
		return 0, nil, errPickleCut
	}
	if !counted {
		return size, nil, nil
	}
	var word [8]byte
	copy(word[:], data[1:size])
	length := binary.LittleEndian.Uint64(word[:])
	if length > uint64(len(data)-size) {
		return 0, nil, errPickleCut
	}
	return size + int(length), data[size:][:length], nil
}
