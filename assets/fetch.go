package assets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/thimble/thimble/internal/store"
)

// ErrUnavailable is wrapped by the error for a model that is not in the cache and could not be downloaded.
var ErrUnavailable = errors.New("could not be downloaded")

var errOffline = errors.New("offline mode is on")

// Progress is told how much of a slow task is done.
type Progress = func(task string, done, total int64)

// Source finds models in the cache, and downloads them from huggingface.co or the mirror at $HF_ENDPOINT.
type Source struct {
	CacheDir string   // "" means $THIMBLE_CACHE, or else the user's cache folder
	Offline  bool     // never use the network
	Progress Progress // may be nil
}

// Fetch returns the paths of a model's files, by file name, each checked against its SHA-256. It downloads
// those that the cache lacks, resuming an earlier attempt, and waits if another process is doing so.
func (s Source) Fetch(ctx context.Context, name string) (paths map[string]string, err error) {
	r := find(name)
	if r == nil {
		return nil, fmt.Errorf("unknown model %q: the names are %s", name, strings.Join(Names(), ", "))
	}
	return s.fetch(ctx, r, defaultPatience)
}

func (s Source) fetch(ctx context.Context, r *release, patience patience) (map[string]string, error) {
	cache, err := store.CacheDir(s.CacheDir)
	if err != nil {
		return nil, err
	}
	if s.Progress == nil {
		s.Progress = func(string, int64, int64) {}
	}
	endpoint := cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co")
	hub, failure := url.Parse(endpoint)
	if failure != nil || hub.Host == "" || hub.Scheme != "http" && hub.Scheme != "https" {
		hub, failure = &url.URL{Scheme: "https", Host: "huggingface.co"}, errors.New("HF_ENDPOINT is not an http or https URL")
	}
	if s.Offline {
		failure = errOffline
	}

	paths := make(map[string]string, len(r.files))
	var advice strings.Builder
	for _, f := range r.files {
		path := filepath.Join(cache, "downloads", r.name+"-"+r.revision[:8], f.name)
		paths[f.name] = path
		local := f.check(path)
		if local == nil {
			continue
		}
		d := download{f, hub.JoinPath(r.repository, "resolve", r.revision, f.name), path, s.Progress, patience}
		if failure == nil {
			if failure = d.run(ctx); failure == nil {
				continue
			}
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		_ = os.MkdirAll(filepath.Dir(path), 0o755) // so that the advice can be followed as it stands
		fmt.Fprintf(&advice, "\n  get %s\n  and put it at %s", withoutUser(d.url), path)
		if errors.Is(local, errMismatch) {
			fmt.Fprintf(&advice, "\n  (the file that is there %v)", local)
		} else if !errors.Is(local, fs.ErrNotExist) {
			fmt.Fprintf(&advice, "\n  (%v)", local)
		}
	}
	if advice.Len() > 0 {
		return nil, fmt.Errorf("model %s %w: %w. To install it by hand:%s", r.name, ErrUnavailable, failure, advice.String())
	}
	return paths, nil
}

func withoutUser(address *url.URL) string {
	public := *address
	public.User = nil
	return public.String()
}
