// Package cases reads evaluation cases and judges answers to them.
package cases

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// Call is a call that was made, or that should be.
type Call struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

// Case is a request with its right answer.
type Case struct {
	ID       any                `json:"id"` // text or a number; the line number when absent
	Category string             `json:"category"`
	System   string             `json:"system"`
	Facts    json.RawMessage    `json:"facts"`   // an object
	History  json.RawMessage    `json:"history"` // past messages; if they end with results, there is no query
	Tools    json.RawMessage    `json:"tools"`
	Query    string             `json:"query"`
	Calls    []Call             `json:"calls"`    // empty when no call is right
	Accept   []map[string][]any `json:"accept"`   // see [Right]
	Critical bool               `json:"critical"` // a wrong call would do harm
}

// Parse reads cases from UTF-8 text that holds one JSON object a line.
func Parse(text []byte) ([]Case, error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var all []Case
	lineOf := map[string]int{}
	line, counted := 1, 0
	for {
		start := len(text) - len(bytes.TrimLeft(text[decoder.InputOffset():], " \t\r\n"))
		line, counted = line+bytes.Count(text[counted:start], []byte("\n")), start
		if start < len(text) && text[start] != '{' {
			return nil, fmt.Errorf("line %d: want one JSON object a line, not text that starts with %.12q", line, text[start:])
		}
		var c Case
		err := decoder.Decode(&c)
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			err = c.check()
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
		if c.ID == nil {
			c.ID = line
		}
		id := fmt.Sprint(c.ID)
		if first, taken := lineOf[id]; taken {
			return nil, fmt.Errorf("line %d: the id %q is already used on line %d", line, id, first)
		}
		lineOf[id] = line
		all = append(all, c)
	}
	if len(all) == 0 {
		return nil, errors.New("there are no cases")
	}
	return all, nil
}

func (c *Case) check() error {
	switch {
	case c.Query == "" && c.History == nil:
		return errors.New(`the case has no "query"`)
	case c.Facts != nil && c.Facts[0] != '{':
		return errors.New(`"facts" must be an object`)
	case c.Calls == nil:
		return errors.New(`the case has no "calls"; write [] when no call is right`)
	case len(c.Accept) > len(c.Calls):
		return errors.New(`"accept" has more entries than "calls"`)
	}
	for _, call := range c.Calls {
		if call.Name == "" || len(call.Arguments) > 0 && call.Arguments[0] != '{' {
			return errors.New(`each of "calls" needs a "name", and an object as its "arguments"`)
		}
	}
	return nil
}
