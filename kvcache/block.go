// Package kvcache holds attention keys and values: pinned, shared, read-only sink blocks,
// in memory and on disk, and a window for each sequence.
package kvcache

// Block is a run of tokens whose keys and values are final. It is read-only and may be shared.
type Block struct{}
