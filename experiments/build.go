package experiments

import (
	"cmp"
	"runtime"
	"runtime/debug"

	"github.com/klauspost/cpuid/v2"

	"coot"
	"coot/internal/cellcache"
	"coot/internal/kernel"
)

// Build says which code computes the cells, and on what.
type Build struct {
	// Code is equal for two builds only if they give the same numbers.
	Code      string
	Commit    string
	Dirty     bool
	GoVersion string
	CPU       string
}

// ThisBuild describes the running binary, made from the given commit.
func ThisBuild(commit string, dirty bool) Build {
	// The AVX-512 and AVX2 kernels agree to the bit; the portable ones round differently.
	vector := kernel.Name() != "portable"
	// From level v3 the compiler fuses multiplications with additions.
	var level string
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, s := range info.Settings {
			if s.Key == "GOAMD64" {
				level = s.Value
			}
		}
	}
	return Build{
		Code:   cellcache.Digest(coot.SourceHash(), runtime.Version(), runtime.GOARCH, level, vector),
		Commit: commit, Dirty: dirty, GoVersion: runtime.Version(), CPU: cmp.Or(cpuid.CPU.BrandName, runtime.GOARCH),
	}
}
