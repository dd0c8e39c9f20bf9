// Package userio is what the verbs for users' own tables share: reading the
// files of one command, and writing named answers to a folder.
package userio

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"gonum.org/v1/gonum/mat"

	"coot/datasets/matrixfile"
	"coot/internal/prep"
	"coot/internal/threads"
)

// Source is a table's file with the flags that apply to it alone.
type Source struct {
	Spec   string
	Layout matrixfile.Options // Only the fields up to Suffix count.
}

// Table is a user's table, ready to solve.
type Table struct {
	matrixfile.Table
	Spec   string
	Scaled *mat.Dense // Data after --normalize.
}

// Side is the rows or the columns of a Table.
type Side struct {
	matrixfile.Axis
	Noun, Spec string
}

// Rows returns the side that the sample plan matches.
func (t Table) Rows() Side { return Side{t.Table.Rows(), "row", t.Spec} }

// Cols returns the side that the feature plan matches.
func (t Table) Cols() Side { return Side{t.Table.Cols(), "column", t.Spec} }

// Inputs reads the files of one command, and remembers them so that no output
// takes their place.
type Inputs struct {
	Dialect   matrixfile.Options // Only the fields from Delimiter to Fill, and Stdin, count.
	Normalize string

	read      []inputFile
	usedStdin bool
}

type inputFile struct {
	name string
	info fs.FileInfo
}

// note remembers an input. A missing one is left for its reader to report.
func (in *Inputs) note(spec string) error {
	path, _ := matrixfile.SplitSpec(spec)
	info, err := os.Stat(path)
	if path == "-" {
		if in.usedStdin {
			return errors.New(`only one input can be "-", the standard input`)
		}
		in.usedStdin = true
		file, ok := in.Dialect.Stdin.(*os.File)
		if !ok {
			return nil
		}
		info, err = file.Stat()
	}
	if err == nil {
		in.read = append(in.read, inputFile{path, info})
	}
	return nil
}

// holds returns the name of the input that path is, through any links.
func (in *Inputs) holds(path string) (name string, found bool) {
	info, err := os.Stat(path)
	if err != nil {
		return "", false
	}
	for _, file := range in.read {
		if os.SameFile(info, file.info) {
			return file.name, true
		}
	}
	return "", false
}

// Tables reads the sources at once, and says on w what each held.
func (in *Inputs) Tables(ctx context.Context, w io.Writer, sources ...Source) ([]Table, error) {
	if err := prep.CheckNames(in.Normalize); err != nil {
		return nil, fmt.Errorf("--normalize: %w", err)
	}
	for _, source := range sources {
		if err := in.note(source.Spec); err != nil {
			return nil, err
		}
	}
	tables, errs, done := make([]Table, len(sources)), make([]error, len(sources)), make(chan struct{})
	go func() {
		defer close(done)
		threads.For(ctx, len(sources), func(i int) { tables[i], errs[i] = in.table(ctx, sources[i]) })
	}()
	select {
	case <-ctx.Done(): // A read from a pipe cannot be interrupted, only abandoned.
		return nil, ctx.Err()
	case <-done:
	}
	for i, t := range tables {
		if errs[i] == nil {
			fmt.Fprintf(w, "Read %s: %s\n", Printable(t.Spec), t.Describe())
		}
	}
	return tables, cmp.Or(errs...)
}

func (in *Inputs) table(ctx context.Context, source Source) (Table, error) {
	opt := source.Layout
	opt.Delimiter, opt.Decimal, opt.Encoding = in.Dialect.Delimiter, in.Dialect.Decimal, in.Dialect.Encoding
	opt.Fill, opt.Stdin = in.Dialect.Fill, in.Dialect.Stdin
	read, err := matrixfile.Read(ctx, source.Spec, opt)
	t := Table{read, source.Spec, read.Data}
	if err == nil && in.Normalize != "" {
		t.Scaled, err = prep.Normalize(read.Data, in.Normalize)
	}
	return t, err
}

// beside reads the file that a flag names, if any, with the tables' dialect.
func beside[T any](in *Inputs, flag, spec string, read func(matrixfile.Options) (T, error)) (value T, err error) {
	if spec == "" {
		return value, nil
	}
	if err = in.note(spec); err == nil {
		opt := in.Dialect
		opt.Fill = ""
		value, err = read(opt)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", flag, err)
	}
	return value, err
}

// Weights reads a weight for each entry of side; nil if spec is empty.
func (in *Inputs) Weights(flag, spec string, side Side) ([]float64, error) {
	return beside(in, flag, spec, func(opt matrixfile.Options) ([]float64, error) {
		weights, err := matrixfile.ReadWeights(spec, side.Axis, opt)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(weights, func(w float64) bool { return w < 0 }); i >= 0 {
			return nil, fmt.Errorf("%s: the weight of %s is %v; weights must not be negative", spec, side.Place(i), weights[i])
		}
		if slices.Max(weights) == 0 {
			return nil, fmt.Errorf("%s: the weights are all zero", spec)
		}
		return weights, nil
	})
}

// Labels reads a label for each entry of side; nil if spec is empty.
func (in *Inputs) Labels(flag, spec string, side Side) ([]string, error) {
	return beside(in, flag, spec, func(opt matrixfile.Options) ([]string, error) {
		return matrixfile.ReadLabels(spec, side.Axis, opt)
	})
}

// Pairs reads pairs of an entry of x and an entry of y; nil if spec is empty.
func (in *Inputs) Pairs(flag, spec string, x, y Side) ([][2]int, error) {
	return beside(in, flag, spec, func(opt matrixfile.Options) ([][2]int, error) {
		return matrixfile.ReadPairs(spec, x.Axis, y.Axis, opt)
	})
}

// Matrix reads a number, or +Inf, for each pair of an entry of rows and an entry
// of cols; nil if spec is empty.
func (in *Inputs) Matrix(ctx context.Context, flag, spec string, rows, cols matrixfile.Axis) (*mat.Dense, error) {
	return beside(in, flag, spec, func(opt matrixfile.Options) (*mat.Dense, error) {
		opt.AllowInf = true
		return matrixfile.ReadOnAxes(ctx, spec, rows, cols, opt)
	})
}
