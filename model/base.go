package model

import (
	"fmt"

	"github.com/thimble/thimble/internal/packfile"
	"github.com/thimble/thimble/kernels"
	"github.com/thimble/thimble/tokenizer"
)

// Base is the part of a [Model] that all families share.
type Base struct {
	info      Info
	tokenizer tokenizer.Tokenizer
	pool      *kernels.Pool
}

// NewBase completes info from a file that has been read, and starts the threads.
func NewBase(info Info, file *packfile.File, vocabulary tokenizer.Tokenizer, threads int) (Base, error) {
	var err error
	if info.Kernel, err = kernels.Tier(); err != nil {
		return Base{}, err
	}
	if vocabulary.Len() > info.Inputs {
		return Base{}, fmt.Errorf("the tokenizer has %d tokens, and the model %d", vocabulary.Len(), info.Inputs)
	}
	pool := kernels.NewPool(threads)
	info.Family, info.ID, info.Bits, info.Bytes = Family(file.Family()), file.ID(), file.Bits(), int64(len(file.Bytes()))
	info.Vocab, info.Threads = vocabulary.Len(), pool.Threads()
	return Base{info, vocabulary, pool}, nil
}

// Info implements [Model].
func (b *Base) Info() Info { return b.info }

// Tokenizer implements [Model].
func (b *Base) Tokenizer() tokenizer.Tokenizer { return b.tokenizer }

// NewTeam returns a session's share of the threads.
func (b *Base) NewTeam() *kernels.Team { return b.pool.NewTeam() }

// Close implements [Model].
func (b *Base) Close() error {
	b.pool.Close()
	return nil
}
