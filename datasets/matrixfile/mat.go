package matrixfile

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Constants of MathWorks' "MAT-File Format", level 5.
const (
	matHeaderSize = 128
	matTagSize    = 8

	miMatrix     = 14
	miCompressed = 15

	mxSparse = 5
	mxUint64 = 15 // Classes after mxSparse up to this one are dense numbers.
	mxOpaque = 17

	matLogicalFlag = 0x200
	matComplexFlag = 0x800
)

var matTypes = map[uint32]numberType{
	1: {kind: 'i', size: 1}, 2: {kind: 'u', size: 1}, 3: {kind: 'i', size: 2}, 4: {kind: 'u', size: 2},
	5: {kind: 'i', size: 4}, 6: {kind: 'u', size: 4}, 7: {kind: 'f', size: 4}, 9: {kind: 'f', size: 8},
	12: {kind: 'i', size: 8}, 13: {kind: 'u', size: 8},
}

var errNotMAT = errors.New("not a level 5 MAT-file; in MATLAB or Octave, save it again with the option -v7")

func isMAT(data []byte) bool {
	return len(data) >= matHeaderSize &&
		slices.Contains([]string{"\x00\x01IM", "\x01\x00MI", "\x00\x02IM"}, string(data[124:matHeaderSize]))
}

// ReadMAT reads a real variable, dense or sparse, from a level 5 MAT-file. With
// no name it reads the only numeric variable. It leaves data unchanged.
func ReadMAT(data []byte, name string) (*mat.Dense, error) {
	if !isMAT(data) {
		return nil, errNotMAT
	}
	if data[125] == 2 {
		return nil, errors.New("a MAT-file of version 7.3 (HDF5) cannot be read; in MATLAB, save it again with the option -v7")
	}
	file := matStream{rest: data[matHeaderSize:], order: binary.LittleEndian}
	if data[126] == 'M' {
		file.order = binary.BigEndian
	}
	var names []string
	var starts []matStream
	for len(file.rest) > 0 {
		start := file
		v, err := file.variable(true)
		switch {
		case err != nil:
			return nil, err
		case v.name == "": // MATLAB's own store of objects.
		case v.class() >= mxSparse && v.class() <= mxUint64:
			names, starts = append(names, v.name), append(starts, start)
		case v.name == name:
			return nil, fmt.Errorf("variable %q holds text, cells, a struct or an object, not a matrix of numbers", name)
		}
	}
	i, err := choose("variable", name, names)
	if err != nil {
		return nil, err
	}
	v, err := starts[i].variable(false)
	if err != nil {
		return nil, err
	}
	m, err := v.matrix()
	if err != nil {
		return nil, fmt.Errorf("variable %q: %w", v.name, err)
	}
	return m, nil
}

// matStream walks tagged elements. After a failure it yields nothing.
type matStream struct {
	rest  []byte
	order binary.ByteOrder
	err   error
}

func (s *matStream) element() (kind uint32, body []byte) {
	if s.err == nil && len(s.rest) >= matTagSize {
		kind = s.order.Uint32(s.rest)
		start, size := matTagSize, int(s.order.Uint32(s.rest[4:]))
		if kind>>16 != 0 { // Up to four bytes are packed into the tag.
			kind, start, size = kind&0xffff, 4, int(kind>>16)
		}
		if end := start + size; end <= len(s.rest) {
			body = s.rest[start:end]
			if kind != miCompressed {
				end = min((end+7)&^7, len(s.rest))
			}
			s.rest = s.rest[end:]
			return kind, body
		}
	}
	s.err = errTruncated
	return 0, nil
}

// numbers reads the next element, whose type may be narrower than its class.
func (s *matStream) numbers() []float64 {
	kind, body := s.element()
	stored, ok := matTypes[kind]
	if !ok {
		s.err = errTruncated
		return nil
	}
	stored.bigEndian = s.order == binary.BigEndian
	var values []float64
	values, s.err = stored.decode(bytes.Clone(body), len(body)/stored.size)
	return values
}

// matVariable is a variable's header, with a stream that stands at its values.
type matVariable struct {
	matStream
	name  string
	flags uint32
	shape []int
}

func (v *matVariable) class() uint32 { return v.flags & 0xff }

// variable reads the next variable, unpacking only its start if headerOnly.
func (s *matStream) variable(headerOnly bool) (*matVariable, error) {
	kind, body := s.element()
	if kind == miCompressed {
		whole, err := inflateMAT(body, headerOnly)
		if err != nil {
			return nil, err
		}
		kind, body = s.order.Uint32(whole), whole[matTagSize:]
	}
	v := &matVariable{matStream: matStream{rest: body, order: s.order}}
	_, flags := v.element()
	if kind != miMatrix || len(flags) != 8 {
		return nil, errTruncated
	}
	v.flags = s.order.Uint32(flags)
	if v.class() != mxOpaque {
		for _, n := range v.numbers() {
			v.shape = append(v.shape, int(n))
		}
	}
	_, name := v.element()
	v.name = string(name)
	return v, v.err
}

func inflateMAT(body []byte, headerOnly bool) ([]byte, error) {
	const longestHeader = 4096
	packed := bytes.NewReader(body)
	unpacker, err := zlib.NewReader(packed)
	if err != nil {
		return nil, fmt.Errorf("%w: %v", errTruncated, err)
	}
	var r io.Reader = &ratioGuard{unpacker: unpacker, packed: packed}
	if headerOnly {
		r = io.LimitReader(r, longestHeader)
	}
	whole, err := io.ReadAll(r)
	if err == nil && len(whole) < matTagSize {
		err = errTruncated
	}
	return whole, err
}

func (v *matVariable) matrix() (*mat.Dense, error) {
	if v.flags&matComplexFlag != 0 {
		return nil, errors.New("the numbers are complex; save their real part or modulus")
	}
	cells, err := countCells(v.shape...)
	if err != nil {
		return nil, err
	}
	if len(v.shape) != 2 {
		return nil, fmt.Errorf("the array is %.60s, not a matrix; reshape it to a row per sample", formatShape(v.shape))
	}
	if v.class() == mxSparse {
		return v.sparse(v.shape[0], v.shape[1])
	}
	values := v.numbers()
	if v.err != nil || len(values) != cells {
		return nil, errTruncated
	}
	return fromColumns(v.shape[0], v.shape[1], values), nil
}

// sparse expands compressed columns: row numbers, column starts, values.
func (v *matVariable) sparse(rows, cols int) (*mat.Dense, error) {
	rowOf, starts := v.numbers(), v.numbers()
	var values []float64
	if v.flags&matLogicalFlag != 0 { // MATLAB mislabels these values' type.
		values = slices.Repeat([]float64{1}, len(rowOf))
	} else {
		values = v.numbers()
	}
	entries := min(len(rowOf), len(values))
	if v.err != nil || len(starts) != cols+1 || starts[0] != 0 || !slices.IsSorted(starts) || starts[cols] > float64(entries) {
		return nil, errTruncated
	}
	if err := checkSparse(rows, cols, entries); err != nil {
		return nil, err
	}
	m := mat.NewDense(rows, cols, nil)
	for j := range cols {
		for k := int(starts[j]); k < int(starts[j+1]); k++ {
			i := int(rowOf[k])
			if i < 0 || i >= rows {
				return nil, errTruncated
			}
			m.Set(i, j, values[k])
		}
	}
	return m, nil
}
