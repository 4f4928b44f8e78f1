package decode

import "slices"

const (
	longestCycle = 64 // tokens
	shortestLoop = 48 // tokens
	fewestRounds = 3
)

// Loop returns the end of tokens if it only goes round one cycle, for longer than an answer has reason to.
func Loop(tokens []int32) []int32 {
	for period := 1; period <= longestCycle; period++ {
		length := max(shortestLoop, fewestRounds*period)
		if length > len(tokens) {
			break
		}
		if tail := tokens[len(tokens)-length:]; slices.Equal(tail[period:], tail[:length-period]) {
			return tail
		}
	}
	return nil
}
