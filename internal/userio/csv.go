package userio

import (
	"context"
	"io"
	"math"
	"strconv"
	"strings"
	"sync"

	"gonum.org/v1/gonum/mat"

	"coot/internal/record"
	"coot/internal/threads"
	"coot/solver/ot"
)

// chunkCells is how many numbers a thread formats before it writes.
const chunkCells = 1 << 13

var chunks = sync.Pool{New: func() any { return new([]byte) }}

// writeLines writes a header, then what format appends for each of n items of
// about width numbers. Threads format ahead while one of them writes.
func writeLines(ctx context.Context, w io.Writer, header string, n, width int, format func(dst []byte, i int) []byte) error {
	_, err := io.WriteString(w, header+"\n")
	step := max(chunkCells/width, 1)
	turns := make([]chan struct{}, (n+step-1)/step+1)
	for i := range turns {
		turns[i] = make(chan struct{})
	}
	close(turns[0])
	threads.For(ctx, len(turns)-1, func(k int) {
		defer close(turns[k+1])
		chunk := chunks.Get().(*[]byte)
		defer chunks.Put(chunk)
		text := (*chunk)[:0]
		for i := k * step; i < min((k+1)*step, n); i++ {
			text = format(text, i)
		}
		*chunk = text
		<-turns[k]
		if err == nil {
			_, err = w.Write(text)
		}
	})
	return err
}

// Field returns text as a CSV cell that a spreadsheet will not run.
func Field(text string) string {
	text = record.GuardCell(text)
	// Semicolons and tabs are what other locales' spreadsheets split on.
	if strings.ContainsAny(text, ",;\t\"\r\n") {
		return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return text
}

// Number returns the shortest CSV cell that reads back as v.
func Number(v float64) string { return string(appendNumber(nil, v)) }

func appendNumber(dst []byte, v float64) []byte { return strconv.AppendFloat(dst, v, 'g', -1, 64) }

// cells returns each entry's index and name, with a comma after each.
func (s Side) cells() (indices, names []string) {
	indices, names = make([]string, s.Len), make([]string, s.Len)
	for i := range s.Len {
		indices[i], names[i] = strconv.Itoa(i)+",", Field(s.Text(i))+","
	}
	return indices, names
}

// PlanCSV lists the pairs to which a plan between x and y gives mass.
func PlanCSV(name string, plan ot.Plan, x, y Side) File {
	return File{name, func(ctx context.Context, w io.Writer) error {
		const header = "x_index,y_index,x_name,y_name,mass"
		xIndex, xName := x.cells()
		yIndex, yName := y.cells()
		pair := func(dst []byte, i, j int) []byte {
			dst = append(append(dst, xIndex[i]...), yIndex[j]...)
			return append(append(dst, xName[i]...), yName[j]...)
		}
		if plan.IsSparse() {
			entries := plan.Entries()
			return writeLines(ctx, w, header, len(entries), 1, func(dst []byte, k int) []byte {
				e := entries[k]
				return append(appendNumber(pair(dst, e.Row, e.Col), e.Mass), '\n')
			})
		}
		return writeLines(ctx, w, header, x.Len, y.Len, func(dst []byte, i int) []byte {
			for j := range y.Len {
				if mass := plan.At(i, j); mass != 0 {
					dst = append(appendMass(pair(dst, i, j), mass), '\n')
				}
			}
			return dst
		})
	}}
}

// ListCSV has a line for each entry of side: its index, its name, and what rest
// returns for the given columns, made of Fields and Numbers.
func ListCSV(name string, side Side, columns string, rest func(i int) string) File {
	return File{name, func(ctx context.Context, w io.Writer) error {
		indices, names := side.cells()
		return writeLines(ctx, w, "index,name,"+columns, side.Len, 1, func(dst []byte, i int) []byte {
			return append(append(append(append(dst, indices[i]...), names[i]...), rest(i)...), '\n')
		})
	}}
}

// MatrixCSV writes a matrix as pandas does, with an empty corner cell, names or
// indices around it, and NaN as an empty cell.
func MatrixCSV(name string, rows, cols Side, matrix func(context.Context) *mat.Dense) File {
	heading := func(s Side, i int) string {
		if s.Names == nil {
			return strconv.Itoa(i)
		}
		return Field(s.Names[i])
	}
	return File{name, func(ctx context.Context, w io.Writer) error {
		m, header := matrix(ctx), make([]string, 1+cols.Len)
		for j := range cols.Len {
			header[1+j] = heading(cols, j)
		}
		return writeLines(ctx, w, strings.Join(header, ","), rows.Len, cols.Len, func(dst []byte, i int) []byte {
			dst = append(dst, heading(rows, i)...)
			for _, v := range m.RawRowView(i) {
				if dst = append(dst, ','); !math.IsNaN(v) {
					dst = appendNumber(dst, v)
				}
			}
			return append(dst, '\n')
		})
	}}
}
