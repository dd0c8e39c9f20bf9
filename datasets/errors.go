package datasets

import (
	"fmt"
	"strings"
)

// An UnreachableError lists files that are not cached and could not be fetched.
// A run may go on without them.
type UnreachableError struct {
	Missing []Missing
}

// Missing is one file that could not be fetched.
type Missing struct {
	File
	Cause string // Such as "not in the mirror".
}

func (e *UnreachableError) Error() string {
	var text strings.Builder
	text.WriteString("data cannot be reached:\n")
	for _, m := range e.Missing {
		fmt.Fprintf(&text, "  %s: %s\n", m.Name, m.Cause)
	}
	return text.String() + e.Remedy()
}

// Remedy says how to get the files. It holds no local path, so it can be stored
// in a report.
func (e *UnreachableError) Remedy() string {
	var text strings.Builder
	text.WriteString("To get the files, run `coot data fetch` online with COOT_MIRROR unset, " +
		"or save them under these names in the folder that COOT_MIRROR names:")
	for _, m := range e.Missing {
		fmt.Fprintf(&text, "\n  %s from %s", m.Name, m.URL)
	}
	return text.String()
}

// A DigestError reports a file whose content is not what the catalogue pins.
// No run may go on with it.
type DigestError struct {
	File   File
	Origin string // The path or address it was read from.
	Got    string
	remedy string
}

func (e *DigestError) Error() string {
	return fmt.Sprintf("%s has the wrong digest: %s is %s, the catalogue pins %s; %s",
		e.File.Name, e.Origin, e.Got, e.File.Digest, e.remedy)
}
