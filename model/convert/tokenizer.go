package convert

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/thimble/thimble/internal/pieces"
	"github.com/thimble/thimble/internal/store"
	"github.com/thimble/thimble/model/cact"
)

var errNotTokenizer = errors.New("it is neither a SentencePiece .model nor a .cact file")

// chatMarkers returns the pieces that Needle's exporter marks as user-defined. It stores others as normal.
func chatMarkers(generation int) []string {
	markers := []string{"<|im_start|>", "<|im_end|>"}
	tags := []string{"think", "tools", "tool_call", "tool_result"}
	if generation == 3 {
		tags = append(tags, "context", "extract", "schema")
	}
	for _, tag := range tags {
		markers = append(markers, "<"+tag+">", "</"+tag+">")
	}
	return markers
}

// readTokenizer returns the tokenizer at path in the form that ends a .cact file.
func readTokenizer(path string, config *cact.Config) ([]byte, error) {
	file, err := store.Map(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	blob, err := tokenizerBlob(file.Bytes(), config)
	if err != nil {
		return nil, fmt.Errorf("tokenizer %s: %w", path, err)
	}
	return blob, nil
}

func tokenizerBlob(data []byte, config *cact.Config) ([]byte, error) {
	vocabulary, err := readPieces(data, config.Generation)
	if err != nil {
		return nil, err
	}
	// Needle 3 may have rows past its tokenizer's.
	if count := len(vocabulary.Pieces); count > config.OutVocab || config.Generation == 2 && count != config.Vocab {
		return nil, fmt.Errorf("it has %d pieces, but the model has %d", count, config.OutVocab)
	}
	return vocabulary.Marshal()
}

func readPieces(data []byte, generation int) (*pieces.Model, error) {
	if cact.Generation(data) == 0 {
		return parseSentencePiece(data, chatMarkers(generation))
	}
	model, err := cact.Parse(data)
	if err != nil {
		return nil, err
	}
	if model.Config.Generation != generation {
		return nil, fmt.Errorf("it is Needle %d's, but the model is Needle %d", model.Config.Generation, generation)
	}
	return pieces.Parse(model.Tokenizer)
}

// field is one field of a protocol buffer message.
type field struct {
	number protowire.Number
	scalar uint64
	bytes  []byte
}

func eachField(message []byte, visit func(field) error) error {
	for len(message) > 0 {
		number, kind, size := protowire.ConsumeTag(message)
		if size < 0 {
			return errNotTokenizer
		}
		f := field{number: number}
		switch message = message[size:]; kind {
		case protowire.VarintType:
			f.scalar, size = protowire.ConsumeVarint(message)
		case protowire.Fixed32Type:
			var word uint32
			word, size = protowire.ConsumeFixed32(message)
			f.scalar = uint64(word)
		case protowire.BytesType:
			f.bytes, size = protowire.ConsumeBytes(message)
		default:
			size = -1
		}
		if size < 0 {
			return errNotTokenizer
		}
		if err := visit(f); err != nil {
			return err
		}
		message = message[size:]
	}
	return nil
}

// parseSentencePiece reads a ModelProto. The numbers and defaults are those of sentencepiece_model.proto.
func parseSentencePiece(data []byte, markers []string) (*pieces.Model, error) {
	const modelType, byteFallback, unknownID, bosID, eosID, padID, dummyPrefix, bpe = 3, 35, 40, 41, 42, 43, 3, 2
	trainer := map[protowire.Number]uint64{bosID: 1, eosID: 2, padID: math.MaxUint64}
	normalizer := map[protowire.Number]uint64{dummyPrefix: 1}
	model := new(pieces.Model)
	err := eachField(data, func(top field) error {
		scalars := trainer
		switch top.number {
		case 1:
			piece, err := parsePiece(top.bytes, markers)
			model.Pieces = append(model.Pieces, piece)
			return err
		case 2:
		case 3:
			scalars = normalizer
		default:
			return nil
		}
		return eachField(top.bytes, func(f field) error {
			scalars[f.number] = f.scalar
			return nil
		})
	})
	if err != nil || len(model.Pieces) == 0 {
		return nil, errNotTokenizer
	}
	model.Settings = pieces.Settings{
		Pad: int32(trainer[padID]), EOS: int32(trainer[eosID]), BOS: int32(trainer[bosID]), Unknown: int32(trainer[unknownID]),
		DummyPrefix: normalizer[dummyPrefix] != 0, ByteFallback: trainer[byteFallback] != 0,
	}
	if trainer[modelType] != bpe || model.Pad != 0 || model.EOS != 1 || model.BOS != 2 || model.Unknown != 3 {
		return nil, errors.New("it is not Needle's kind of SentencePiece model: BPE, with pad, EOS, BOS and unknown at ids 0 to 3")
	}
	return model, nil
}

func parsePiece(message []byte, markers []string) (piece pieces.Piece, err error) {
	err = eachField(message, func(f field) error {
		switch f.number {
		case 1:
			piece.Text = f.bytes
		case 2:
			piece.Score = math.Float32frombits(uint32(f.scalar))
		case 3:
			piece.Kind = map[uint64]pieces.Kind{2: pieces.Unknown, 3: pieces.Control, 6: pieces.Byte}[f.scalar]
		}
		return nil
	})
	if piece.Kind == pieces.Normal && slices.Contains(markers, string(piece.Text)) {
		piece.Kind = pieces.UserDefined
	}
	return piece, err
}
