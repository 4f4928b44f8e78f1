package dialect

import "slices"

// fit sets a prompt's tokens to as many of the turns as there is room for. Old exchanges go whole; the last request, and all that
// followed it, must fit. History grows to most tokens and is then cut to kept, so that most turns go on from what a session
// holds. Spell appends turns, and counts the tokens that may be cut.
func (p *Prompt) fit(turns []Turn, room, most, kept int, spell func(dst []int32, turns []Turn) (tokens []int32, history int)) bool {
	for limit := most; ; limit = kept {
		var history int
		p.Tokens, history = spell(p.Tokens[:0], turns[p.Dropped:])
		if history <= limit && len(p.Tokens) <= room {
			return true
		}
		next := slices.IndexFunc(turns[p.Dropped+1:], func(t Turn) bool { return t.Results == "" })
		if next < 0 {
			return false
		}
		p.Dropped += 1 + next
	}
}
