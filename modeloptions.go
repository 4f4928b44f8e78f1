package thimble

import (
	"log/slog"

	"github.com/thimble/thimble/kvcache"
)

// Default bounds on the sinks, the tools and prefixes that a model has read.
const (
	DefaultSinkMemory = kvcache.DefaultMaxMemory
	DefaultSinkDisk   = kvcache.DefaultMaxDisk
)

// ModelOption sets how a model is fetched, opened and run.
type ModelOption func(*modelSettings)

type modelSettings struct {
	cacheDir   string
	offline    bool
	threads    int
	depth      int
	bits       int
	adapter    string
	progress   Progress
	logger     *slog.Logger
	sessions   int
	sinkMemory int64
	sinkDisk   int64
	indexFile  string
}

func newModelSettings(options []ModelOption) (modelSettings, error) {
	s := modelSettings{sinkMemory: DefaultSinkMemory, sinkDisk: DefaultSinkDisk}
	for _, option := range options {
		option(&s)
	}
	if s.logger == nil {
		s.logger = slog.New(slog.DiscardHandler)
	}
	for _, bound := range []struct {
		name  string
		value int64
	}{
		{"threads", int64(s.threads)}, {"depth", int64(s.depth)}, {"sessions", int64(s.sessions)},
		{"sink memory", s.sinkMemory}, {"sink disk", s.sinkDisk},
	} {
		if bound.value < 0 {
			return s, badInput(CodeInvalidOption, "%s is %d; it must not be negative", bound.name, bound.value)
		}
	}
	return s, nil
}

// Progress reports long work, such as a download, packing or reading tools. A task ends when done reaches total.
// It may be called from several goroutines.
type Progress = func(task string, done, total int64)

// WithCacheDir sets the folder for downloads, packed models, sinks and embeddings.
// The default is $THIMBLE_CACHE, or else thimble in the user's cache folder.
func WithCacheDir(path string) ModelOption { return func(s *modelSettings) { s.cacheDir = path } }

// WithOffline forbids downloads. If a file is missing, the error says where to put it.
func WithOffline() ModelOption { return func(s *modelSettings) { s.offline = true } }

// WithThreads sets the threads for arithmetic. The default, 0, uses every core.
func WithThreads(threads int) ModelOption { return func(s *modelSettings) { s.threads = threads } }

// WithDepth cuts Needle 3 to that many layers. The default, 0, keeps them all.
func WithDepth(layers int) ModelOption { return func(s *modelSettings) { s.depth = layers } }

// WithBits packs smol's weights at 5, 6 or 8 bits. The default, 0, mixes 5 and 6.
func WithBits(bits int) ModelOption { return func(s *modelSettings) { s.bits = bits } }

// WithAdapter packs smol with the LoRA adapter at path in place of the embedded one.
func WithAdapter(path string) ModelOption { return func(s *modelSettings) { s.adapter = path } }

// WithProgress sets the receiver of progress reports.
func WithProgress(report Progress) ModelOption { return func(s *modelSettings) { s.progress = report } }

// WithLogger sets the logger. Requests and arguments are never logged. The default logs nothing.
func WithLogger(logger *slog.Logger) ModelOption { return func(s *modelSettings) { s.logger = logger } }

// WithSessions bounds the requests that hold working memory at once; others wait their turn.
// The default, 0, is the number of threads.
func WithSessions(sessions int) ModelOption { return func(s *modelSettings) { s.sessions = sessions } }

// WithSinkMemory bounds the bytes of sinks that stay in memory between requests.
func WithSinkMemory(bytes int64) ModelOption { return func(s *modelSettings) { s.sinkMemory = bytes } }

// WithSinkDisk bounds the bytes of sinks in the cache folder. With 0, neither sinks nor embeddings are kept there.
func WithSinkDisk(bytes int64) ModelOption { return func(s *modelSettings) { s.sinkDisk = bytes } }

// WithIndexFile reads embeddings and sinks from a file that [Agent.Index] wrote.
// Whatever the file lacks is computed as usual.
func WithIndexFile(path string) ModelOption { return func(s *modelSettings) { s.indexFile = path } }
