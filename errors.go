package thimble

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/thimble/thimble/internal/decode"
	"github.com/thimble/thimble/tools"
)

// Limits on input. Input past a limit is refused with an [InputError], never cut.
const (
	// MaxRequestBytes bounds a request, the system text, and the results of one step. The model's context may bound them sooner.
	MaxRequestBytes = 32 << 10
	// MaxTools bounds the tools of one agent.
	MaxTools = tools.MaxTools
	// MaxOffered bounds the tools that the model sees at once.
	MaxOffered = 256
	// MaxHistory bounds the messages given to [Agent.Resume].
	MaxHistory = 1024
)

// Failures at run time. Test for them with [errors.Is].
var (
	// ErrClosed reports that the model was closed before or during a request.
	ErrClosed = errors.New("the model is closed")
	// ErrTruncated reports that the answer did not end within its token budget. See [WithMaxTokens].
	ErrTruncated = decode.ErrTruncated
	// ErrMalformed reports an answer that went round in circles, or that no token could continue.
	ErrMalformed = decode.ErrMalformed
	// ErrNoEmbeddings reports that the model has no retrieval head.
	ErrNoEmbeddings = errors.New("the model has no retrieval head")
	// ErrNoRecord reports that extraction found nothing to deliver.
	ErrNoRecord = errors.New("no record was extracted")
	// ErrDenied marks the result of a call that the [Approver] denied.
	ErrDenied = errors.New("the call was denied")
)

// Values of [InputError.Code].
const (
	CodeInvalidRequest  = "invalid_request"  // the request or the history
	CodeInvalidTool     = "invalid_tool"     // a tool, or the set of tools
	CodeInvalidOption   = "invalid_option"   // an option
	CodeContextOverflow = "context_overflow" // too much text for a limit or for the model's context
)

// InputError reports input that cannot be used. Sending the same input again cannot help.
// Any other error is a failure at run time.
type InputError struct {
	Code    string
	Message string
}

// Error returns the message.
func (e *InputError) Error() string { return e.Message }

func badInput(code, format string, args ...any) error {
	return &InputError{Code: code, Message: fmt.Sprintf(format, args...)}
}

// checkText refuses text that is too long or is not UTF-8.
func checkText(what, text string) error {
	if len(text) > MaxRequestBytes {
		return badInput(CodeContextOverflow, "%s has %d bytes; the limit is %d", what, len(text), MaxRequestBytes)
	}
	if !utf8.ValidString(text) {
		return badInput(CodeInvalidRequest, "%s is not valid UTF-8", what)
	}
	return nil
}
