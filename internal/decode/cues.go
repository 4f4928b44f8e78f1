package decode

import (
	"strings"

	"github.com/thimble/thimble/internal/grammar"
	"github.com/thimble/thimble/internal/schema"
)

// cue is a thing that a token may do.
type cue uint8

const (
	writesText cue = iota
	writesOption
	writesUnlisted
	writesNumber
	writesFigure
	labelOfText
	labelOfNumber
	moreForOption // it opens a further key, and an optional enum is left
	moreForNumber
	moreForName
	keyOfOption // it starts an optional key
	keyOfNumber
	keyNamed
	keyLabelled
	moreForLabel
	skipsKey
	callForNumber // it opens a further call
	callForRequest
	firstCall // by how much of the request the best tool's text lacks
	namesTool // by how far the tool is behind the one that shares most words with the request
	cues
)

// follow notes the features of a token, or if it was chosen, records the values that it ends. The matcher is left as it was.
func (s *steerer) follow(token int32, chosen bool) {
	piece := s.job.Tokenizer.Piece(token)
	m, key, left := s.matcher, s.key, s.left
	defer m.Restore(m.Mark())
	at := m.Position()
	for i, b := range piece {
		before := at
		m.Accept(piece[i : i+1])
		at = m.Position()
		written := m.Text()[min(before.Start, len(m.Text())):]
		switch {
		case before.Place == grammar.InKey && at.Place != grammar.InKey:
			key = strings.Trim(string(written), `"`)
		case before.Place == grammar.InValue && at.Place != grammar.InValue && chosen:
			if s.job.Evidence.Take(key, before.Schema, strings.TrimRight(string(written), ",]}")) == UsedByThis {
				s.reused++
			}
		case before.Place == grammar.InValue && at.Place != grammar.InValue:
			s.value(key, before, strings.TrimRight(string(written), ",]}"), true)
		}
		opens := at.Place == grammar.InKey && before.Place != grammar.InKey
		if opens {
			left = s.keysLeft(at)
		}
		switch {
		case b == ',' && m.Path() == "" && m.Try([]byte(nextCall[1:])) == grammar.Fits:
			if chosen {
				s.job.Evidence.NextCall()
			} else {
				s.noteCall()
			}
		case chosen:
		case opens:
			s.keys(at, left, "", [...]cue{moreForOption, moreForNumber, moreForName, moreForLabel})
		case b == '{' && len(m.Text()) == len("[{"):
			s.note(firstCall, s.clues().coverage())
		}
	}
	switch written := m.Text()[at.Start:]; {
	case chosen:
		s.key, s.left = key, left
	case at.Place == grammar.Between && at.Tool >= 0 && s.promisesCall(token):
		s.noteCall()
	case at.Place == grammar.InValue:
		s.value(key, at, string(written), false)
	case at.Place == grammar.InKey && len(written) > 1:
		s.keys(at, left, string(written[1:]), [...]cue{keyOfOption, keyOfNumber, keyNamed, keyLabelled})
	case at.Place == grammar.InName && len(written) > 1:
		s.note(namesTool, s.clues().standing(string(written[1:]), s.job.Evidence))
	}
}

// value notes the support for a value as it is spelled in the answer.
func (s *steerer) value(key string, at grammar.Position, written string, ended bool) {
	e, declared, parameters := s.job.Evidence, at.Schema, s.job.Tools[at.Tool].Parameters
	text, quoted := strings.CutPrefix(written, `"`)
	if ended {
		text = strings.TrimSuffix(text, `"`)
	}
	switch {
	case quoted && declared.Enum != nil:
		best, listed := Unsaid, false
		for _, option := range declared.Enum {
			if option.Text == text || !ended && strings.HasPrefix(option.Text, text) {
				best, listed = max(best, e.Option(option.Text)), true
			}
		}
		if listed {
			s.note(writesOption, best)
		} else {
			s.note(writesUnlisted, e.Text(strings.ReplaceAll(text, "_", " "), ended))
		}
	case text == "":
	case quoted && isDigit(text[0]) && takesFigures(declared):
		s.note(writesFigure, e.Figure(text))
	case quoted:
		s.note(writesText, e.Text(text, ended))
		s.note(labelOfText, e.Label(parameters, key))
	case text[0] == '-' || isDigit(text[0]):
		s.note(writesNumber, e.Number(key, declared, text, ended))
		s.note(labelOfNumber, e.Label(parameters, key))
	}
}

func takesOnlyNumbers(s *schema.Schema) bool { return s.Types&^schema.TypeNull&^schema.TypeNumber == 0 }

func takesFigures(s *schema.Schema) bool {
	text := Fold(s.Description)
	format := s.Source.Get("format").Text
	return strings.HasPrefix(format, "date") || format == "time" || strings.Contains(text, "yyyy-mm-dd") || strings.Contains(text, "hh:mm")
}

// promisesCall reports whether a token that was just read, such as the } of }},{ as against the }} of }}], is spelled so
// only before a further call.
func (s *steerer) promisesCall(token int32) bool {
	m, piece := s.matcher, s.job.Tokenizer.Piece(token)
	defer m.Restore(m.Mark())
	text := string(piece)
	for m.Path() != "" || m.Try([]byte(nextCall)) != grammar.Fits {
		closer := "}"
		if m.Try([]byte(closer)) == grammar.Refused {
			closer = "]"
		}
		if text += closer; m.Accept([]byte(closer)) == grammar.Refused || m.Done() {
			return false
		}
	}
	startsSo := func(text string) bool { return s.job.Tokenizer.Encode(nil, text)[0] == token }
	return startsSo(text+nextCall) && !startsSo(text+"]")
}

const nextCall = `,{"name"`

func (s *steerer) noteCall() {
	number, request := s.job.Evidence.Rest()
	s.note(callForNumber, number)
	s.note(callForRequest, request)
}

// keys notes the support for the optional keys that a key which has begun so may become.
func (s *steerer) keys(at grammar.Position, left []schema.Property, begun string, as [4]cue) {
	var best [4]Support
	var applies [4]bool
	skipped, passed := Unsaid, Unsaid
	for _, p := range left {
		support := [4]Support{2: s.job.Evidence.Named(p.Name)}
		values := p.Schema
		if values.Items != nil {
			values = values.Items
		}
		for _, option := range values.Enum {
			support[0] = max(support[0], s.job.Evidence.Option(option.Text))
		}
		isNumber := takesOnlyNumbers(values)
		if isNumber {
			support[1] = s.job.Evidence.Number(p.Name, values, "", false)
			support[3] = s.job.Evidence.Label(s.job.Tools[at.Tool].Parameters, p.Name)
		}
		if !strings.HasPrefix(p.Name, begun) {
			if passed = max(passed, support[0], support[1], support[2]); p.Required {
				passed = Near
			}
			continue
		}
		if !applies[2] {
			skipped = passed
		}
		if p.Required {
			return
		}
		for i, holds := range [4]bool{values.Enum != nil, isNumber, true, isNumber} {
			applies[i], best[i] = applies[i] || holds, max(best[i], support[i])
		}
	}
	for i, c := range as {
		if applies[i] {
			s.note(c, best[i])
		}
	}
	if begun != "" && skipped > Unsaid {
		s.note(skipsKey, skipped)
	}
}
