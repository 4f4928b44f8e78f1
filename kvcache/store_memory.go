package kvcache

import (
	"container/list"
	"context"
	"sync"
)

// residentOverhead is about what the map and the list spend on one value.
const residentOverhead = 160

// memory holds the most recently used values, up to a bound, and knows which ones are being computed.
type memory struct {
	limit int64

	mu      sync.Mutex
	size    int64
	recent  list.List // of *resident, most recent first
	byKey   map[key]*list.Element
	flights map[key]*flight
}

type resident struct {
	key   key
	value any
	size  int64
}

type flight struct {
	done  chan struct{}
	value any // nil after a failure
}

func newMemory(limit int64) *memory {
	return &memory{limit: limit, byKey: map[key]*list.Element{}, flights: map[key]*flight{}}
}

// get returns the value of k, or nil.
func (m *memory) get(k key) any {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.getLocked(k)
}

func (m *memory) getLocked(k key) any {
	element := m.byKey[k]
	if element == nil {
		return nil
	}
	m.recent.MoveToFront(element)
	return element.Value.(*resident).value
}

func (m *memory) put(k key, value any, bytes int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	size := int64(bytes) + residentOverhead
	if size > m.limit || m.byKey[k] != nil {
		return
	}
	m.byKey[k] = m.recent.PushFront(&resident{k, value, size})
	for m.size += size; m.size > m.limit; {
		oldest := m.recent.Remove(m.recent.Back()).(*resident)
		delete(m.byKey, oldest.key)
		m.size -= oldest.size
	}
}

// once returns the value of k, which compute makes, with its size, if memory has none. A caller that finds another
// at work waits for its value but never takes its error, which may be that caller's own cancellation.
func once[T any](ctx context.Context, m *memory, k key, compute func() (T, int, error)) (T, error) {
	for {
		m.mu.Lock()
		if value, ok := m.getLocked(k).(T); ok {
			m.mu.Unlock()
			return value, nil
		}
		f := m.flights[k]
		if f == nil {
			f = &flight{done: make(chan struct{})}
			m.flights[k] = f
			m.mu.Unlock()
			return lead(m, k, f, compute)
		}
		m.mu.Unlock()
		select {
		case <-f.done:
			if value, ok := f.value.(T); ok {
				return value, nil
			}
		case <-ctx.Done():
			var none T
			return none, ctx.Err()
		}
	}
}

func lead[T any](m *memory, k key, f *flight, compute func() (T, int, error)) (T, error) {
	defer func() {
		m.mu.Lock()
		delete(m.flights, k)
		m.mu.Unlock()
		close(f.done)
	}()
	value, size, err := compute()
	if err == nil {
		f.value = value
		m.put(k, value, size)
	}
	return value, err
}
