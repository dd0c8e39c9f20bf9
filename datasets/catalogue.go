// Package datasets supplies the data of the experiments: a catalogue of public
// files, a verified cache of them, named tables, generators and random draws.
// It knows nothing of solvers or experiments.
package datasets

import (
	"crypto/sha1"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"
)

//go:embed catalogue.toml
var catalogueTOML string

// A Collection is a group of files with the same makers.
type Collection struct {
	Name   string
	About  string
	Credit string
	Terms  string // Empty where the makers' terms are not known.
	Files  []File `toml:"file"`
}

// A File is one pinned download.
type File struct {
	Name   string // Its path in a mirror and in the cache, with slashes.
	Bytes  int64  // 0 when not known.
	Digest string // "sha256:" or "git-blob:", then hexadecimal.
	URL    string
}

// Catalogue returns every collection, sorted by name. The result is shared.
func Catalogue() []Collection { return catalogue() }

var catalogue = sync.OnceValue(func() []Collection {
	var parsed struct{ Collection []Collection }
	if _, err := toml.Decode(catalogueTOML, &parsed); err != nil {
		panic(err)
	}
	return parsed.Collection
})

// catalogueFiles returns a new index of the catalogue by file name.
func catalogueFiles() map[string]File {
	files := map[string]File{}
	for _, c := range Catalogue() {
		for _, f := range c.Files {
			files[f.Name] = f
		}
	}
	return files
}

func sha256Digest(content []byte) string {
	return fmt.Sprintf("sha256:%x", sha256.Sum256(content))
}

// check returns a *DigestError unless content, which came from origin, is this file.
func (f File) check(content []byte, origin, remedy string) error {
	var got string
	if strings.HasPrefix(f.Digest, "git-blob:") {
		blob := sha1.New()
		fmt.Fprintf(blob, "blob %d\x00", len(content))
		blob.Write(content)
		got = fmt.Sprintf("git-blob:%x", blob.Sum(nil))
	} else {
		got = sha256Digest(content)
	}
	if got != f.Digest {
		return &DigestError{File: f, Origin: origin, Got: got, remedy: remedy}
	}
	return nil
}
