package thimble

import (
	"context"

	"github.com/thimble/thimble/kvcache"
)

// pinner finds sinks, and computes on its seat those that are stored nowhere.
type pinner struct {
	model  *Model
	seat   *seat
	pinned int    // tokens computed
	begin  func() // if set, is called before each computation
}

// all returns the named sinks, in order.
func (p *pinner) all(ctx context.Context, names []string) ([]*kvcache.Block, error) {
	blocks := make([]*kvcache.Block, len(names))
	done, total := 0, int64(len(names))
	if report := p.model.settings.progress; report != nil {
		const task = "reading tools"
		began := false
		p.begin = func() { began = true; report(task, int64(done), total) }
		defer func() {
			if began {
				report(task, total, total)
			}
		}()
	}
	for ; done < len(names); done++ {
		var err error
		if blocks[done], err = p.get(ctx, names[done]); err != nil {
			return nil, err
		}
	}
	return blocks, nil
}

func (p *pinner) get(ctx context.Context, name string) (*kvcache.Block, error) {
	return p.model.store.Sink(ctx, p.model.info.ID, name, p.pin)
}

func (p *pinner) pin(ctx context.Context, name string) (*kvcache.Block, error) {
	sink := p.model.dialect.Sink(name)
	var behind []*kvcache.Block
	if sink.Behind != "" {
		block, err := p.get(ctx, sink.Behind)
		if err != nil {
			return nil, err
		}
		behind = append(behind, block)
	}
	if p.begin != nil {
		p.begin()
	}
	p.seat.forget()
	if err := p.seat.Reset(behind, sink.Position); err != nil {
		return nil, err
	}
	p.pinned += len(sink.Tokens)
	return p.seat.Pin(ctx, sink.Tokens)
}
