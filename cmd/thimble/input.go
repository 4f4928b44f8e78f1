package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/term"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/thimble/thimble/internal/store"
)

// Limits on input, far above real use. The SDK has its own, lower, for a request.
const (
	maxFileBytes = 256 << 20
	maxLineBytes = 1 << 20
)

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// asText reads UTF-8, or UTF-16 after a byte order mark.
func asText(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(encoding.UTF8Validator))
}

func inputError(name string, err error) error {
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		return usagef("%s is not UTF-8; save it as UTF-8", name)
	}
	if path, ok := errors.AsType[*fs.PathError](err); ok {
		err = path.Err
	}
	return usagef("%s: %v", name, err)
}

func readText(name string, r io.Reader, limit int) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(asText(r), int64(limit)+1))
	if err == nil && len(text) > limit {
		err = fmt.Errorf("it is over the limit of %d bytes", limit)
	}
	if err != nil {
		return nil, inputError(name, err)
	}
	return text, nil
}

// readFile reads a text file, which errors call name.
func readFile(name, path string, limit int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, inputError(name, err)
	}
	defer file.Close()
	return readText(name, file, limit)
}

// readSecret reads a key or token. Errors leave out the path, in case it is the secret itself.
func readSecret(flag, path string) (string, error) {
	text, err := readFile(flag, path, maxLineBytes)
	secret := strings.TrimSpace(string(text))
	if err == nil && (secret == "" || strings.ContainsAny(secret, "\r\n")) {
		err = usagef("%s: the file must hold one line", flag)
	}
	return secret, err
}

// requestText returns the words of the command line, or all of stdin if there are none.
func (a *app) requestText(ctx context.Context, args []string) (string, error) {
	if len(args) > 0 && (len(args) > 1 || args[0] != "-") {
		return strings.Join(args, " "), nil
	}
	if len(args) == 0 && isTerminal(a.stdin) {
		return "", usagef("give the text as an argument, or on stdin")
	}
	return untilDone(ctx, func() (string, error) {
		text, err := readText("stdin", a.stdin, maxLineBytes)
		request := strings.TrimSpace(strings.ReplaceAll(string(text), "\r\n", "\n"))
		if err == nil && request == "" {
			err = usagef("give the text as an argument, or on stdin")
		}
		return request, err
	})
}

// untilDone abandons a read when ctx ends, since nothing can interrupt one from stdin.
func untilDone(ctx context.Context, read func() (string, error)) (string, error) {
	var text string
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return text, err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// lineReader reads stdin a line at a time. Lines end in LF, CRLF or CR.
type lineReader struct {
	scanner *bufio.Scanner
	again   string
	err     error // why the lines ended, unless stdin did
}

func newLineReader(r io.Reader) *lineReader {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(nil, maxLineBytes)
	afterCR := false
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		start := 0
		if afterCR && bytes.HasPrefix(data, []byte("\n")) {
			start = 1
		}
		if length := bytes.IndexAny(data[start:], "\r\n"); length >= 0 {
			afterCR = data[start+length] == '\r'
			return start + length + 1, data[start : start+length], nil
		}
		// The start of a line that could not be read is not a request.
		if atEOF && scanner.Err() == nil && len(data) > start {
			return len(data), data[start:], nil
		}
		return 0, nil, nil
	})
	return &lineReader{scanner: scanner}
}

func (a *app) stdinLines() *lineReader {
	if isTerminal(a.stdin) {
		return newLineReader(a.stdin) // looking for a byte order mark would wait for three bytes
	}
	return newLineReader(asText(a.stdin))
}

// next returns a line without the space around it.
func (l *lineReader) next(ctx context.Context) (line string, ok bool) {
	if line, l.again = l.again, ""; line != "" || l.err != nil {
		return line, line != ""
	}
	line, err := untilDone(ctx, func() (string, error) {
		switch {
		case l.scanner.Scan():
			return l.scanner.Text(), nil
		case errors.Is(l.scanner.Err(), bufio.ErrTooLong):
			return "", usagef("stdin: a line is over the limit of %d bytes", maxLineBytes)
		case l.scanner.Err() != nil:
			return "", inputError("stdin", l.scanner.Err())
		}
		return "", io.EOF
	})
	if err != nil && !errors.Is(err, io.EOF) {
		l.err = err
	}
	return strings.TrimSpace(line), err == nil
}

func (l *lineReader) unread(line string) { l.again = line }

// checkOut refuses an output file that is one of the inputs.
func checkOut(out string, inputs ...string) error {
	if input := store.Overwrites(out, inputs...); input != "" {
		return usagef("--out would overwrite the input %s", input)
	}
	return nil
}
