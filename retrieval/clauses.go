package retrieval

import (
	"strings"
	"unicode"
)

// maxClauses bounds the work for one request.
const maxClauses = 12

// splitClauses returns the parts of a request that may each ask for something, or nothing if there is only one.
// It cuts too often rather than too seldom, since a fragment that points at no document changes no ranking.
func splitClauses(request string) []string {
	var clauses []string
	start, offset := 0, 0
	cut := func(end, next int) {
		if clause := strings.TrimSpace(request[start:end]); hasTerm(clause) {
			clauses = append(clauses, clause)
		}
		start = next
	}
	for offset < len(request) && len(clauses) < maxClauses-1 {
		length := strings.IndexFunc(request[offset:], unicode.IsSpace)
		if length < 0 {
			length = len(request) - offset
		}
		word, end := request[offset:offset+length], offset+length
		next := len(request) - len(strings.TrimLeftFunc(request[end:], unicode.IsSpace))
		bare := strings.TrimRight(word, ".,;?!")
		switch {
		case joinsClauses(bare):
			cut(offset, next)
		case bare != word || strings.Contains(request[end:next], "\n"):
			cut(offset+len(bare), next)
		}
		offset = next
	}
	if cut(len(request), len(request)); len(clauses) < 2 {
		return nil
	}
	return clauses
}

func joinsClauses(word string) bool {
	switch strings.ToLower(word) {
	case "and", "then", "also", "plus", "but", "&":
		return true
	}
	return false
}

func hasTerm(text string) bool {
	for word := range splitWords(text) {
		if !isFiller(strings.ToLower(word)) {
			return true
		}
	}
	return false
}
