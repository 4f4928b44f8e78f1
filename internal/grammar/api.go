package grammar

import "github.com/thimble/thimble/tokenizer"

// Matcher follows one answer. It is not safe for concurrent use.
type Matcher struct{}

// Mark is a point to which a Matcher can return.
type Mark struct{}

// NewMatcher starts an answer over the offered tools.
func NewMatcher(offered []*Tool, options Options) *Matcher { panic("unwritten") }

// Try judges a token's bytes and changes nothing. An empty piece is Refused.
func (m *Matcher) Try(piece []byte) Verdict { panic("unwritten") }

// Accept judges a token's bytes and, unless they are Refused, takes them.
func (m *Matcher) Accept(piece []byte) Verdict { panic("unwritten") }

// Mark returns the present point. It allocates nothing.
func (m *Matcher) Mark() Mark { panic("unwritten") }

// Restore goes back to an earlier point. Marks taken after that point become invalid.
func (m *Matcher) Restore(mark Mark) { panic("unwritten") }

// Done reports whether the answer's last bracket has been accepted.
func (m *Matcher) Done() bool { panic("unwritten") }

// Text returns the bytes accepted. They are valid until the next Restore.
func (m *Matcher) Text() []byte { panic("unwritten") }

// Violations lists the values so far that their schemas do not allow.
func (m *Matcher) Violations() []Violation { panic("unwritten") }

// Position says where the next byte falls.
func (m *Matcher) Position() Position { panic("unwritten") }

// Path returns the path of the value being read, such as "guests[0].name".
func (m *Matcher) Path() string { panic("unwritten") }

// Forced appends the bytes that every fitting answer has next, in their usual spelling.
func (m *Matcher) Forced(dst []byte) []byte { panic("unwritten") }

// Choices appends the ways to finish the present name, key or value, in declared order, if they are finite:
// tool names, keys not yet used, enum options, true and false. Each is the bytes still to come, with any closing quote.
func (m *Matcher) Choices(dst []string) []string { panic("unwritten") }

// Vocabulary is a tokenizer prepared for masks. Making one costs nothing; keep one for each model. It is safe for concurrent use.
type Vocabulary struct{}

// NewVocabulary wraps a tokenizer.
func NewVocabulary(tokens tokenizer.Tokenizer) *Vocabulary { panic("unwritten") }

// Mask appends the ids of the tokens whose verdict is least or better, in no set order. Choose from Mask(Breaks),
// which is empty only when Done: choosing from Mask(Fits) can slide to another value, and it may be empty.
func (m *Matcher) Mask(dst []int32, v *Vocabulary, least Verdict) []int32 { panic("unwritten") }
