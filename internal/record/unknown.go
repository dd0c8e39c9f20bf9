package record

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Unknown is the error for a name that is not among the valid ones. It suggests
// the nearest, or lists them all when none is near.
func Unknown(what, name string, valid []string) error {
	valid = slices.Compact(slices.Sorted(slices.Values(valid)))
	if len(valid) == 0 {
		return fmt.Errorf("unknown %s %q; there are none to choose from", what, name)
	}
	distance := func(v string) int {
		if len(name) > 2 && strings.HasPrefix(v, name) {
			return 2
		}
		return levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(v))
	}
	nearest := slices.MinFunc(valid, func(a, b string) int { return distance(a) - distance(b) })
	if distance(nearest) <= max(2, len(name)/3) {
		return fmt.Errorf("unknown %s %q; did you mean %q?", what, name, nearest)
	}
	return fmt.Errorf("unknown %s %q; choose from: %s", what, name, strings.Join(valid, ", "))
}
