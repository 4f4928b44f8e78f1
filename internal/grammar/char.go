package grammar

import (
	"math/bits"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/thimble/thimble/internal/schema"
)

// status is what a byte inside a string does.
type status uint8

const (
	invalid status = iota
	partial        // it leaves a character unfinished
	whole          // it finishes a character
	closed         // it is the closing quote
)

type stage uint8

const (
	betweenChars stage = iota
	inUTF8
	afterBackslash
	inHex
	afterHighSurrogate
)

// The first code units of the two halves of a surrogate pair, and the first after them.
const highSurrogates, lowSurrogates, afterSurrogates = 0xd800, 0xdc00, 0xe000

// charReader decodes the inside of a JSON string. It refuses a byte as soon as no valid character can follow, so
// neither bad UTF-8 nor a lone surrogate gets through.
type charReader struct {
	bits    rune // read so far
	least   rune // the smallest character that a UTF-8 sequence of this length may hold
	high    rune // the first half of a surrogate pair
	stage   stage
	missing uint8 // how many bits are to come
}

func (c *charReader) idle() bool { return c.stage == betweenChars }

// bounds returns the least and the greatest value that the bits read can become.
func (c *charReader) bounds() (lo, hi rune) {
	return c.bits << c.missing, (c.bits+1)<<c.missing - 1
}

func (c *charReader) read(b byte) (rune, status) {
	switch c.stage {
	case betweenChars:
		return c.first(b)
	case inUTF8:
		if utf8.RuneStart(b) {
			return 0, invalid
		}
		c.bits, c.missing = c.bits<<6|rune(b&0x3f), c.missing-6
		return c.checkUTF8()
	case afterHighSurrogate:
		if c.stage = afterBackslash; b == '\\' {
			return 0, partial
		}
	case afterBackslash:
		if b == 'u' {
			c.stage, c.bits, c.missing = inHex, 0, 16
			return 0, partial
		}
		if char, ok := schema.Unescape(b); ok && c.high == 0 {
			return c.finish(rune(char))
		}
	case inHex:
		return c.hex(b)
	}
	return 0, invalid
}

func (c *charReader) finish(r rune) (rune, status) {
	*c = charReader{}
	return r, whole
}

func (c *charReader) first(b byte) (rune, status) {
	switch {
	case b == '"':
		return 0, closed
	case b == '\\':
		c.stage = afterBackslash
		return 0, partial
	case b >= ' ' && b < utf8.RuneSelf:
		return rune(b), whole
	}
	length := bits.LeadingZeros8(^b)
	if length < 2 || length > utf8.UTFMax {
		return 0, invalid
	}
	c.stage, c.bits, c.missing = inUTF8, rune(b&(0x7f>>length)), uint8(6*(length-1))
	c.least = [...]rune{2: 0x80, 3: 0x800, 4: 0x10000}[length]
	return c.checkUTF8()
}

func (c *charReader) checkUTF8() (rune, status) {
	switch lo, hi := c.bounds(); {
	case hi < c.least || lo > unicode.MaxRune || lo >= highSurrogates && hi < afterSurrogates:
		return 0, invalid
	case c.missing > 0:
		return 0, partial
	}
	return c.finish(c.bits)
}

func (c *charReader) hex(b byte) (rune, status) {
	switch letter := b | 0x20; {
	case isDigit(b):
		c.bits = c.bits<<4 | rune(b-'0')
	case 'a' <= letter && letter <= 'f':
		c.bits = c.bits<<4 | rune(letter-'a'+10)
	default:
		return 0, invalid
	}
	c.missing -= 4
	switch lo, hi := c.bounds(); {
	case c.high == 0 && lo >= lowSurrogates && hi < afterSurrogates, c.high != 0 && (hi < lowSurrogates || lo >= afterSurrogates):
		return 0, invalid
	case c.missing > 0:
		return 0, partial
	case c.high != 0:
		return c.finish(utf16.DecodeRune(c.high, c.bits))
	case utf16.IsSurrogate(c.bits):
		c.stage, c.high = afterHighSurrogate, c.bits
		return 0, partial
	}
	return c.finish(c.bits)
}
