package matrixfile

import (
	"fmt"
	"slices"
	"strconv"
)

// Where a column goes, if not to a column of the matrix.
const (
	toNowhere = -1 - iota
	toRowNames
	toLabels
)

var pandasIndex = pattern(`^Unnamed: 0(\.\d+)?$`)

// findColumn finds the sheet's column with a name, or else a number from 1.
func (l *layout) findColumn(name string) (int, error) {
	names := texts(l.header)
	if j := slices.Index(names, name); j >= 0 {
		if slices.Contains(names[j+1:], name) {
			return 0, fmt.Errorf("two columns are called %q; give its number instead", name)
		}
		return l.left + j, nil
	}
	if n, err := strconv.Atoi(name); err == nil && n > l.left && n <= l.right {
		return n - 1, nil
	}
	if names == nil {
		return 0, fmt.Errorf("there is no header to find %q in; give a number from %d to %d", name, l.left+1, l.right)
	}
	return 0, fmt.Errorf("there is no column %q; the columns are %s", name, quoteSome(names))
}

// claimColumns marks the columns that the options keep out of the matrix.
func (l *layout) claimColumns(opt Options) error {
	l.targets = append(slices.Repeat([]int{toNowhere}, l.left), make([]int, l.width())...)
	for _, name := range opt.SkipColumns {
		j, err := l.findColumn(name)
		if err != nil {
			return fmt.Errorf("--skip-columns%s: %w", opt.Suffix, err)
		}
		l.targets[j] = toNowhere
	}
	if opt.LabelColumn != "" {
		j, err := l.findColumn(opt.LabelColumn)
		if err != nil {
			return fmt.Errorf("--label-column%s: %w", opt.Suffix, err)
		}
		l.targets[j] = toLabels
	}
	if opt.RowNames == Yes && l.targets[l.left] < 0 {
		return fmt.Errorf("--row-names%s is yes, but another flag claims the first column", opt.Suffix)
	}
	return nil
}

// numberColumns gives each remaining column its place in the matrix.
func (l *layout) numberColumns(Options) error {
	if l.rowNames {
		l.targets[l.left] = toRowNames
	}
	for j := l.left; j < l.right; j++ {
		switch {
		case l.targets[j] < 0:
		case l.rowNames && l.header != nil && pandasIndex().MatchString(l.header[j-l.left].text):
			l.targets[j] = toNowhere
			l.notes = append(l.notes, fmt.Sprintf("old index %q skipped", l.header[j-l.left].text))
		default:
			l.targets[j] = l.columns
			l.columns++
		}
	}
	_, err := countCells(len(l.records), l.columns)
	return err
}
