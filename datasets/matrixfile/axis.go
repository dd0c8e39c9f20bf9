package matrixfile

import (
	"fmt"
	"slices"
	"strconv"

	"golang.org/x/text/unicode/norm"
)

// Axis is the rows or the columns of a table, to which a side file refers.
type Axis struct {
	Len   int
	Names []string // Nil if the table has none.
}

// Rows returns the table's rows as an Axis.
func (t Table) Rows() Axis { return Axis{t.Data.RawMatrix().Rows, t.RowNames} }

// Cols returns the table's columns as an Axis.
func (t Table) Cols() Axis { return Axis{t.Data.RawMatrix().Cols, t.ColNames} }

// finder looks entries up by name, or by number from 0 if there are no names.
func (a Axis) finder() func(name string) (int, error) {
	index := make(map[string]int, len(a.Names))
	for i, name := range a.Names {
		name = norm.NFC.String(name)
		if _, repeated := index[name]; repeated {
			i = -1
		}
		index[name] = i
	}
	return func(name string) (int, error) {
		if a.Names == nil {
			if i, err := strconv.Atoi(name); err == nil && i >= 0 && i < a.Len {
				return i, nil
			}
			return 0, fmt.Errorf("%.40q is unknown: the table has no names, so give a number from 0 to %d", name, a.Len-1)
		}
		switch i, ok := index[norm.NFC.String(name)]; {
		case !ok:
			return 0, fmt.Errorf("%.40q is unknown: the table has %s", name, quoteSome(a.Names))
		case i < 0:
			return 0, fmt.Errorf("%.40q is in the table more than once", name)
		default:
			return i, nil
		}
	}
}

// Place returns the position on the axis of each of n entries of a side file.
// They go by name if both sides have names, and otherwise keep their order, as
// they do under a mere index (0, 1, 2, …) that the axis does not share.
func (a Axis) Place(n int, names []string) ([]int, error) {
	if n != a.Len {
		return nil, fmt.Errorf("it has %d entries, but the table needs %d", n, a.Len)
	}
	inOrder := make([]int, n)
	for i := range inOrder {
		inOrder[i] = i
	}
	if names == nil || slices.Equal(names, a.Names) {
		return inOrder, nil
	}
	find, places, taken := a.finder(), make([]int, n), make([]bool, n)
	for i, name := range names {
		at, err := find(name)
		if err == nil && taken[at] {
			err = fmt.Errorf("%.40q is listed twice", name)
		}
		if err != nil {
			if a.Names == nil || summarise(n, func(i int) cell { return cell{text: names[i]} }).isIndex() {
				return inOrder, nil
			}
			return nil, err
		}
		places[i], taken[at] = at, true
	}
	return places, nil
}
