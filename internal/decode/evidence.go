package decode

import "github.com/thimble/thimble/internal/schema"

// Support is how a request bears out a value. A later one is the better reading.
type Support uint8

// The kinds of support.
const (
	Unsaid      Support = iota
	InContext           // only outside the request
	UsedByThis          // in words that another value of this call has taken
	UsedEarlier         // in words that an earlier call has taken
	Far                 // in free words of another sentence
	Near                // in free words of this call's sentence
	supports
)

// Reading is a number of a request, in the unit of a key.
type Reading struct {
	Digits         string
	Support, Label Support
}

// Evidence is a request, and a record of the words that the answer has taken so far.
type Evidence interface {
	// Text and Number judge a value, or if it has not ended, its start.
	Text(value string, ended bool) Support
	Number(key string, s *schema.Schema, value string, ended bool) Support
	// Numbers returns the numbers that a key of the parameters could take, in the request's order.
	Numbers(parameters *schema.Schema, key string, s *schema.Schema) []Reading
	// Figure judges the start of a date or a time in figures.
	Figure(value string) Support
	// Label judges the words around the value that was last judged: Near or Far if they point at the key, UsedEarlier if at
	// no key of the parameters, and InContext if at another. It is UsedByThis if the value takes in the key's own name.
	Label(parameters *schema.Schema, key string) Support
	// Option judges an option of an enum, and Named any word of a key.
	Option(option string) Support
	Named(key string) Support
	// Take records a value and returns its support, and NextCall records that a further call begins.
	Take(key string, s *schema.Schema, value string) Support
	NextCall()
	// Rest judges what follows the words taken so far: whether it has a number, and whether it reads as a further request.
	Rest() (number, request Support)
	// IsFree reports whether no value has taken the word at an offset.
	IsFree(offset int) bool
}
