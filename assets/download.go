package assets

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/thimble/thimble/internal/store"
)

// patience is how long a download waits for a byte, and before it tries again.
type patience struct{ stall, pause time.Duration }

var defaultPatience = patience{stall: 30 * time.Second, pause: time.Second}

// maxSetbacks is how many attempts in a row may get no further than an earlier one.
const maxSetbacks = 3

var errStalled = errors.New("the server sent nothing for too long")

// download fetches one file into path+".part", which outlives a failure or a kill, and then renames it.
type download struct {
	file
	url      *url.URL
	path     string
	progress Progress
	patience
}

func (d download) run(ctx context.Context) error {
	unlock, err := store.Lock(ctx, d.path)
	if err != nil {
		return err
	}
	defer unlock()
	local := d.check(d.path)
	if local == nil {
		return nil // the lock's last holder fetched it
	}
	part, err := os.OpenFile(d.path+".part", os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	defer part.Close()
	resumed, err := d.complete(ctx, part)
	if resumed && errors.Is(err, errMismatch) {
		_, err = d.complete(ctx, part) // the earlier part may have been at fault
	}
	if err != nil {
		return err
	}
	if errors.Is(local, errMismatch) { // someone may have put it there, and have no other copy
		if err := os.Rename(d.path, d.path+".rejected"); err != nil {
			return err
		}
	}
	if err := store.Commit(part, d.path); err != nil {
		return err
	}
	if info, err := os.Stat(d.path); err == nil {
		d.writeStamp(d.path, info)
	}
	return nil
}

// complete fills part and verifies it, emptying it if it is wrong. It reports whether part had content before.
func (d download) complete(ctx context.Context, part *os.File) (resumed bool, err error) {
	have, err := part.Seek(0, io.SeekEnd)
	if err != nil {
		return false, err
	}
	resumed = have > 0
	for furthest, setbacks := have, 0; have < d.size; {
		retry, err := d.attempt(ctx, part, &have)
		if err == nil {
			break
		}
		if setbacks++; have > furthest {
			furthest, setbacks = have, 0
		}
		if !retry || setbacks == maxSetbacks {
			return resumed, err
		}
		select {
		case <-ctx.Done():
			return resumed, ctx.Err()
		case <-time.After(time.Duration(setbacks) * d.pause):
		}
	}
	if err = d.verify(part.Name()); errors.Is(err, errMismatch) {
		err = errors.Join(fmt.Errorf("what %s sent as %s %w", d.url.Host, d.name, err), part.Truncate(0))
	}
	return resumed, err
}

// attempt makes one request for the bytes from *have on, and keeps *have at the length of part.
func (d download) attempt(ctx context.Context, part *os.File, have *int64) (retry bool, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(d.stall, func() { cancel(errStalled) })
	defer watchdog.Stop()

	response, err := d.get(ctx, *have)
	if err != nil {
		return *have > 0, err // with nothing received so far, the machine is most likely offline
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	case status == http.StatusPartialContent && strings.HasPrefix(response.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", *have)):
	case status == http.StatusOK:
		*have = 0
	case status == http.StatusPartialContent || status == http.StatusRequestedRangeNotSatisfiable:
		*have = 0
		return true, fmt.Errorf("%s could not resume %s", d.url.Host, d.name)
	default:
		return status == http.StatusTooManyRequests || status >= 500, fmt.Errorf("%s answered %d %s", d.url.Host, status, http.StatusText(status))
	}
	if err := part.Truncate(*have); err != nil {
		return false, err
	}

	body := io.LimitReader(response.Body, d.size-*have)
	buffer := make([]byte, 256<<10)
	for task := "downloading " + d.name; ; {
		watchdog.Reset(d.stall)
		n, readErr := body.Read(buffer)
		watchdog.Stop()
		if _, err := part.WriteAt(buffer[:n], *have); err != nil {
			return false, err
		}
		*have += int64(n)
		d.progress(task, *have, d.size)
		if *have == d.size {
			return false, nil
		}
		if readErr != nil {
			return true, fmt.Errorf("%s ended after %d of %d bytes: %w", d.name, *have, d.size, readErr)
		}
	}
}

func (d download) get(ctx context.Context, from int64) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, d.url.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "thimble")
	if from > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", from))
	}
	response, err := http.DefaultClient.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("%s: %w", d.url.Host, failure.Err) // without the URL, which may be signed
	}
	return response, err
}
