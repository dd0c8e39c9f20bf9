// Package kernel holds the vector routines that the solvers spend their time
// in. Each has a portable twin, and the AVX2 and AVX-512 versions give
// identical bits.
package kernel

//go:generate go run -C gen . -out ../asm_amd64.s -stubs ../asm_amd64.go -pkg kernel

import (
	"fmt"
	"os"
	"slices"
	"unsafe"
)

type level int

const (
	portable level = iota
	avx2
	avx512
)

var levelNames = []string{"portable", "avx2", "avx512"}

var active, errChoice = choose(os.Getenv("COOT_KERNEL"))

func choose(name string) (level, error) {
	best := supported()
	if name == "" {
		return best, nil
	}
	asked := level(slices.Index(levelNames, name))
	switch {
	case asked < 0:
		return best, fmt.Errorf("COOT_KERNEL is %q; use avx512, avx2 or portable", name)
	case asked > best:
		return best, fmt.Errorf("COOT_KERNEL is %q, but the best that runs here is %s", name, levelNames[best])
	}
	return asked, nil
}

// Name reports the kernels in use: "avx512", "avx2" or "portable".
func Name() string { return levelNames[active] }

// Err reports a COOT_KERNEL setting that could not be honoured.
func Err() error { return errChoice }

// Resize returns s with length n, reusing its memory when it can. New memory
// is zero; reused memory keeps what it held.
func Resize[T any](s []T, n int) []T {
	if cap(s) < n {
		s = make([]T, n)
		if bytes := n * int(unsafe.Sizeof(s[0])); bytes >= 4<<20 {
			useHugePages(unsafe.Slice((*byte)(unsafe.Pointer(&s[0])), bytes))
		}
	}
	return s[:n]
}
