package matrixfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"

	"codeberg.org/sbinet/npyio/npy"
	"gonum.org/v1/gonum/mat"
)

var npyNumeric = pattern(`^'?([<>|=])([biuf])(\d\d?)'?$`)

func isNPY(data []byte) bool { return bytes.HasPrefix(data, npy.Magic[:]) }

// ReadNPY reads a NumPy array of real numbers or booleans. A vector becomes one
// column. The matrix takes over data's memory.
func ReadNPY(data []byte) (*mat.Dense, error) {
	header, body, err := splitNPY(data)
	if err != nil {
		return nil, err
	}
	match := npyNumeric().FindStringSubmatch(header.Descr.Type)
	if match == nil {
		return nil, fmt.Errorf("the array has type %.40s, not plain real numbers; save it after astype(float)", header.Descr.Type)
	}
	stored := numberType{kind: match[2][0], bigEndian: match[1] == ">"}
	if stored.size, _ = strconv.Atoi(match[3]); stored.size == 0 {
		return nil, errTruncated
	}
	if stored.kind == 'b' {
		stored.kind = 'u'
	}
	shape := header.Descr.Shape
	cells, err := countCells(shape...)
	if err != nil {
		return nil, err
	}
	if len(shape) > 2 {
		return nil, fmt.Errorf("the array is %s, not a matrix; save it after reshape(%d, -1)", formatShape(shape), shape[0])
	}
	values, err := stored.decode(body, cells)
	if err != nil {
		return nil, err
	}
	switch {
	case len(shape) < 2:
		return mat.NewDense(cells, 1, values), nil
	case header.Descr.Fortran:
		return fromColumns(shape[0], shape[1], values), nil
	}
	return mat.NewDense(shape[0], shape[1], values), nil
}

// splitNPY shields npyio, which allocates whatever length a header claims and
// panics on a malformed one.
func splitNPY(data []byte) (header npy.Header, body []byte, err error) {
	const major, length = 6, 8 // Offsets.
	if !isNPY(data) {
		return header, nil, errors.New("not an NPY file")
	}
	if len(data) < length+4 || data[major] > 1 && int(binary.LittleEndian.Uint32(data[length:])) > len(data) {
		return header, nil, errTruncated
	}
	if data[major] == 3 {
		data[major] = 2 // The same layout; version 3 only allows UTF-8 in field names.
	}
	defer func() {
		if recover() != nil {
			err = fmt.Errorf("%w: its header is malformed", errTruncated)
		}
	}()
	rest := bytes.NewReader(data)
	reader, err := npy.NewReader(rest)
	if err != nil {
		return header, nil, fmt.Errorf("%w: %.80v", errTruncated, err)
	}
	return reader.Header, data[len(data)-rest.Len():], nil
}
