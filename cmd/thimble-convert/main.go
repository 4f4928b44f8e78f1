// Command thimble-convert makes a .cact file from a Needle checkpoint, or from random numbers.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/thimble/thimble/internal/store"
	"github.com/thimble/thimble/model/cact"
	"github.com/thimble/thimble/model/convert"
)

func main() { os.Exit(run(os.Args[1:], os.Stdout, os.Stderr)) }

// job is what the command line asks for.
type job struct {
	convert.Options
	input, random, out string
}

// run returns the exit code: 1 if converting failed, and 2 for a wrong command line.
func run(args []string, stdout, stderr io.Writer) int {
	var j job
	code := 2
	command := &cobra.Command{
		Use:   "thimble-convert CHECKPOINT --tokenizer FILE --out FILE",
		Short: "Make a .cact file from a Needle 2 or Needle 3 checkpoint. No code in a pickle is run.",
		Example: `  thimble-convert needle3.safetensors --tokenizer needle3.cact --adapter lora.safetensors --out tuned.cact
  thimble-convert needle2.pkl --tokenizer tokenizer.model --bits 4 --out needle2-w4.cact
  thimble-convert needle3.cact --depth 8 --out needle3-8.cact
  thimble-convert --random needle3 --out random.cact`,
		Args:          cobra.MaximumNArgs(1),
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				j.input = args[0]
			}
			if err := j.check(); err != nil {
				return err
			}
			code = 1
			return j.run(stdout)
		},
	}
	flags := command.Flags()
	flags.StringVarP(&j.out, "out", "o", "", "the .cact `FILE` to write")
	flags.StringVar(&j.Tokenizer, "tokenizer", "", "a SentencePiece .model, or a .cact `FILE` of the same generation")
	flags.StringVar(&j.Adapter, "adapter", "", "a LoRA adapter `FILE` to merge")
	flags.StringVar(&j.Bits, "bits", "", "`WIDTHS`: 1, ternary, 2, 3, 4, or a list such as embedding=4,mhc=4,default=2 (default: as Needle's exporter)")
	flags.IntVar(&j.Depth, "depth", 0, "keep `N` layers of Needle 3 (default: all)")
	flags.StringVar(&j.random, "random", "", "in place of a checkpoint, random weights in the shape of `MODEL`: needle2 or needle3")
	command.SetArgs(append([]string{}, args...))
	command.SetOut(stdout)
	command.SetErr(stderr)
	err := command.Execute()
	if err == nil {
		return 0
	}
	_, _ = fmt.Fprintln(stderr, "thimble-convert:", err)
	if code == 2 {
		_, _ = fmt.Fprintln(stderr, "Run thimble-convert --help for examples.")
	}
	return code
}

func (j *job) generation() int { return map[string]int{"needle2": 2, "needle3": 3}[j.random] }

func (j *job) check() error {
	switch {
	case (j.input == "") == (j.random == ""):
		return errors.New("give either a checkpoint or --random")
	case j.random != "" && j.generation() == 0:
		return fmt.Errorf("--random takes needle2 or needle3, not %q", j.random)
	case j.out == "":
		return errors.New("name the file to write with --out")
	}
	if input := store.Overwrites(j.out, j.input, j.Tokenizer, j.Adapter); input != "" {
		return fmt.Errorf("--out would overwrite the input %s", input)
	}
	return nil
}

func (j *job) convert() ([]byte, error) {
	if j.random != "" {
		return convert.Random(j.generation(), j.Options)
	}
	return convert.File(j.input, j.Options)
}

func (j *job) run(stdout io.Writer) error {
	data, err := j.convert()
	if err != nil {
		return err
	}
	model, err := cact.Parse(data)
	if err != nil {
		return err
	}
	err = store.WriteAtomic(j.out, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
	if err != nil {
		return err
	}
	c := &model.Config
	summary := fmt.Sprintf("%s: Needle %d, %d layers of width %d, %.1f MB", j.out, c.Generation, c.Layers, c.Width, float64(len(data))/1e6)
	for _, head := range c.ProbeHeads {
		summary += ", " + head.Name
	}
	_, err = fmt.Fprintln(stdout, summary)
	return err
}
