package matrixfile

import (
	"math"
	"slices"
	"strconv"
	"testing"
)

// fuzzRead checks that any input gives an error or a well-formed table.
func fuzzRead(f *testing.F, part string, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed, uint8(0))
	}
	f.Fuzz(func(t *testing.T, data string, flags uint8) {
		opt := Options{Header: Choice(flags % 3), RowNames: Choice(flags / 3 % 3), LabelColumn: []string{"", "a", "2"}[flags/9%3],
			Decimal: []string{"", ","}[flags/27%2], Fill: []string{"", "mean"}[flags/54%2]}
		table, err := readBytes(data, part, opt)
		if err != nil {
			return
		}
		for _, axis := range []Axis{table.Rows(), table.Cols(), {table.Rows().Len, table.Labels}} {
			if axis.Names != nil && len(axis.Names) != axis.Len {
				t.Errorf("%d names for %d entries", len(axis.Names), axis.Len)
			}
		}
		if slices.ContainsFunc(table.Data.RawMatrix().Data, func(v float64) bool { return math.IsNaN(v - v) }) {
			t.Errorf("a cell of %s is not finite", show(table))
		}
	})
}

func dataOf(cases []readCase) (data []string) {
	for _, c := range cases {
		data = append(data, c.data)
	}
	return data
}

var textSeeds = []string{
	",a,b\np,1.5,2\nq,3,NA\n", "sep=;\nTitle;;\n\n;a;b\n;1,5;\"2\"\n", "# a b\n1e-05 2\n#x\n3 4\n", "\"a\"\t\"b\"\n\"1\"\t2\t3\n", "p,1\nq,2\nr,3\n", "w\n0,5\n1\n2\n",
}

func FuzzText(f *testing.F)     { fuzzRead(f, "", textSeeds...) }
func FuzzArrays(f *testing.F)   { fuzzRead(f, "", dataOf(arrayCases)...) }
func FuzzExchange(f *testing.F) { fuzzRead(f, "", dataOf(exchangeCases)...) }
func FuzzMAT(f *testing.F)      { fuzzRead(f, "sp", matWriter{little}.sample(), matWriter{big}.sample()) }

func FuzzLists(f *testing.F) {
	for _, seed := range textSeeds {
		f.Add(seed, uint8(2))
	}
	f.Fuzz(func(t *testing.T, data string, n uint8) {
		axis := Axis{Len: 1 + int(n%3)}
		if n > 2 {
			axis.Names = threeNamed.Names[:axis.Len]
		}
		if weights, err := ReadWeights("-", axis, fromText(data)); err == nil && len(weights) != axis.Len {
			t.Errorf("%d weights for %d entries", len(weights), axis.Len)
		}
		if labels, err := ReadLabels("-", axis, fromText(data)); err == nil && len(labels) != axis.Len {
			t.Errorf("%d labels for %d entries", len(labels), axis.Len)
		}
		pairs, _ := ReadPairs("-", axis, axis, fromText(data))
		if slices.ContainsFunc(pairs, func(p [2]int) bool { return min(p[0], p[1]) < 0 || max(p[0], p[1]) >= axis.Len }) {
			t.Errorf("pairs %v leave the table", pairs)
		}
	})
}

func FuzzDecimalAgreesWithStrconv(f *testing.F) {
	for _, seed := range []string{
		"-0.0", "9007199254740993", "9999999999999999999", "18446744073709551617", "4503599627370496.5", "4503599627370497.5",
		"4503599627370496.501", "0.000000000000000000000000001", "0.00012345678901234567891", "1.234567890123456789e-09", "1.5e-100", "0.1234567:",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		got, end, ok := scanDecimal(s, 0, '.')
		if want, err := strconv.ParseFloat(s[:end], 64); ok && (err != nil || math.Float64bits(got) != math.Float64bits(want)) {
			t.Errorf("%q is %v, want %v, %v", s[:end], got, want, err)
		}
	})
}
