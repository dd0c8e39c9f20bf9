package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"golang.org/x/text/unicode/norm"

	"coot/internal/userio"
	"coot/solver/transfer"
)

// Transfer predicts the labels of Y's rows from those of X's.
type Transfer struct {
	Common
	X, Y                    userio.Source
	LabelsX, LabelsY        string // Files.
	Method                  string
	EpsSamples, EpsFeatures Amount
	Rho                     Rho
}

type transferSummary struct {
	outcome
	Method      string       `json:"method"`
	EpsSamples  float64      `json:"eps_samples"`
	EpsFeatures float64      `json:"eps_features"`
	Given       int          `json:"labels_given"`
	Classes     []class      `json:"predicted"`
	Unbalanced  *keptSummary `json:"unbalanced,omitempty"`
}

// class is a label and the rows of Y for which it was predicted.
type class struct {
	Label      string  `json:"label"`
	Rows       int     `json:"rows"`
	Confidence float64 `json:"mean_confidence"`
}

// classes are the user's labels, in order of first use.
type classes struct {
	names   []string
	numbers map[string]int
}

func (c *classes) number(labels []string) (numbers []int) {
	for _, label := range labels {
		number, seen := c.numbers[label]
		if !seen {
			number = len(c.names)
			c.names, c.numbers[label] = append(c.names, label), number
		}
		numbers = append(numbers, number)
	}
	return numbers
}

// alike pairs the labels that differ only in case, width, spacing or a full stop.
func (c *classes) alike() (pairs [][2]string) {
	first := map[string]string{}
	for _, name := range c.names {
		key := strings.ToLower(strings.Join(strings.Fields(strings.TrimSuffix(norm.NFKC.String(name), ".")), ""))
		if other, seen := first[key]; seen {
			pairs = append(pairs, [2]string{other, name})
		} else {
			first[key] = name
		}
	}
	return pairs
}

func (c *classes) name(number int) string {
	if number == transfer.Unknown {
		return "?"
	}
	return c.names[number]
}

func (t *Transfer) options() (opt transfer.Options, err error) {
	opt = transfer.Options{EpsSamples: t.EpsSamples.Value, EpsFeatures: t.EpsFeatures.Value, MaxRounds: int(t.MaxRounds), Seed: t.Seed}
	opt.RhoX, opt.RhoY = t.Rho.values()
	if t.EpsSamples.isZero() {
		opt.EpsSamples = transfer.Exact
	}
	if t.Method == "paper" {
		opt.Method = transfer.Paper
	} else if t.Method != "auto" {
		return opt, fmt.Errorf("--method is %q; use one of auto, paper", t.Method)
	}
	switch columnX, columnY := t.X.Layout.LabelColumn != "", t.Y.Layout.LabelColumn != ""; {
	case !columnX && t.LabelsX == "":
		err = errors.New("the labels of X are needed: pass --labels-x FILE, or --label-column-x COLUMN if they are in the table")
	case columnX && t.LabelsX != "", columnY && t.LabelsY != "":
		err = errors.New("a table's labels come from --labels or from --label-column, not both; --skip-columns leaves a column out")
	}
	return opt, cmp.Or(err, t.Rho.check(Epsilon{Amount: t.EpsSamples}, Epsilon{Amount: t.EpsFeatures}))
}

// problem reads and numbers the labels.
func (t *Transfer) problem(x, y userio.Table) (p transfer.Problem, c *classes, err error) {
	fileX, errX := t.Labels("--labels-x", t.LabelsX, x.Rows())
	fileY, errY := t.Labels("--labels-y", t.LabelsY, y.Rows())
	if err := cmp.Or(errX, errY); err != nil {
		return p, nil, err
	}
	c = &classes{numbers: map[string]int{"": transfer.Unknown}}
	p = transfer.Problem{X: x.Scaled, Y: y.Scaled, LabelsX: c.number(append(fileX, x.Labels...))}
	inX := len(c.names)
	if inX == 0 {
		return p, nil, fmt.Errorf("%s: every label is unknown, so there is nothing to transfer", cmp.Or(t.LabelsX, x.Spec))
	}
	p.LabelsY = c.number(append(fileY, y.Labels...))
	if only := c.names[inX:]; len(only) > 0 {
		t.warn("no row of X has these labels of Y: %.30q", only[:min(len(only), mostLines)])
	}
	if alike := c.alike(); alike != nil {
		t.warn("these labels look alike, but count as different classes: %.30q", alike[:min(len(alike), mostLines)])
	}
	return p, c, nil
}

func (t *Transfer) run(ctx context.Context) (bool, error) {
	opt, err := t.options()
	if err != nil {
		return false, err
	}
	tables, err := t.Tables(ctx, t.Stdout, t.X, t.Y)
	if err != nil {
		return false, err
	}
	x, y := tables[0], tables[1]
	p, names, err := t.problem(x, y)
	if err != nil {
		return false, err
	}
	outputs := []string{"labels.csv"}
	if t.Rho.given() {
		outputs = append(outputs, keptName)
	}
	folder, err := t.Folder(t.Out, outputs...)
	if err != nil {
		return false, err
	}

	progress := userio.StartProgress(t.Stderr, "Transferring")
	opt.Progress = progress.Round
	res, err := transfer.Predict(ctx, p, opt)
	progress.Stop()
	if err != nil && (ctx.Err() == nil || res.Labels == nil) {
		return false, t.explain(err, x, y)
	}

	summary := &transferSummary{
		outcome: t.outcome("transfer", res.Value, res.Status, res.Rounds, x, y),
		Method:  t.Method, EpsSamples: res.EpsSamples, EpsFeatures: res.EpsFeatures, Unbalanced: t.Rho.summary(res.Kept),
	}
	summary.Classes, summary.Given = tally(res, p.LabelsY, names)
	t.printStatus(res.Value, res.Status, res.Rounds)
	t.printClasses(summary)
	t.printKept(res.Kept, x, y)
	files := []userio.File{userio.ListCSV("labels.csv", y.Rows(), "label,confidence", func(j int) string {
		return userio.Field(names.name(res.Labels[j])) + "," + userio.Number(res.Confidence[j])
	})}
	if res.Kept != nil {
		files = append(files, keptCSV(res.Kept, x, y))
	}
	return true, folder.Write(ctx, t.Stdout, summary, files...)
}

// tally counts the predictions by label, commonest first, and the labels given.
func tally(res transfer.Result, known []int, names *classes) (predicted []class, given int) {
	predicted = make([]class, len(names.names)+1)
	for j, label := range res.Labels {
		if known != nil && known[j] != transfer.Unknown {
			given++
			continue
		}
		c := &predicted[label-transfer.Unknown]
		c.Label, c.Rows = names.name(label), c.Rows+1
		c.Confidence += (res.Confidence[j] - c.Confidence) / float64(c.Rows)
	}
	predicted = slices.DeleteFunc(predicted, func(c class) bool { return c.Rows == 0 })
	slices.SortStableFunc(predicted, func(a, b class) int { return b.Rows - a.Rows })
	return predicted, given
}

func (t *Transfer) printClasses(summary *transferSummary) {
	t.printf("\nPredicted for %s of Y, with %s given:\n", userio.Count(summary.Inputs[1].Rows-summary.Given, "row"), userio.Count(summary.Given, "label"))
	w := tabwriter.NewWriter(t.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "  label\trows\tmean confidence")
	for _, c := range summary.Classes[:min(len(summary.Classes), mostLines)] {
		fmt.Fprintf(w, "  %s\t%d\t%.2f\n", userio.Printable(c.Label), c.Rows, c.Confidence)
	}
	w.Flush()
	t.printRest(len(summary.Classes))
}
