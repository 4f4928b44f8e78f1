package thimble

import (
	"slices"

	"github.com/thimble/thimble/internal/schema"
	"github.com/thimble/thimble/tools"
)

// repeats reports whether a call has already been made for this request, so that a model that has lost its place does not
// pay a bill twice. A call may be made again if its result was an error, or if its tool changes nothing.
func (q *query) repeats(call Call, tool *tools.Tool) bool {
	if tool.IsReadOnly() {
		return false
	}
	for i := len(q.turns) - 1; i > 0 && q.turns[i].Results != ""; i-- {
		made := q.turns[i-1].delivered
		results, _ := schema.ParseJSON([]byte(q.turns[i].Results)) // written by resultTurn
		for j, earlier := range made {
			failed := len(results.Items) == len(made) && results.Items[j].Get("error").Kind == schema.String
			if !failed && sameCall(earlier, call) {
				return true
			}
		}
	}
	return slices.ContainsFunc(q.done, func(done Call) bool { return sameCall(done, call) })
}

// sameCall ignores the order of keys and the spelling of numbers.
func sameCall(a, b Call) bool {
	first, err1 := schema.ParseJSON(a.Arguments)
	second, err2 := schema.ParseJSON(b.Arguments)
	return a.Name == b.Name && err1 == nil && err2 == nil && first.Equal(second)
}
