package matrixfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"golang.org/x/sys/cpu"
	"gonum.org/v1/gonum/mat"
)

// numberType is how a binary format stores one number.
type numberType struct {
	kind      byte // 'i' signed, 'u' unsigned or 'f' floating, as in NumPy.
	size      int
	bigEndian bool
}

// decode converts data, which must hold exactly n numbers. It may reorder
// data's bytes, and for float64 the result is data's own memory.
func (t numberType) decode(data []byte, n int) ([]float64, error) {
	if len(data) != n*t.size {
		return nil, fmt.Errorf("%w: it promises %d bytes of numbers and holds %d", errTruncated, n*t.size, len(data))
	}
	if n == 0 {
		return nil, nil
	}
	if t.bigEndian != cpu.IsBigEndian {
		for number := range slices.Chunk(data, t.size) {
			slices.Reverse(number)
		}
	}
	switch string(t.kind) + fmt.Sprint(t.size) {
	case "f8":
		return view[float64](data), nil
	case "f4":
		return widen[float32](data), nil
	case "f2":
		values := widen[uint16](data)
		for i, bits := range values {
			values[i] = fromHalf(int(bits))
		}
		return values, nil
	case "f16":
		return fromExtended(data)
	case "i1":
		return widen[int8](data), nil
	case "i2":
		return widen[int16](data), nil
	case "i4":
		return widen[int32](data), nil
	case "i8":
		return widen[int64](data), nil
	case "u1":
		return widen[uint8](data), nil
	case "u2":
		return widen[uint16](data), nil
	case "u4":
		return widen[uint32](data), nil
	case "u8":
		return widen[uint64](data), nil
	}
	return nil, fmt.Errorf("numbers of type %c%d are not supported; save them as float64", t.kind, t.size)
}

type number interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

// view reinterprets bytes in the machine's order, copying only if misaligned.
func view[T number](data []byte) []T {
	size := unsafe.Sizeof(T(0))
	n := len(data) / int(size)
	if start := unsafe.Pointer(&data[0]); uintptr(start)%size == 0 {
		return unsafe.Slice((*T)(start), n)
	}
	aligned := make([]T, n)
	copy(unsafe.Slice((*byte)(unsafe.Pointer(&aligned[0])), len(data)), data)
	return aligned
}

func widen[T number](data []byte) []float64 {
	stored := view[T](data)
	values := make([]float64, len(stored))
	for i, v := range stored {
		values[i] = float64(v)
	}
	return values
}

// fromHalf converts an IEEE 754 half-precision number.
func fromHalf(bits int) float64 {
	sign, exponent, fraction := float64(1-2*(bits>>15)), bits>>10&31, float64(bits&1023)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return math.Inf(int(sign))
	}
	return math.NaN()
}

// fromExtended converts x86 long doubles padded to 16 bytes. NumPy gives the
// same type name to ARM's layout, which reads as zeros or lacks the leading one.
func fromExtended(data []byte) ([]float64, error) {
	errLayout := errors.New("long doubles are read only as x86 stores them; save them as float64")
	values := make([]float64, 0, len(data)/16)
	for number := range slices.Chunk(data, 16) {
		mantissa, top := binary.LittleEndian.Uint64(number), int(binary.LittleEndian.Uint16(number[8:]))
		exponent := top & 0x7fff
		if (mantissa>>63 == 1) != (exponent != 0) {
			return nil, errLayout
		}
		values = append(values, float64(1-2*(top>>15))*math.Ldexp(float64(mantissa), exponent-16383-63))
	}
	if slices.Max(values) == 0 && slices.Min(values) == 0 && slices.Max(data) != 0 {
		return nil, errLayout
	}
	return values, nil
}

// fromColumns builds a matrix from values stored column after column.
func fromColumns(rows, cols int, values []float64) *mat.Dense {
	return transposed(mat.NewDense(cols, rows, values))
}

// transposed copies in tiles, so that both sides stay in cache.
func transposed(m *mat.Dense) *mat.Dense {
	const tile = 32
	src := m.RawMatrix()
	dst := make([]float64, src.Rows*src.Cols)
	for top := 0; top < src.Rows; top += tile {
		bottom := min(top+tile, src.Rows)
		for j := range src.Cols {
			for i := top; i < bottom; i++ {
				dst[j*src.Rows+i] = src.Data[i*src.Stride+j]
			}
		}
	}
	return mat.NewDense(src.Cols, src.Rows, dst)
}
