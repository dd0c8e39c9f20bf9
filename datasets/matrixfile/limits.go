package matrixfile

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

const (
	maxCells   = 1 << 28 // 2 GiB of float64.
	maxBytes   = 1<<31 - 1
	maxLines   = 1 << 27
	maxColumns = 1 << 22 // Of text, and entries of a list.

	// Anything may unpack to freeBytes; beyond that, to maxRatio times its
	// packed size. Real tables stay far below it; deflate bombs reach 1,000.
	freeBytes = 32 << 20
	maxRatio  = 250

	// A sparse or run-length file may stand for freeCells cells, or for
	// cellsPerEntry times the entries it lists. A row or column costs a solver
	// far more than a cell, so beyond freeSide they must not outnumber the entries.
	freeCells     = 1 << 25
	freeSide      = 1 << 20
	cellsPerEntry = 1000
)

var (
	errTooLong   = errors.New("the data is beyond the limit of 2 GiB")
	errTooWide   = fmt.Errorf("the row is beyond the limit of %d columns", maxColumns)
	errEmpty     = errors.New("the matrix is empty")
	errTruncated = errors.New("the file is cut short or corrupt")
)

// countCells multiplies a claimed shape out, refusing empty and oversized ones.
func countCells(shape ...int) (int, error) {
	cells := 1
	for _, n := range shape {
		switch {
		case n == 0:
			return 0, fmt.Errorf("%w (%s)", errEmpty, formatShape(shape))
		case n < 0 || n > maxCells/cells:
			return 0, fmt.Errorf("a shape of %s is beyond the limit of %d cells", formatShape(shape), maxCells)
		}
		cells *= n
	}
	return cells, nil
}

// checkSparse refuses a shape far larger than the entries listed for it.
func checkSparse(rows, cols, entries int) error {
	cells, err := countCells(rows, cols)
	if err == nil && cells > freeCells && cells/cellsPerEntry > entries {
		return fmt.Errorf("a shape of %d×%d with only %d entries is beyond the limit: above %d cells, one in %d must be listed",
			rows, cols, entries, freeCells, cellsPerEntry)
	}
	if err == nil && max(rows, cols) > max(freeSide, entries) {
		return fmt.Errorf("a shape of %d×%d with only %d entries is beyond the limit: a side above %d needs as many entries", rows, cols, entries, freeSide)
	}
	return err
}

func formatShape(shape []int) string {
	sides := make([]string, len(shape))
	for i, n := range shape {
		sides[i] = strconv.Itoa(n)
	}
	return strings.Join(sides, "×")
}

// checkUnpacked refuses an unpacked size out of proportion to the packed one.
func checkUnpacked(unpacked, packed int64) error {
	switch {
	case unpacked < 0 || unpacked > maxBytes:
		return errTooLong
	case unpacked > freeBytes && unpacked/maxRatio > packed:
		return fmt.Errorf("the data unpacks to more than %d MiB and %d times its size, which is the limit; if it is genuine, save it uncompressed",
			freeBytes>>20, maxRatio)
	}
	return nil
}

// ratioGuard fails as soon as a stream has unpacked too much for the input used.
type ratioGuard struct {
	unpacker io.Reader
	packed   *bytes.Reader
	unpacked int64
}

func (g *ratioGuard) Read(p []byte) (int, error) {
	n, err := g.unpacker.Read(p)
	g.unpacked += int64(n)
	if err != nil && err != io.EOF {
		return n, fmt.Errorf("%w: %v", errTruncated, err)
	}
	if tooBig := checkUnpacked(g.unpacked, g.packed.Size()-int64(g.packed.Len())); tooBig != nil {
		return n, tooBig
	}
	return n, err
}

// gunzip unpacks gzip data, and returns any other data as it is.
func gunzip(data []byte) ([]byte, error) {
	if !bytes.HasPrefix(data, []byte("\x1f\x8b")) {
		return data, nil
	}
	packed := bytes.NewReader(data)
	unpacker, err := gzip.NewReader(packed)
	if err != nil {
		return nil, fmt.Errorf("%w: %v", errTruncated, err)
	}
	return io.ReadAll(&ratioGuard{unpacker: unpacker, packed: packed})
}
