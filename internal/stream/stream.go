// Package stream derives independent random streams from a seed and a name, so
// that adding a draw, a method or a worker changes no other stream.
package stream

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
)

// New returns the stream that seed and the parts name, such as
// New(2020, "amazon→webcam", 3, "source rows"). Parts are strings or numbers and
// count by their printed form, so 3, 3.0 and "3" name the same stream.
func New(seed uint64, parts ...any) *rand.Rand {
	name := binary.LittleEndian.AppendUint64(nil, seed)
	for _, part := range parts {
		// The length keeps ("ab", "c") apart from ("a", "bc").
		text := fmt.Sprint(part)
		name = fmt.Appendf(name, "%d:%s", len(text), text)
	}
	sum := sha256.Sum256(name)
	return rand.New(rand.NewPCG(binary.LittleEndian.Uint64(sum[:8]), binary.LittleEndian.Uint64(sum[8:])))
}
