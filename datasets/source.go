package datasets

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// A source is where files that are not yet cached come from.
type source interface {
	origin(File) string
	get(context.Context, File) ([]byte, error)
}

func newSource(mirror string, wait patience) (source, error) {
	if mirror == "" {
		return newServer(nil, wait), nil
	}
	if !strings.Contains(mirror, "://") {
		return folder(mirror), nil
	}
	base, err := url.Parse(mirror)
	switch {
	case err != nil:
		return nil, fmt.Errorf("COOT_MIRROR is not a valid URL: %w", errors.Unwrap(err))
	case base.Scheme == "file" && (base.Host == "" || base.Host == "localhost"):
		return folder(base.Path), nil
	case (base.Scheme == "http" || base.Scheme == "https") && base.Host != "":
		return newServer(base, wait), nil
	}
	return nil, fmt.Errorf("COOT_MIRROR is %s: give a folder or an http or https URL", base.Redacted())
}

// A folder is a mirror on disk.
type folder string

func (d folder) origin(f File) string {
	return filepath.Join(string(d), filepath.FromSlash(f.Name))
}

func (d folder) get(_ context.Context, f File) ([]byte, error) {
	content, err := os.ReadFile(d.origin(f))
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Stat(string(d)); err != nil {
			return nil, errors.New("the folder that COOT_MIRROR names does not exist")
		}
		return nil, errors.New("not in the mirror")
	}
	return content, err
}

// patience bounds the waits of a download.
type patience struct {
	answer time.Duration // For the response to start.
	stall  time.Duration // For each stallBytes of its body.
}

const (
	stallBytes = 4 << 10
	// maxBytes bounds a file whose size the catalogue does not give.
	maxBytes = 100 << 20
)

var (
	errCutOff  = errors.New("the transfer was cut off")
	errStalled = errors.New("the transfer stalled")
	errSilent  = errors.New("the server did not answer")
	errAway    = errors.New("the mirror redirects to another address, which is not contacted while COOT_MIRROR is set")
)

// A server is a mirror's URL or, without one, the catalogue's public addresses.
type server struct {
	mirror *url.URL
	client *http.Client
	wait   patience
	hung   sync.Map // Host → the error of a wait that ran out, so that it is not waited for again.
}

func newServer(mirror *url.URL, wait patience) *server {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	// Digests are of the stored bytes, and some of the files are gzip.
	transport.DisableCompression = true
	client := &http.Client{Transport: transport}
	if mirror != nil {
		transport.Proxy = nil
		client.CheckRedirect = func(next *http.Request, via []*http.Request) error {
			if next.URL.Scheme != mirror.Scheme || next.URL.Host != mirror.Host {
				return errAway
			}
			if len(via) >= 10 {
				return errors.New("too many redirects")
			}
			return nil
		}
	}
	return &server{mirror: mirror, client: client, wait: wait}
}

func (s *server) origin(f File) string {
	if s.mirror == nil {
		return f.URL
	}
	// A mirror's credentials stay out of messages.
	public := url.URL{Scheme: s.mirror.Scheme, Host: s.mirror.Host, Path: s.mirror.Path}
	return public.JoinPath(f.Name).String()
}

func (s *server) get(ctx context.Context, f File) ([]byte, error) {
	content, err := s.download(ctx, f)
	if errors.Is(err, errCutOff) {
		return s.download(ctx, f)
	}
	return content, err
}

func (s *server) download(ctx context.Context, f File) ([]byte, error) {
	address := f.URL
	if s.mirror != nil {
		address = s.mirror.JoinPath(f.Name).String()
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	if cause, ok := s.hung.Load(request.URL.Host); ok {
		return nil, cause.(error)
	}
	giveUp := func(cause error) func() {
		return func() {
			s.hung.Store(request.URL.Host, cause)
			cancel(cause)
		}
	}

	watchdog := time.AfterFunc(s.wait.answer, giveUp(errSilent))
	response, err := s.client.Do(request)
	watchdog.Stop()
	if err != nil {
		// The wrapper would repeat the address, with any credentials in its query.
		return nil, errors.Unwrap(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}

	watchdog = time.AfterFunc(s.wait.stall, giveUp(errStalled))
	defer watchdog.Stop()
	content, err := readBody(response, f.Bytes, func() { watchdog.Reset(s.wait.stall) })
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return content, err
}

// readBody reads a response that should hold size bytes, calling progress after
// each stallBytes. It stops once there are too many, which the digest then shows.
func readBody(response *http.Response, size int64, progress func()) ([]byte, error) {
	limit := size
	if limit == 0 {
		limit = maxBytes
	}
	var content bytes.Buffer
	content.Grow(int(size) + bytes.MinRead)
	for int64(content.Len()) <= limit {
		_, err := io.CopyN(&content, response.Body, stallBytes)
		if err == io.EOF {
			break
		}
		if err != nil {
			return nil, errCutOff
		}
		progress()
	}
	// A body that only a closed connection ends can be cut off without an error.
	unframed := response.Close && response.ContentLength < 0 && len(response.TransferEncoding) == 0
	if unframed && int64(content.Len()) < size {
		return nil, errCutOff
	}
	return content.Bytes(), nil
}
