package datasets

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"coot/internal/stream"
)

const (
	generatedPrefix = "generated/"
	digitsPerClass  = 600
	maxViewEntries  = 1 << 26
)

// IsGenerated reports whether name is that of generated, not real, data.
func IsGenerated(name string) bool { return strings.HasPrefix(name, generatedPrefix) }

// A view's name gives its scene (1 if left out), a letter for its network, its
// columns, and its rows per class (100 if left out).
var viewName = regexp.MustCompile(`^(?:scene([1-9]\d{0,5})-)?([a-z])([1-9]\d{0,4})(?:x([1-9]\d{0,3}))?$`)

// generator returns the function that makes a generated table. The table depends
// on its name alone: like a real data set, it is a fixed pool to draw from.
func generator(name string) (func(context.Context) *Table, error) {
	short := strings.TrimPrefix(name, generatedPrefix)
	if frame, ok := map[string]digitFrame{"digits28": withMargin, "digits16": fillingFrame}[short]; ok {
		return func(context.Context) *Table { return frame.generate(stream.New(0, name), digitsPerClass) }, nil
	}
	parts := viewName.FindStringSubmatch(short)
	if parts == nil {
		return nil, fmt.Errorf("unknown generated data set %q: use generated/digits28, generated/digits16, "+
			"or a letter and a number of columns, such as generated/a4096", name)
	}
	number := func(digits string, unset int) int {
		if n, err := strconv.Atoi(digits); err == nil {
			return n
		}
		return unset
	}
	const classes = 10
	id, network, cols, perClass := number(parts[1], 1), parts[2], number(parts[3], 0), number(parts[4], 100)
	if classes*perClass*cols > maxViewEntries {
		return nil, fmt.Errorf("%s would have %d×%d entries; the limit is %d", name, classes*perClass, cols, maxViewEntries)
	}
	return func(ctx context.Context) *Table {
		return newScene(stream.New(0, "scene", id), classes).view(ctx, stream.New(0, "view", id, network, cols), perClass, cols)
	}, nil
}
