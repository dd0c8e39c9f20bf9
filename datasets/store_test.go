package datasets

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"coot/internal/atomicfile"
)

var payload = bytes.Repeat([]byte("0123456789"), 2000)

func payloadFile(name string) File {
	return File{Name: name, Bytes: int64(len(payload)), Digest: sha256Digest(payload), URL: "the public address"}
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func mustStore(t *testing.T, cache, mirror string) *Store {
	t.Helper()
	s, err := NewStore(cache, mirror)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func mustWrite(t *testing.T, path string, content []byte) {
	t.Helper()
	if err := atomicfile.WriteBytes(path, content); err != nil {
		t.Fatal(err)
	}
}

func cachedFiles(s *Store) []string {
	files, _ := filepath.Glob(filepath.Join(s.Dir(), "*", "*"))
	return files
}

func cutOff(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Length", strconv.Itoa(len(payload)))
	w.Write(payload[:9000])
}

func TestFetchDownloadsOnce(t *testing.T) {
	var requests atomic.Int32
	mirror := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/base/set/a.gz":
			http.Redirect(w, r, "/moved", http.StatusFound)
		case "/moved":
			requests.Add(1)
			// Some servers label stored gzip so; it must not be unpacked.
			w.Header().Set("Content-Encoding", "gzip")
			w.Write(payload)
		}
	})
	s, f := mustStore(t, t.TempDir(), mirror+"/base/"), payloadFile("set/a.gz")
	for range 2 {
		if err := s.Fetch(t.Context(), f); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile(s.path(f)); !bytes.Equal(got, payload) || requests.Load() != 1 {
		t.Errorf("cached %d bytes after %d downloads", len(got), requests.Load())
	}
}

func TestFailedDownloadsLeaveNothing(t *testing.T) {
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("an address other than the mirror was contacted") })
	for _, tc := range []struct {
		name, want  string
		unreachable bool
		wait        patience
		handler     http.HandlerFunc
	}{
		{name: "404", want: "404 Not Found", unreachable: true, handler: http.NotFound},
		{name: "cut off", want: "cut off", unreachable: true, handler: cutOff},
		{name: "cut off with no length", want: "cut off", unreachable: true, handler: func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Transfer-Encoding", "identity")
			w.Write(payload[:9000])
		}},
		{name: "silent", want: "did not answer", unreachable: true, wait: patience{30 * time.Millisecond, time.Minute},
			handler: func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }},
		{name: "stall", want: "stalled", unreachable: true, wait: patience{time.Minute, 30 * time.Millisecond},
			handler: func(w http.ResponseWriter, r *http.Request) {
				cutOff(w, r)
				w.(http.Flusher).Flush()
				<-r.Context().Done()
			}},
		{name: "trickle", want: "stalled", unreachable: true, wait: patience{time.Minute, 30 * time.Millisecond},
			handler: func(w http.ResponseWriter, r *http.Request) {
				for ; r.Context().Err() == nil; time.Sleep(2 * time.Millisecond) {
					w.Write(payload[:1])
					w.(http.Flusher).Flush()
				}
			}},
		{name: "redirect", want: "redirects to another address", unreachable: true, handler: func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, elsewhere, http.StatusFound)
		}},
		{name: "other content", want: "wrong digest", handler: func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "Please sign in") }},
		{name: "endless", want: "wrong digest", handler: func(w http.ResponseWriter, r *http.Request) {
			for r.Context().Err() == nil {
				w.Write(payload)
			}
		}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			mirror := strings.Replace(serve(t, tc.handler), "://", "://me:secret@", 1) + "?token=secret"
			s := mustStore(t, t.TempDir(), mirror)
			if tc.wait != (patience{}) {
				s.source.(*server).wait = tc.wait
			}
			err := s.Fetch(t.Context(), payloadFile("set/a"))
			if err == nil || !strings.Contains(err.Error(), tc.want) || strings.Contains(err.Error(), "secret") {
				t.Fatalf("got %v, want %q and no credentials", err, tc.want)
			}
			if errors.As(err, new(*UnreachableError)) != tc.unreachable || errors.As(err, new(*DigestError)) == tc.unreachable {
				t.Errorf("wrong kind of error: %#v", err)
			}
			if left := cachedFiles(s); left != nil {
				t.Errorf("left %v", left)
			}
		})
	}
}

func TestCutOffTransferIsRetried(t *testing.T) {
	var tried atomic.Bool
	s := mustStore(t, t.TempDir(), serve(t, func(w http.ResponseWriter, r *http.Request) {
		if tried.Swap(true) {
			w.Write(payload)
		} else {
			cutOff(w, r)
		}
	}))
	if err := s.Fetch(t.Context(), payloadFile("set/a")); err != nil {
		t.Fatal(err)
	}
}

func TestSilentServerIsWaitedForOnce(t *testing.T) {
	s := mustStore(t, t.TempDir(), serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/set/first" {
			t.Errorf("asked again, for %s", r.URL.Path)
			return
		}
		<-r.Context().Done()
	}))
	s.source.(*server).wait.answer = 30 * time.Millisecond
	s.Fetch(t.Context(), payloadFile("set/first"))
	err := s.Fetch(t.Context(), payloadFile("set/b"), payloadFile("set/c"))
	if e, ok := errors.AsType[*UnreachableError](err); !ok || len(e.Missing) != 2 || !strings.Contains(e.Remedy(), "set/c from the public address") {
		t.Errorf("got %v", err)
	}
}

func TestCancellationIsNotUnreachable(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	s := mustStore(t, t.TempDir(), serve(t, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	}))
	if err := s.Fetch(ctx, payloadFile("set/a")); err != context.Canceled {
		t.Errorf("got %v", err)
	}
}

func TestWrongDigestOutranksUnreachable(t *testing.T) {
	mirror := t.TempDir()
	mustWrite(t, filepath.Join(mirror, "set", "bad"), payload[1:])
	err := mustStore(t, t.TempDir(), mirror).Fetch(t.Context(), payloadFile("set/absent"), payloadFile("set/bad"))
	if !errors.As(err, new(*DigestError)) || errors.As(err, new(*UnreachableError)) {
		t.Errorf("got %v", err)
	}
}

func TestDamagedCacheIsAnErrorUntilRepaired(t *testing.T) {
	mirror, f := t.TempDir(), payloadFile("set/a")
	mustWrite(t, filepath.Join(mirror, "set", "a"), payload)
	s := mustStore(t, t.TempDir(), mirror)
	if found, err := s.Verify(t.Context(), f); !found || err != nil || s.Locate(f) != InMirror {
		t.Fatalf("before fetching: %v, %v, %s", found, err, s.Locate(f))
	}
	mustWrite(t, s.path(f), payload[:100])
	_, verified := s.Verify(t.Context(), f)
	for _, err := range []error{verified, s.Fetch(t.Context(), f)} {
		if !errors.As(err, new(*DigestError)) {
			t.Errorf("got %v", err)
		}
	}
	if err := s.Repair(t.Context(), f); err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile(s.path(f)); !bytes.Equal(got, payload) {
		t.Error("not repaired")
	}
}

// Stores share nothing but the folder, as processes do.
func TestStoresShareACache(t *testing.T) {
	cache, f := t.TempDir(), payloadFile("set/a")
	mirror := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.Write(payload) })
	var group sync.WaitGroup
	for range 16 {
		s := mustStore(t, cache, mirror)
		group.Go(func() {
			for range 5 {
				if got, err := s.read(t.Context(), f); err != nil || !bytes.Equal(got, payload) {
					t.Errorf("read %d bytes: %v", len(got), err)
				}
			}
		})
	}
	group.Wait()
	if files := cachedFiles(mustStore(t, cache, mirror)); len(files) != 1 {
		t.Errorf("the cache holds %v", files)
	}
}

func TestGitBlobDigest(t *testing.T) {
	// From `echo hello | git hash-object --stdin`.
	f := File{Digest: "git-blob:ce013625030ba8dba906f756967f9e9ca394464a"}
	if f.check([]byte("hello\n"), "", "") != nil || f.check([]byte("hullo\n"), "", "") == nil {
		t.Error("the digest differs from git's")
	}
}

func TestCatalogueIsPinnedAndCredited(t *testing.T) {
	digest := regexp.MustCompile(`^(sha256:[0-9a-f]{64}|git-blob:[0-9a-f]{40})$`)
	commit := regexp.MustCompile(`^https://.*/[0-9a-f]{40}/`)
	s := mustStore(t, t.TempDir(), t.TempDir())
	for _, c := range Catalogue() {
		for _, f := range c.Files {
			if c.Credit == "" || !strings.HasPrefix(f.Name, c.Name+"/") || !digest.MatchString(f.Digest) || !commit.MatchString(f.URL) {
				t.Errorf("%s: %+v", c.Name, f)
			}
		}
	}
	for name, r := range published {
		if got := s.Files(name); len(got) != len(r.files) {
			t.Errorf("%s needs %v; the catalogue has %v", name, r.files, got)
		}
	}
}
