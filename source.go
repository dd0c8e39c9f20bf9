// Package coot identifies the source code that a binary was built from. The
// solver library is coot/solver, and the command is coot/cmd/run.
package coot

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"sync"
)

// Everything that can change a cell's result lies in these folders. Reports,
// configs and the command line do not, so editing them recomputes nothing.
//
//go:embed go.sum datasets experiments internal solver
var sources embed.FS

// SourceHash is a digest of the code that computes cells. It needs no help
// from the build command, so no way of building can leave it stale.
var SourceHash = sync.OnceValue(func() string { return hashSources(sources) })

func hashSources(tree fs.FS) string {
	h := sha256.New()
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == "testdata" || name == "internal/record"):
			return fs.SkipDir
		case entry.IsDir() || strings.HasSuffix(name, "_test.go") || path.Ext(name) == ".md":
			return nil
		}
		content, err := fs.ReadFile(tree, name)
		fmt.Fprintf(h, "%s %d\n%s", name, len(content), content)
		return err
	})
	if err != nil {
		panic(err) // Embedded files are always readable.
	}
	return hex.EncodeToString(h.Sum(nil))
}
