package main

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/thimble/thimble"
	"github.com/thimble/thimble/model"
)

// modelFlags say which model is opened, and how.
type modelFlags struct {
	name, adapter, cache string
	threads, depth, bits int
	offline              bool
	index                string
	sinkMemory, sinkDisk int64 // MB
}

func (f *modelFlags) register(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVarP(&f.name, "model", "m", string(model.Smol), "smol, needle2, needle3, or the `path` of a model file")
	flags.IntVar(&f.threads, "threads", 0, "threads for arithmetic (default every core)")
	flags.IntVar(&f.depth, "depth", 0, "cut Needle 3 to this many `layers`")
	flags.StringVar(&f.adapter, "adapter", "", "pack smol with the LoRA adapter in this `file`")
	flags.IntVar(&f.bits, "bits", 0, "pack smol at 5, 6 or 8 bits (default a mix of 5 and 6)")
	flags.StringVar(&f.cache, "cache", "", "`folder` for models and sinks (default $THIMBLE_CACHE, or the user's cache)")
	flags.BoolVar(&f.offline, "offline", false, "never download")
	_ = root.RegisterFlagCompletionFunc("model", completeModel)
	_ = root.MarkPersistentFlagDirname("cache")
	f.sinkMemory, f.sinkDisk = thimble.DefaultSinkMemory>>20, thimble.DefaultSinkDisk>>20
}

// registerSinks adds the flags of commands that read tools.
func (f *modelFlags) registerSinks(flags *pflag.FlagSet) {
	flags.StringVar(&f.index, "index", "", "take embeddings and sinks from this `file`, written by \"thimble index --out\"")
	flags.Int64Var(&f.sinkMemory, "sink-memory", f.sinkMemory, "`MB` of sinks to keep in memory")
	flags.Int64Var(&f.sinkDisk, "sink-disk", f.sinkDisk, "`MB` of sinks to keep in the cache; 0 keeps none")
}

func completeModel(_ *cobra.Command, _ []string, typed string) (names []string, _ cobra.ShellCompDirective) {
	for _, family := range []model.Family{model.Smol, model.Needle2, model.Needle3} {
		if strings.HasPrefix(string(family), typed) {
			names = append(names, string(family))
		}
	}
	return names, cobra.ShellCompDirectiveDefault
}

func (f *modelFlags) check() error {
	if f.threads < 0 || f.depth < 0 {
		return usagef("--threads and --depth must not be negative")
	}
	if min(f.sinkMemory, f.sinkDisk) < 0 || max(f.sinkMemory, f.sinkDisk) > 1<<30 {
		return usagef("--sink-memory and --sink-disk must be from 0 to %d MB", 1<<30)
	}
	if f.index != "" {
		if _, err := os.Stat(f.index); errors.Is(err, fs.ErrNotExist) {
			return usagef("--index: there is no file %s", f.index)
		}
	}
	return nil
}

func (a *app) modelOptions() []thimble.ModelOption {
	f := a.model
	options := []thimble.ModelOption{
		thimble.WithThreads(f.threads), thimble.WithDepth(f.depth), thimble.WithAdapter(f.adapter), thimble.WithBits(f.bits),
		thimble.WithCacheDir(f.cache), thimble.WithIndexFile(f.index),
		thimble.WithSinkMemory(f.sinkMemory << 20), thimble.WithSinkDisk(f.sinkDisk << 20),
		thimble.WithProgress(a.progress), thimble.WithLogger(a.logger(slog.LevelWarn)),
	}
	if f.offline {
		options = append(options, thimble.WithOffline())
	}
	return options
}

func (a *app) logger(level slog.Level) *slog.Logger {
	return slog.New(slog.NewTextHandler(a.stderr, &slog.HandlerOptions{Level: level}))
}

func (a *app) openModel(ctx context.Context) (*thimble.Model, error) {
	defer shedStartupPages()
	return thimble.Open(ctx, a.model.name, a.modelOptions()...)
}

// requestFlags say how requests are answered.
type requestFlags struct {
	set                  *pflag.FlagSet
	system               string
	facts                []string
	noDate               bool
	threshold            float64
	shortlist, maxTokens int
}

func (f *requestFlags) register(flags *pflag.FlagSet) {
	f.set = flags
	flags.StringVar(&f.system, "system", "", "system `text`")
	flags.StringArrayVar(&f.facts, "fact", nil, "a fact as `key=value`, such as locale=en-GB (repeatable)")
	flags.BoolVar(&f.noDate, "no-date", false, "leave out the date fact")
	flags.Float64Var(&f.threshold, "threshold", 0, "withhold calls below this `confidence`, from 0 to 1 (default the model's own)")
	flags.IntVar(&f.shortlist, "shortlist", thimble.DefaultShortlist, "how many tools the model sees; more are ranked")
	flags.IntVar(&f.maxTokens, "max-tokens", 0, "fail when an answer takes more tokens (default the model's own)")
}

func (f *requestFlags) options() ([]thimble.Option, error) {
	options := []thimble.Option{thimble.WithSystem(f.system), thimble.WithShortlist(f.shortlist), thimble.WithMaxTokens(f.maxTokens)}
	for _, fact := range f.facts {
		key, value, ok := strings.Cut(fact, "=")
		if !ok || key == "" {
			return nil, usagef("--fact %q must look like key=value", fact)
		}
		options = append(options, thimble.WithFact(key, value))
	}
	if f.noDate {
		options = append(options, thimble.WithoutDate())
	}
	if f.set.Changed("threshold") {
		options = append(options, thimble.WithThreshold(f.threshold))
	}
	return options, nil
}
