package userio

import (
	"encoding/binary"
	"math"
	"strconv"
	"sync"
)

// quads holds the text of 0000 to 9999.
var quads = sync.OnceValue(func() *[10000]uint32 {
	var table [10000]uint32
	for i := range table {
		table[i] = 0x30303030 | uint32(i/1000|i/100%10<<8|i/10%10<<16|i%10<<24)
	}
	return &table
})

// appendMass writes a mass to 13 digits, thousands of times finer than a soft
// plan is solved. Writing millions of them exactly takes longer than the solve.
func appendMass(dst []byte, mass float64) []byte {
	if !(mass > 1e-290 && mass < 0.5) {
		return strconv.AppendFloat(dst, mass, 'g', 13, 64)
	}
	const log10Of2, shift = 78913, 18
	places := -((int(math.Float64bits(mass)>>52) - 1023) * log10Of2 >> shift)
	scaled := mass * math.Pow10(places+12)
	if scaled >= 1e13-0.5 {
		scaled, places = scaled/10, places-1
	}
	digits, table := uint64(math.RoundToEven(scaled)), quads()
	dst = append(dst, byte('0'+digits/1e12), '.')
	dst = binary.LittleEndian.AppendUint32(dst, table[digits/1e8%1e4])
	dst = binary.LittleEndian.AppendUint32(dst, table[digits/1e4%1e4])
	dst = binary.LittleEndian.AppendUint32(dst, table[digits%1e4])
	return strconv.AppendUint(append(dst, "e-"...), uint64(places), 10)
}
