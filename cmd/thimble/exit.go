package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/thimble/thimble"
)

// status is an exit status. As an error, it is an outcome that has been printed already.
type status int

const (
	exitFailure     status = 1
	exitUsage       status = 2
	exitNoCall      status = 3
	exitWithheld    status = 4
	exitToolFailed  status = 5
	exitInterrupted status = 130
)

func (s status) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// usagef reports flags or input that cannot be used.
func usagef(format string, args ...any) error {
	return &thimble.InputError{Code: thimble.CodeInvalidOption, Message: fmt.Sprintf(format, args...)}
}

// report prints an error and returns its exit status.
func (a *app) report(ctx context.Context, err error) int {
	if err == nil {
		return 0
	}
	if s, printed := errors.AsType[status](err); printed {
		return int(s)
	}
	if isTerminal(a.stderr) {
		fmt.Fprint(a.stderr, "\r\x1b[K") // an unfinished progress bar
	}
	if ctx.Err() != nil {
		a.warn("interrupted")
		return int(exitInterrupted)
	}
	a.warn(err)
	if _, bad := errors.AsType[*thimble.InputError](err); bad {
		return int(exitUsage)
	}
	return int(exitFailure)
}

// statusOf returns the outcome of a reply, or nil for success.
func (a *app) statusOf(reply *thimble.Reply) error {
	for _, result := range reply.Results {
		if result.Err != nil {
			return exitToolFailed
		}
	}
	switch {
	case a.json:
		return nil
	case len(reply.Withheld) > 0:
		return exitWithheld
	case len(reply.Calls)+len(reply.Results) == 0:
		return exitNoCall
	}
	return nil
}
