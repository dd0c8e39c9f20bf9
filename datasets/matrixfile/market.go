package matrixfile

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"
)

const marketBanner = "%%matrixmarket"

func isMatrixMarket(text string) bool {
	return len(text) >= len(marketBanner) && strings.EqualFold(text[:len(marketBanner)], marketBanner)
}

// marketMirrors holds what each symmetry multiplies an entry by to get its mirror image.
var marketMirrors = map[string]float64{"general": 0, "symmetric": 1, "hermitian": 1, "skew-symmetric": -1}

// market is a Matrix Market file being read.
type market struct {
	coordinates, pattern bool
	mirror               float64
	matrix               *mat.Dense
	left                 int // Entries still to come.
	row, col             int // Of the next entry in the array format.
	side                 int // The sign of row − col in a symmetric file's entries.
}

// readMatrixMarket reads NIST's exchange format. Repeated entries add up.
func readMatrixMarket(text string) (*mat.Dense, error) {
	banner, body, _ := strings.Cut(text, "\n")
	words := firstFields(nil, strings.ToLower(banner))
	if len(words) != 5 || words[0] != marketBanner || words[1] != "matrix" {
		return nil, errors.New("line 1 is not a Matrix Market banner such as %%MatrixMarket matrix coordinate real general")
	}
	mirror, known := marketMirrors[words[4]]
	m := market{coordinates: words[2] == "coordinate", pattern: words[3] == "pattern", mirror: mirror}
	if !known || !m.coordinates && (words[2] != "array" || m.pattern) ||
		!slices.Contains([]string{"real", "double", "integer", "unsigned-integer", "pattern"}, words[3]) {
		return nil, fmt.Errorf("line 1: %.60q is not a kind of real matrix", strings.Join(words[2:], " "))
	}
	number := 1
	for line := range strings.Lines(body) {
		number++
		var err error
		switch words = firstFields(words, line); {
		case len(words) == 0 || words[0][0] == '%':
		case m.matrix == nil:
			err = m.readSize(words, len(body))
		default:
			err = m.readEntry(words)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d (%.40q): %w", number, strings.TrimSpace(line), err)
		}
	}
	if m.matrix == nil || m.left > 0 {
		return nil, fmt.Errorf("%w: it ends before its last entry", errTruncated)
	}
	return m.matrix, nil
}

// firstFields splits a line into buffer, stopping once it is plainly too long.
func firstFields(buffer []string, line string) []string {
	buffer = buffer[:0]
	for word := range strings.FieldsSeq(line) {
		if buffer = append(buffer, word); len(buffer) > 5 {
			break
		}
	}
	return buffer
}

func (m *market) readSize(words []string, bytesLeft int) error {
	var size []int
	for _, word := range words {
		n, err := strconv.Atoi(word)
		if err != nil || n < 0 {
			return fmt.Errorf("%.40q is not a size", word)
		}
		size = append(size, n)
	}
	if m.coordinates && len(size) != 3 || !m.coordinates && len(size) != 2 {
		return errors.New("expected the numbers of rows and columns, and in the coordinate format of entries")
	}
	rows, cols := size[0], size[1]
	cells, err := countCells(rows, cols)
	switch {
	case err != nil:
		return err
	case m.mirror != 0 && rows != cols:
		return errors.New("a symmetric matrix must be square")
	case m.coordinates:
		m.left = size[2]
	case m.mirror != 0:
		m.left = rows * (rows + int(m.mirror)) / 2
		m.row = m.topRow()
	default:
		m.left = cells
	}
	if m.left > bytesLeft/2 {
		return fmt.Errorf("%w: it is too short for %d entries", errTruncated, m.left)
	}
	if err := checkSparse(rows, cols, m.left); err != nil {
		return err
	}
	m.matrix = mat.NewDense(rows, cols, nil)
	return nil
}

// topRow is where the array format starts the current column.
func (m *market) topRow() int {
	switch m.mirror {
	case 1:
		return m.col
	case -1:
		return m.col + 1
	}
	return 0
}

func (m *market) readEntry(words []string) error {
	if m.left--; m.left < 0 {
		return errors.New("there are more entries than the size line says")
	}
	rows, cols := m.matrix.Dims()
	i, j := m.row, m.col
	if m.coordinates {
		if len(words) < 2 {
			return errors.New("expected a row and a column")
		}
		i, _ = strconv.Atoi(words[0])
		j, _ = strconv.Atoi(words[1])
		if i < 1 || i > rows || j < 1 || j > cols {
			return fmt.Errorf("expected a row from 1 to %d and a column from 1 to %d", rows, cols)
		}
		i, j, words = i-1, j-1, words[2:]
	} else if m.row++; m.row == rows {
		m.col++
		m.row = m.topRow()
	}
	v, ok := 1.0, m.pattern && len(words) == 0
	if !m.pattern && len(words) == 1 && !strings.Contains(words[0], ",") {
		v, ok = parseNumber(words[0], '.')
	}
	if !ok {
		return fmt.Errorf("row %d, column %d: expected one number, or none in a pattern", i+1, j+1)
	}
	m.matrix.Set(i, j, m.matrix.At(i, j)+v)
	if m.mirror != 0 && i != j {
		if m.side*(i-j) < 0 {
			return errors.New("a symmetric file must list one triangle only")
		}
		m.side = i - j
		m.matrix.Set(j, i, m.matrix.At(j, i)+m.mirror*v)
	}
	return nil
}
