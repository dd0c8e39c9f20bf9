package matrixfile

import (
	"fmt"
	"slices"
	"strings"
)

// choose finds a part of a file, such as a variable or a sheet, by its name.
// Without a name there must be only one.
func choose(kind, name string, names []string) (int, error) {
	switch i := slices.Index(names, name); {
	case len(names) == 0:
		return 0, fmt.Errorf("the file has no %s that holds a matrix", kind)
	case name == "" && len(names) == 1:
		return 0, nil
	case name == "":
		return 0, fmt.Errorf("the file has several %ss (%s); add one to the file's name, as in FILE:%.60s", kind, quoteSome(names), names[0])
	case i < 0:
		return 0, fmt.Errorf("there is no %s %q; the choices are %s", kind, name, quoteSome(names))
	default:
		return i, nil
	}
}

// quoteSome lists the first few names for a message.
func quoteSome(names []string) string {
	const most = 12
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, fmt.Sprintf("%.60q", name))
	}
	if len(names) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(quoted, ", ")
}
