package thimble

import (
	"context"

	"github.com/thimble/thimble/internal/dialect"
	"github.com/thimble/thimble/model"
	"github.com/thimble/thimble/retrieval"
	"github.com/thimble/thimble/tools"
)

// toolset is an agent's tools at one moment.
type toolset struct {
	list    []*tools.Tool
	spelled []*dialect.Tool
	place   map[string]int

	indexing lock
	index    *retrieval.Index // made when a request first needs a ranking
}

func newToolset(m *Model, list []*tools.Tool) (*toolset, error) {
	if err := tools.CheckSet(list); err != nil {
		return nil, badInput(CodeInvalidTool, "%v", err)
	}
	return use(context.Background(), m, func(context.Context) (*toolset, error) {
		spelled, err := m.dialect.Spell(list)
		if err != nil {
			return nil, badInput(CodeInvalidTool, "%v", err)
		}
		set := &toolset{list: list, spelled: spelled, place: make(map[string]int, len(list)), indexing: newLock()}
		for i, tool := range list {
			set.place[tool.Name()] = i
		}
		return set, nil
	})
}

// find returns the named tool, or nil.
func (set *toolset) find(name string) *dialect.Tool {
	if i, ok := set.place[name]; ok {
		return set.spelled[i]
	}
	return nil
}

// ranker returns the index of the tools, and embeds those that are stored nowhere.
func (set *toolset) ranker(ctx context.Context, m *Model) (*retrieval.Index, error) {
	if err := set.indexing.take(ctx); err != nil {
		return nil, err
	}
	defer set.indexing.release()
	if set.index != nil {
		return set.index, nil
	}
	smol, embeds := m.info.Family == model.Smol, m.info.EmbeddingSize > 0
	documents := make([]retrieval.Document, len(set.list))
	for i, tool := range set.list {
		if documents[i] = retrieval.ToolDocument(tool); embeds && !smol {
			documents[i].Embedded = set.spelled[i].Text()
		}
	}
	var index *retrieval.Index
	var err error
	if last := m.lastIndex.Load(); last != nil {
		index, err = last.Update(ctx, documents)
	} else if embeds {
		index, err = retrieval.New(ctx, documents, retrieval.Options{Embed: m.embed, Calibrated: smol, Store: m.store, ModelID: m.info.ID})
	} else {
		index, err = retrieval.New(ctx, documents, retrieval.Options{})
	}
	if err != nil {
		return nil, err
	}
	set.index = index
	m.lastIndex.Store(index)
	return index, nil
}
