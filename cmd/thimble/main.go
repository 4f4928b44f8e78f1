// Thimble turns a sentence into tool calls, on this machine. Run "thimble help" for the commands.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/thimble/thimble"
	"github.com/thimble/thimble/internal/version"
	"github.com/thimble/thimble/progress"
)

func main() {
	tuneCollector()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// app is what all commands share: the streams, and the flags that mean the same everywhere.
type app struct {
	stdin    io.Reader
	stdout   *output
	stderr   io.Writer
	progress thimble.Progress
	json     bool
	model    modelFlags
}

// run executes a command line and returns its exit status.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{stdin: stdin, stdout: &output{to: stdout}, stderr: stderr, progress: progress.Bar(stderr)}
	root := a.rootCommand()
	root.SetArgs(append([]string{}, args...))
	root.SetOut(a.stdout)
	root.SetErr(stderr)
	parsed := false
	root.PersistentPreRunE = func(*cobra.Command, []string) error {
		parsed = true
		shedStartupPages()
		return a.model.check()
	}
	command, err := root.ExecuteContextC(ctx)
	if err != nil && !parsed {
		err = usagef("%v\nRun \"%s --help\" for usage.", err, command.CommandPath())
	}
	if a.stdout.err != nil {
		err = fmt.Errorf("writing the result: %w", a.stdout.err)
	}
	return a.report(ctx, err)
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "thimble",
		Short: "Turn a sentence into tool calls, on this machine",
		Long: `Thimble turns a sentence into tool calls, on this machine.

Results go to stdout and progress to stderr. The exit status is 0 for success, 1 for a failure,
2 for bad usage or input, 3 when no tool fits, 4 when a call is withheld, and 5 when a tool
fails or is denied. With --json, 3 and 4 are 0, since the reply says which it was.

THIMBLE_CACHE moves the cache, THIMBLE_KERNEL forces a kernel tier, and HF_ENDPOINT names a hub mirror.`,
		Example: `  echo '[{"name": "set_timer", "description": "Start a timer.", "parameters": {"type": "object",
    "properties": {"minutes": {"type": "integer"}}, "required": ["minutes"]}}]' > tools.json
  thimble call --tools tools.json "set a timer for 12 minutes"
  thimble serve --tools tools.json`,
		Version:       fmt.Sprintf("%s %s %s/%s", version.String(), runtime.Version(), runtime.GOOS, runtime.GOARCH),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print JSON, one value a line")
	a.model.register(root)
	root.AddCommand(a.callCommand(), a.chatCommand(), a.extractCommand(), a.inspectCommand(), a.rankCommand(),
		a.indexCommand(), a.evalCommand(), a.benchCommand(), a.fetchCommand(), a.serveCommand())
	return root
}
