package datasets

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestOwnFiles(t *testing.T) {
	features := fixture(t, "features.mat")
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{
		"x.csv": "height,mass\n1.5,2\n3,4.5\n5,6\n7,8\n", "x.txt": "emu\ncat\ndog\n?\n",
		"y.mat": string(features), "y.txt": "emu\n?\nemu\n",
	} {
		mustWrite(t, name, []byte(content))
	}
	s := mustStore(t, t.TempDir(), t.TempDir())
	x, errX := s.LoadLabelled(t.Context(), "x.csv", "x.txt")
	y, errY := s.LoadLabelled(t.Context(), "y.mat:fts", "y.txt")
	if err := errors.Join(errX, errY); err != nil {
		t.Fatal(err)
	}
	if x.X.At(1, 1) != 4.5 || !slices.Equal(x.Labels, []int{2, 0, 1, Unknown}) || !slices.Equal(x.ColNames, []string{"height", "mass"}) {
		t.Errorf("x is %+v", x)
	}
	if mustLoad(t, s, "x.csv").Labels != nil {
		t.Error("labels leaked into the shared unlabelled table")
	}
	if aligned, err := y.WithClassesOf(x); err != nil || !slices.Equal(aligned.Labels, []int{2, Unknown, 2}) || y.Labels[0] != 0 {
		t.Errorf("y in x's classes is %+v, %v", aligned, err)
	}
	if _, err := x.WithClassesOf(y); err == nil || !strings.Contains(err.Error(), `"cat"`) {
		t.Errorf("got %v", err)
	}

	got, err := s.Digests("y.mat:fts", "cstr", "generated/a8")
	want := map[string]string{"y.mat:fts": sha256Digest(features), "text/cstr.mat": s.files["text/cstr.mat"].Digest}
	if err != nil || !maps.Equal(got, want) {
		t.Errorf("digests %v, %v", got, err)
	}
}

func TestNamesThatCannotBeLoaded(t *testing.T) {
	s := mustStore(t, t.TempDir(), t.TempDir())
	absent := filepath.Join(t.TempDir(), "absent.csv")
	for name, want := range map[string]string{"decaf6/amazn": "decaf6/amazon", absent: "absent.csv"} {
		_, hashing := s.Digests(name)
		_, loading := s.Load(t.Context(), name)
		for _, err := range []error{hashing, loading} {
			if err == nil || !strings.Contains(err.Error(), want) || errors.As(err, new(*UnreachableError)) {
				t.Errorf("%s: got %v, want %q", name, err, want)
			}
		}
	}
	if _, err := s.Load(t.Context(), "usps"); !errors.As(err, new(*UnreachableError)) {
		t.Errorf("got %v", err)
	}
}
