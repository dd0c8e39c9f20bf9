package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/internal/prep"
	"coot/internal/testprob"
)

// caseB is caseA with its rows and columns shuffled.
var (
	caseA = mat.NewDense(3, 3, []float64{1, 2, 3, 4, 5, 7, 0, 9, 2})
	caseB = mat.NewDense(3, 3, []float64{9, 2, 0, 2, 3, 1, 5, 7, 4})
)

func affine(m mat.Matrix, factor, offset float64) *mat.Dense {
	return testprob.Map(m, func(v float64) float64 { return factor*v + offset })
}

// npy3x3 encodes a 3×3 matrix as NumPy's type descr.
func npy3x3[T uint8 | float32](m *mat.Dense, descr string) string {
	header := fmt.Sprintf("%-117s\n", "{'descr': '"+descr+"', 'fortran_order': False, 'shape': (3, 3), }")
	file := bytes.NewBufferString("\x93NUMPY\x01\x00\x76\x00" + header)
	for _, v := range m.RawMatrix().Data {
		binary.Write(file, binary.LittleEndian, T(v))
	}
	return file.String()
}

// misplaced counts the rows of the shuffle y that the plan does not trace to an equal row of x.
func misplaced(s solved, x, y *mat.Dense) (count int) {
	rows, _ := y.Dims()
	for j := range rows {
		from := slices.Clone(x.RawRowView(floats.MaxIdx(mat.Col(nil, j, s.samples))))
		if slices.Sort(from); !slices.Equal(from, slices.Sorted(slices.Values(y.RawRowView(j)))) {
			count++
		}
	}
	return count
}

var hardCases = map[string]func(d desk){
	"a shuffle": func(d desk) {
		s := d.pair(caseA, caseB, "")
		if d.near("value", s.Value, 0, 1e-12); !s.Converged || !s.Optimal {
			d.Errorf("converged %v, optimal %v", s.Converged, s.Optimal)
		}
	},
	"small epsilon": func(d desk) {
		for _, eps := range []float64{0.01, 1e-6} {
			s := d.pair(caseA, caseB, fmt.Sprintf("--eps-samples %v --eps-features %[1]v", eps))
			d.near("value", s.Value, 2*eps*math.Log(3), eps*1e-6)
			d.uniform(s)
		}
	},
	"large costs": func(d desk) {
		d.near("value", d.pair(caseA, affine(caseB, 1, 30), "--eps-samples 1 --eps-features 1").Value, 902.195, 1e-3)
	},
	"offsets and scales": func(d desk) {
		want := d.pair(caseA, caseB, "")
		for _, c := range [][2]float64{{1, 1e9}, {1e-10, 0}, {1e10, 0}} {
			s := d.pair(affine(caseA, c[0], c[1]), affine(caseB, c[0], c[1]), "")
			if !mat.Equal(s.samples, want.samples) || !mat.Equal(s.features, want.features) || s.Value < 0 {
				d.Errorf("times %g plus %g: value %v, samples %v", c[0], c[1], s.Value, s.samples)
			}
		}
	},
	"narrow types": func(d desk) {
		a, b := affine(caseA, 25, 0), affine(caseB, 25, 0)
		for _, files := range [][2]string{{npy3x3[uint8](a, "|u1"), npy3x3[uint8](b, "|u1")}, {npy3x3[float32](a, "<f4"), npy3x3[float32](b, "<f4")}} {
			d.write("a.npy", files[0])
			d.write("b.npy", files[1])
			d.near("value", d.solve("a.npy b.npy").Value, 0, 1e-9)
		}
	},
	"huge priors": func(d desk) {
		for _, cost := range []string{"1e18", "inf"} {
			d.write("prior.csv", cost+",0,0\n0,0,0\n0,0,0\n")
			d.near("value", d.pair(caseA, caseB, "--prior-samples prior.csv --prior-features prior.csv").Value, 0, 1e-12)
		}
	},
	"impossible pairs": func(d desk) {
		d.table("x.csv", caseA)
		d.write("none.csv", "0,0,0\ninf,inf,inf\n0,0,0\n")
		d.write("same.csv", "0,inf,inf\n0,0,0\n0,inf,inf\n")
		d.write("unwanted.csv", "0,0,inf\n0,0,inf\n0,0,inf\n")
		d.refuses("solve x.csv x.csv --prior-samples none.csv", "every pair is forbidden to row 2")
		d.refuses("solve x.csv x.csv --prior-features none.csv", "every pair is forbidden to column 2")
		d.refuses("solve x.csv x.csv --prior-samples same.csv", "row 1, row 3 may pair only with row 1")
		d.refuses("solve x.csv x.csv --prior-samples unwanted.csv", "every pair is forbidden to row 3")
	},
	"outside the KL loss": func(d desk) {
		d.table("zero.csv", caseA)
		d.table("positive.csv", affine(caseA, 1, 1))
		d.write("negative.csv", "a,b\n1,2\n3,-4\n")
		d.refuses("solve positive.csv zero.csv --loss kl", "zero.csv: row 3, column 1: the cell is 0")
		d.refuses("solve negative.csv positive.csv --loss kl", `negative.csv: row 2, column 2 ("b"): the cell is -4`)
	},
	"a zero weight": func(d desk) {
		d.write("w.csv", ".5\n.5\n0\n")
		for _, eps := range []string{"", "--eps-samples 0.01", "--eps-samples 2 --eps-features 2"} {
			got, want := d.pair(caseA, caseB, "--row-weights-x w.csv "+eps), d.pair(caseA.Slice(0, 2, 0, 3), caseB, eps)
			d.near("value", got.Value, want.Value, 1e-7)
			d.near("the mass of the row", mat.Sum(got.samples.RowView(2)), 0, 0)
		}
	},
	"weights that do not sum to one": func(d desk) {
		y := affine(caseB, 2, 0)
		want := d.pair(caseA, y, "")
		for _, weights := range []string{".333\n.333\n.333\n", "1,1,1\n"} {
			d.write("w.csv", weights)
			s := d.pair(caseA, y, "--row-weights-x w.csv --row-weights-y w.csv --col-weights-x w.csv --col-weights-y w.csv")
			d.near("value", s.Value, want.Value, 1e-12)
			d.uniform(s)
		}
	},
	"bad arguments": func(d desk) {
		d.table("x.csv", caseA)
		d.write("w.csv", "1\n-1\n1\n")
		d.write("prior.csv", "1,2,4\n3,4,0\n")
		d.write("empty.csv", "")
		d.refuses("solve x.csv x.csv --col-weights-y w.csv", "--col-weights-y: w.csv", "column 2 is -1")
		d.refuses("solve x.csv x.csv --eps-samples -1", "--eps-samples", "negative")
		d.refuses("solve x.csv x.csv --prior-samples prior.csv", "--prior-samples: prior.csv", "2×3", "3×3")
		d.refuses("solve x.csv empty.csv", "empty.csv", "empty")
	},
	"bad cells": func(d desk) {
		d.table("x.csv", caseA)
		for _, cell := range []string{"NaN", "Inf", ""} {
			d.write("y.csv", "1,2,3\n4,5,"+cell+"\n0,9,2\n")
			d.refuses("solve x.csv y.csv", "y.csv", "row 2, column 3")
		}
	},
	"degenerate shapes": func(d desk) {
		rng := testprob.Rand(1)
		hollow, y := testprob.Gaussian(rng, 6, 4), testprob.Gaussian(rng, 5, 3)
		hollow.SetRow(2, make([]float64, 4))
		hollow.SetCol(1, make([]float64, 6))
		for _, x := range []mat.Matrix{affine(hollow, 0, 7), y.Slice(0, 1, 0, 3), y.Slice(0, 5, 0, 1), hollow, testprob.Gaussian(rng, 5000, 4)} {
			d.uniform(d.pair(y, x, ""))
		}
	},
	"many ties": func(d desk) {
		rng := testprob.Rand(2)
		kinds, x := testprob.Fill(7, 500, func() float64 { return float64(rng.IntN(2)) }), mat.NewDense(500, 500, nil)
		for i := range 500 {
			x.SetRow(i, kinds.RawRowView(rng.IntN(7)))
		}
		y, _, _ := testprob.Shuffle(rng, x)
		s := d.pair(x, y, "")
		if d.uniform(s); !s.Converged {
			d.Error("not converged")
		}
	},
	"a larger shuffle": func(d desk) {
		rng := testprob.Rand(3)
		x := testprob.Fill(200, 20, rng.Float64)
		y, _, _ := testprob.Shuffle(rng, x)
		s := d.pair(x, y, "")
		d.near("value", s.Value, 0, 1e-12)
		d.near("misplaced rows", float64(misplaced(s, x, y)), 0, 0)
	},
	"one round": func(d desk) {
		rng := testprob.Rand(4)
		x, y := testprob.Gaussian(rng, 60, 20), testprob.Gaussian(rng, 60, 20)
		s := d.pair(x, y, "--search bcd --max-rounds 1")
		if s.Converged || s.Rounds != 1 || !strings.Contains(s.output, "not converged") {
			d.Errorf("converged %v after %d rounds:\n%s", s.Converged, s.Rounds, s.output)
		}
		d.near("value", s.Value, testprob.FourIndex(x, y, s.samples, s.features, testprob.Squared), 1e-10)
	},
	"unequal sizes": func(d desk) {
		d.near("value", d.pair(mat.NewDense(2, 2, []float64{1, 2, 1, 2}), mat.NewDense(1, 2, []float64{1, 2}), "").Value, 0, 1e-12)
	},
	"a local optimum": func(d desk) {
		x, y := mat.NewDense(3, 3, []float64{0, 0, 3, 1, 2, 2, 2, 0, 1}), mat.NewDense(3, 3, []float64{2, 1, 0, 1, 2, 2, 0, 3, 0})
		d.near("value", d.pair(x, y, "").Value, 0, 1e-12)
	},
	"centred rows and columns": func(d desk) {
		rng := testprob.Rand(5)
		x := prep.CentreRows(prep.CentreCols(testprob.Gaussian(rng, 40, 10)))
		y, _, _ := testprob.Shuffle(rng, x)
		for _, eps := range []string{"", "--eps-samples 0.03 --eps-features 0.03"} {
			d.near("misplaced rows", float64(misplaced(d.pair(x, y, eps), x, y)), 0, 0)
		}
	},
	"a cycle": func(d desk) {
		cycle := mat.NewDense(6, 6, nil)
		cycle.Apply(func(i, j int, _ float64) float64 { return float64(min((i-j+6)%6, (j-i+6)%6)) }, cycle)
		d.near("COOT", d.pair(cycle, cycle, "").Value, 0, 1e-12)
		d.near("GW", d.pair(cycle, cycle, "--gw-weight 1").Value, 0, 1e-12)
	},
	"joint symmetries": func(d desk) {
		x := mat.NewDense(4, 3, []float64{1, 0, 0, 0, 1, 0, 0, 0, 1, .5, .5, .5})
		if got := d.pair(x, x, "--audit").Audit.OptimalPairs.String(); got != "6" {
			d.Errorf("%s optimal pairs, want 6", got)
		}
		d.write("rows.csv", "0,1\n1,0\n2,2\n3,3\n")
		d.write("cols.csv", "0,0\n1,1\n2,2\n")
		d.near("a swap of rows alone", d.solve("x.csv y.csv --known-samples rows.csv --known-features cols.csv").Value, 1.0/3, 1e-12)
	},
	"equal rows and columns": func(d desk) {
		x := mat.NewDense(4, 4, []float64{1, 1, 0, 0, 1, 1, 0, 0, 0, 0, 1, 1, 0, 0, 1, 1})
		if s := d.pair(x, x, "--audit"); s.Audit.OptimalPairs.String() != "32" || !strings.Contains(s.output, "32 optimal pairs") {
			d.Errorf("%v optimal pairs, want 32:\n%s", s.Audit.OptimalPairs, s.output)
		}
	},
	"outliers": func(d desk) {
		rng := testprob.Rand(6)
		x := testprob.Gaussian(rng, 30, 8)
		y, _, _ := testprob.Shuffle(rng, x)
		y.Copy(affine(testprob.Gaussian(rng, 3, 8), 5, 50))
		for _, rho := range []float64{0.01, 1, 1000} {
			s := d.pair(x, y, fmt.Sprint("--rho ", rho))
			if rho > 1 {
				continue
			}
			d.near("misplaced rows", float64(misplaced(s, x, y)), 3, 0)
			d.near("the outliers' share", mat.Sum(s.samples.Slice(0, 30, 0, 3))/mat.Sum(s.samples), 0, 1e-6)
			if !strings.Contains(s.output, "Unmatched in y.csv, 3 rows: row 1, row 2, row 3") {
				d.Errorf("ρ = %v:\n%s", rho, s.output)
			}
			for _, line := range d.records("kept.csv", "table,axis,index,name,mass,share,unmatched")[30:60] {
				d.near("kept mass", d.number(line[4]), mat.Sum(s.samples.ColView(int(d.number(line[2])))), 1e-12)
			}
		}
	},
	"nearly balanced": func(d desk) {
		const eps = "--eps-samples 0.05 --eps-features 0.05"
		s := d.pair(caseA, caseB, eps+" --rho 1e6")
		if d.near("value", s.Value, d.pair(caseA, caseB, eps).Value, 1e-4); !s.Converged {
			d.Error("not converged")
		}
	},
	"blocks of unequal sizes": func(d desk) {
		block := func(i int) int { return min(i/10, 1) + min(i/30, 1) }
		x := mat.NewDense(90, 12, nil)
		x.Apply(func(i, j int, _ float64) float64 { return caseA.At(block(i), j/4) + 0.5 }, x)
		d.table("x.csv", x)
		d.run("cocluster x.csv --rows 3 --cols 3")
		rows, cols, blocks := d.records("rows.csv", "index,name,cluster"), d.records("cols.csv", "index,name,cluster"), d.records("blocks.csv", ",0,1,2")
		for i, row := range rows {
			for j, col := range cols {
				d.near("a block", d.number(blocks[int(d.number(row[2]))][1+int(d.number(col[2]))]), x.At(i, j), 1e-9)
			}
		}
		d.near("cells", float64(len(rows)*len(cols)), 90*12, 0)
	},
	"too many clusters": func(d desk) {
		d.table("x.csv", caseA)
		d.refuses("cocluster x.csv --rows 5 --cols 2", "5 row clusters", "3 rows")
	},
}

// TestHardCases holds the inputs on which transport solvers tend to fail.
func TestHardCases(t *testing.T) {
	for name, check := range hardCases {
		t.Run(name, func(t *testing.T) { check(newDesk(t)) })
	}
}
