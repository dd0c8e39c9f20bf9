package kernel

import "golang.org/x/sys/unix"

// useHugePages saves most of the page faults on first touch. It is only a hint,
// so a refusal is ignored.
func useHugePages(memory []byte) { _ = unix.Madvise(memory, unix.MADV_HUGEPAGE) }
