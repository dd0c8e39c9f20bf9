package matrixfile

import (
	"encoding/binary"
	"errors"

	"gonum.org/v1/gonum/mat"
)

var idxTypes = map[byte]numberType{
	0x08: {'u', 1, true}, 0x09: {'i', 1, true}, 0x0b: {'i', 2, true},
	0x0c: {'i', 4, true}, 0x0d: {'f', 4, true}, 0x0e: {'f', 8, true},
}

func isIDX(data []byte) bool {
	return len(data) >= 4 && data[0] == 0 && data[1] == 0 && idxTypes[data[2]].size > 0 && data[3] > 0
}

// ReadIDX reads MNIST's format, gzipped or not. Each item, such as an image or
// a label, becomes a row. The matrix takes over data's memory.
func ReadIDX(data []byte) (*mat.Dense, error) {
	data, err := gunzip(data)
	if err != nil {
		return nil, err
	}
	if !isIDX(data) {
		return nil, errors.New("not an IDX file")
	}
	shape := make([]int, data[3])
	body := 4 + 4*len(shape)
	if len(data) < body {
		return nil, errTruncated
	}
	for i := range shape {
		shape[i] = int(binary.BigEndian.Uint32(data[4+4*i:]))
	}
	cells, err := countCells(shape...)
	if err != nil {
		return nil, err
	}
	values, err := idxTypes[data[2]].decode(data[body:], cells)
	if err != nil {
		return nil, err
	}
	return mat.NewDense(shape[0], cells/shape[0], values), nil
}
