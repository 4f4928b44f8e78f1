package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/thimble/thimble"
	"github.com/thimble/thimble/internal/jsonout"
)

// output remembers the first failed write, so that a full disk is not a success.
type output struct {
	to  io.Writer
	err error
}

func (o *output) Write(p []byte) (n int, err error) {
	if o.err == nil {
		n, o.err = o.to.Write(p)
	}
	return n, o.err
}

// printf prints a line of readable output.
func (a *app) printf(format string, args ...any) {
	fmt.Fprintln(a.stdout, printable(fmt.Sprintf(format, args...)))
}

func (a *app) warn(parts ...any) {
	fmt.Fprintln(a.stderr, "thimble:", printable(fmt.Sprint(parts...)))
}

// printable escapes what would steer a terminal, as JSON does. Tools and their results are other people's text.
func printable(text string) string {
	var out strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func formatCall(call thimble.Call) string {
	var arguments bytes.Buffer
	if json.Compact(&arguments, call.Arguments) != nil {
		return call.Name
	}
	return call.Name + " " + arguments.String()
}

// count returns a number with its noun.
func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// printReply prints a reply, or with --json the failure that came instead. It returns err.
func (a *app) printReply(reply *thimble.Reply, err error) error {
	switch {
	case a.json && reply == nil:
		_ = jsonout.Write(a.stdout, thimble.FailedReply(err))
	case a.json:
		if err := jsonout.Write(a.stdout, reply); err != nil {
			return err
		}
	case reply != nil:
		a.printCalls(reply)
		a.printNotes(reply)
	}
	return err
}

func (a *app) printCalls(reply *thimble.Reply) {
	for _, result := range reply.Results {
		var text string
		if result.Err != nil {
			text = "error: " + result.Err.Error()
		} else if json.Unmarshal(result.Value, &text) != nil {
			text = string(result.Value)
		}
		a.printf("%s\n  -> %s", formatCall(result.Call), strings.ReplaceAll(text, "\n", "\n     "))
	}
	if len(reply.Results) == 0 {
		for _, call := range reply.Calls {
			a.printf("%s", formatCall(call))
		}
	}
	for _, call := range reply.Withheld {
		a.printf("withheld: %s", formatCall(call.Call))
		for _, reason := range call.Reasons {
			a.printf("  %s (%s)", reason.Message, reason.Code)
		}
	}
	if reply.Text != "" {
		a.printf("%s", reply.Text)
	} else if len(reply.Results)+len(reply.Calls)+len(reply.Withheld) == 0 {
		a.printf("no call")
	}
}

// printNotes tells on stderr what a person would want to know beside the result.
func (a *app) printNotes(reply *thimble.Reply) {
	notes := []string{fmt.Sprintf("confidence %.2f, %d ms", reply.Confidence, reply.Timings.Answer().Milliseconds())}
	if reply.NoToolNear {
		notes = append(notes, "no tool is near the request")
	}
	if reply.StepLimit {
		notes = append(notes, "stopped at the step limit")
	}
	if len(reply.Unused) > 0 {
		notes = append(notes, "this model did not read: "+strings.Join(reply.Unused, ", "))
	}
	fmt.Fprintf(a.stderr, "(%s)\n", strings.Join(notes, "; "))
}
