package matrixfile

import (
	"math"
	"math/bits"
)

// maxExponent is the largest k for which 5^k fits in 63 bits.
const maxExponent = 27

var powersOfFive = func() (p [maxExponent + 1]uint64) {
	p[0] = 1
	for k := 1; k < len(p); k++ {
		p[k] = 5 * p[k-1]
	}
	return p
}()

// scanDecimal reads the number at s[i:] and returns where it ends. It rounds as
// strconv does, but finds the end in the same pass and takes either decimal
// mark. It declines more than 19 significant digits and extreme exponents.
func scanDecimal(s string, i int, mark byte) (v float64, end int, ok bool) {
	var negative uint64 // A bit, not a branch: signs are unpredictable.
	if i < len(s) {
		negative = (uint64(s[i]^'-') - 1) >> 63
	}
	i += int(negative)
	var mantissa uint64
	start := i
	for ; i < len(s) && s[i]-'0' < 10; i++ {
		mantissa = 10*mantissa + uint64(s[i]-'0')
	}
	digits, exponent := i-start, 0
	if digits == 0 || digits > 19 {
		return 0, 0, false
	}
	if i < len(s) && s[i] == mark {
		i++
		point := i
		if mantissa == 0 {
			for i < len(s) && s[i] == '0' {
				i++
			}
			digits = point - i // Leading zeros are not significant.
		}
		for ; i+8 <= len(s); i += 8 {
			eight, ok := eightDigits(s[i : i+8])
			if !ok {
				break
			}
			mantissa = 1e8*mantissa + eight
		}
		for ; i < len(s) && s[i]-'0' < 10; i++ {
			mantissa = 10*mantissa + uint64(s[i]-'0')
		}
		if exponent = point - i; exponent == 0 || digits-exponent > 19 {
			return 0, 0, false
		}
	}
	if i+3 < len(s) && s[i]|0x20 == 'e' && s[i+2]-'0' < 10 && s[i+3]-'0' < 10 {
		switch power := int(10*(s[i+2]-'0') + s[i+3] - '0'); s[i+1] {
		case '+':
			exponent, i = exponent+power, i+4
		case '-':
			exponent, i = exponent-power, i+4
		}
	}
	switch {
	case exponent == 0 || mantissa == 0:
		v = float64(mantissa)
	case exponent < 0 && exponent >= -maxExponent:
		v = divideByPowerOfTen(mantissa, -exponent)
	default:
		return 0, 0, false
	}
	return math.Float64frombits(math.Float64bits(v) | negative<<63), i, true
}

// eightDigits converts eight digits at once, inside one word.
func eightDigits(s string) (uint64, bool) {
	_ = s[7]
	w := uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
	const ones = 0x0101010101010101
	w ^= '0' * ones
	if (w|(w+6*ones))&(0xf0*ones) != 0 {
		return 0, false
	}
	w = (w*10 + w>>8) & 0x00ff00ff00ff00ff
	w = (w*100 + w>>16) & 0x0000ffff0000ffff
	return (w*10000 + w>>32) & 0xffffffff, true
}

// divideByPowerOfTen rounds m/10^k correctly. It takes at least 62 bits of
// m/5^k and sets the lowest if anything remains, so the conversion to float64
// is the only rounding; the power of two that is left is exact.
func divideByPowerOfTen(m uint64, k int) float64 {
	up, down := bits.LeadingZeros64(m), bits.LeadingZeros64(powersOfFive[k])
	m <<= up
	quotient, remainder := bits.Div64(m>>2, m<<62, powersOfFive[k]<<down)
	quotient |= min(remainder, 1)
	return float64(int64(quotient)) * math.Float64frombits(uint64(1023+down-up-62-k)<<52)
}
