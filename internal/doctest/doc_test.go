package doctest

import (
	"bytes"
	"errors"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const module = "github.com/thimble/thimble"

// imports are what a snippet may use without saying so.
var imports = strings.Fields(`context embed encoding/json errors fmt log log/slog net/http os os/exec strings testing time ` +
	strings.ReplaceAll("M M/tools M/mcp M/server M/retrieval M/progress M/thimbletest M/model/convert", "M", module))

// given are the variables that a snippet may take from the text around it.
const given = `
var (
	ctx           context.Context
	m             *thimble.Model
	agent         *thimble.Agent
	reply         *thimble.Reply
	list          []*tools.Tool
	setThermostat *tools.Tool
	request       string
	err           error
)
`

func pages(t *testing.T) map[string]string {
	paths, err := filepath.Glob("../../docs/*.md")
	if err != nil || len(paths) == 0 {
		t.Fatal("no pages: ", err)
	}
	texts := map[string]string{}
	for _, path := range append(paths, "../../README.md", "../../CHANGELOG.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts[filepath.Clean(path)] = strings.ReplaceAll(string(text), "\r\n", "\n")
	}
	return texts
}

// source makes a file of a snippet. Its paragraphs are declarations, or else statements of one function.
func source(snippet string) string {
	if regexp.MustCompile(`(?m)^package `).MatchString(snippet) {
		return snippet
	}
	var declarations, statements strings.Builder
	declaration := regexp.MustCompile(`(?ms)^(?:func|type) (?:[^\n]*[^{\n]|[^\n]*\{\n.*?^\})$`)
	for _, d := range declaration.FindAllString(snippet, -1) {
		declarations.WriteString(d + "\n")
	}
	statements.WriteString(declaration.ReplaceAllString(snippet, ""))
	header := "package snippet\n"
	for _, path := range imports {
		header += fmt.Sprintf("import %q\n", path)
	}
	return fmt.Sprintf("%s%s%sfunc _() error {\n%s\nreturn nil\n}\n", header, given, &declarations, &statements)
}

func TestGoSnippetsCompile(t *testing.T) {
	listing, err := exec.Command("go", append([]string{"list", "-export", "-deps", "-f", "{{.ImportPath}}={{.Export}}"}, imports...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	exports := map[string]string{}
	for line := range bytes.Lines(listing) {
		path, file, _ := strings.Cut(strings.TrimSpace(string(line)), "=")
		exports[path] = file
	}
	files := token.NewFileSet()
	packages := importer.ForCompiler(files, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	for page, text := range pages(t) {
		for i, match := range regexp.MustCompile("(?ms)^```go\n(.*?)^```").FindAllStringSubmatch(text, -1) {
			file, err := parser.ParseFile(files, fmt.Sprintf("%s, snippet %d", page, i+1), source(match[1]), 0)
			if err != nil {
				t.Error(err)
				continue
			}
			config := types.Config{Importer: packages, Error: func(err error) {
				if e := (types.Error{}); !errors.As(err, &e) || !strings.Contains(e.Msg, "not used") {
					t.Error(err)
				}
			}}
			_, _ = config.Check("snippet", files, []*ast.File{file}, nil)
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	texts := pages(t)
	prose := func(text string) string {
		return regexp.MustCompile("(?s)```.*?```|`[^`\n]*\\]\\([^`\n]*`").ReplaceAllString(text, "")
	}
	for page, text := range texts {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(#[^)]*)?\)`).FindAllStringSubmatch(prose(text), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			anchors := map[string]bool{"": true}
			for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(prose(texts[target]), -1) {
				words := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), "")
				anchors["#"+strings.ReplaceAll(words, " ", "-")] = true
			}
			if _, err := os.Stat(target); err != nil || !anchors[link[2]] {
				t.Errorf("%s: the link to %s%s leads nowhere", page, link[1], link[2])
			}
		}
	}
}
