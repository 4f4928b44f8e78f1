// Package retrieval ranks texts, usually tools, for a request: by their words (BM25) and, given an embedder,
// by their meaning. A ranking does not depend on the order in which the texts were given.
package retrieval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/thimble/thimble/kernels"
	"github.com/thimble/thimble/kvcache"
)

// Options configures an [Index]. The zero value ranks by words alone.
type Options struct {
	// Embed returns a text's unit vector. It must be safe for concurrent use if the index is used so.
	Embed func(ctx context.Context, text string) ([]float32, error)
	// Calibrated says that Embed is smol's head, whose cosines are known to mean what they say. Those of any
	// other embedder count only by how far they stand out from the rest, and for less than words do.
	Calibrated bool
	// Store, if set, keeps the documents' embeddings, under ModelID, which must change whenever Embed does.
	// Requests are never stored.
	Store   *kvcache.Store
	ModelID string
}

// Index is an immutable set of documents, safe for concurrent use.
type Index struct {
	options   Options
	documents []Document  // by name
	vectors   [][]float32 // of each document; nil without an embedder
	words     *wordIndex
}

// New indexes documents, and embeds those that the store does not have.
func New(ctx context.Context, documents []Document, options Options) (*Index, error) {
	if options.Embed != nil && options.Store != nil && options.ModelID == "" {
		return nil, errors.New("stored embeddings need a model ID")
	}
	if options.Store == nil {
		options.Store = kvcache.NewStore(kvcache.StoreOptions{MaxMemory: -1})
	}
	return (&Index{options: options}).Update(ctx, documents)
}

// Update returns an index of the given documents, and embeds only texts that x does not have. It leaves x as it is.
func (x *Index) Update(ctx context.Context, documents []Document) (*Index, error) {
	documents = slices.Clone(documents)
	sort.Slice(documents, func(i, j int) bool { return documents[i].Name < documents[j].Name })
	for i, d := range documents {
		if d.Name == "" {
			return nil, errors.New("a document has no name")
		}
		if i > 0 && d.Name == documents[i-1].Name {
			return nil, fmt.Errorf("two documents are named %q", d.Name)
		}
	}
	next := &Index{options: x.options, documents: documents, words: newWordIndex(documents)}
	if x.options.Embed == nil {
		return next, nil
	}
	next.vectors = make([][]float32, len(documents))
	var places []int
	var texts []string
	for i, d := range documents {
		if old, ok := x.find(d.Name); ok && x.documents[old].embedded() == d.embedded() {
			next.vectors[i] = x.vectors[old]
		} else {
			places, texts = append(places, i), append(texts, d.embedded())
		}
	}
	vectors, err := x.options.Store.Vectors(ctx, x.options.ModelID, texts, x.options.embed)
	if err != nil {
		return nil, fmt.Errorf("embedding the catalogue: %w", err)
	}
	for n, i := range places {
		next.vectors[i] = vectors[n]
	}
	for i, vector := range next.vectors {
		if len(vector) != len(next.vectors[0]) {
			return nil, fmt.Errorf("%q has an embedding of %d numbers, but %q of %d",
				documents[i].Name, len(vector), documents[0].Name, len(next.vectors[0]))
		}
	}
	return next, nil
}

// Embedded returns the texts that the embedder reads, for [kvcache.Store.Precompute]. Without one, there are none.
func (x *Index) Embedded() []string {
	texts := make([]string, len(x.vectors))
	for i := range texts {
		texts[i] = x.documents[i].embedded()
	}
	return texts
}

func (x *Index) find(name string) (int, bool) {
	return slices.BinarySearchFunc(x.documents, name, func(d Document, name string) int { return cmp.Compare(d.Name, name) })
}

// embed keeps a faulty embedder's output from being stored or ranked.
func (o Options) embed(ctx context.Context, text string) ([]float32, error) {
	vector, err := o.Embed(ctx, text)
	if err != nil {
		return nil, err
	}
	if len(vector) == 0 || !(kernels.Dot(vector, vector) < 1.01) {
		return nil, fmt.Errorf("the embedding of %.40q is not a unit vector", text)
	}
	return slices.Clone(vector), nil
}
