package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"coot/experiments"
	"coot/experiments/bench"
	"coot/experiments/coclustering"
	"coot/experiments/config"
	"coot/experiments/digits"
	"coot/experiments/hda"
	"coot/experiments/robustness"
	"coot/experiments/search"
	"coot/experiments/theory"
	"coot/internal/record"
)

var kinds = []*experiments.Kind{
	bench.Kind,
	coclustering.Blocks, coclustering.Tables,
	digits.Kind,
	hda.Kind,
	robustness.Outliers, robustness.Probes, robustness.SingleCell,
	search.Kind, search.StabilityKind,
	theory.Kind,
}

func newKindsCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "kinds [KIND]",
		Short:   "List the kinds of experiment, or one kind's settings, methods and metrics",
		Example: "  coot kinds\n  coot kinds hda",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			w := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			var names []string
			for _, k := range slices.SortedFunc(slices.Values(kinds), func(a, b *experiments.Kind) int { return cmp.Compare(a.Name, b.Name) }) {
				names = append(names, k.Name)
				if len(args) == 0 {
					fmt.Fprintf(w, "%s\t%s\n", k.Name, k.Summary)
				} else if args[0] == k.Name {
					describeKind(w, k)
				}
			}
			if len(args) > 0 && !slices.Contains(names, args[0]) {
				return record.Unknown("kind", args[0], names)
			}
			return w.Flush()
		},
	}
}

func describeKind(w io.Writer, k *experiments.Kind) {
	section := func(title string, s config.Schema) {
		fmt.Fprintf(w, "\n%s\n", title)
		for _, key := range s.Keys() {
			fallback, help := s.Describe(key)
			fmt.Fprintf(w, "  %s = %s\t%s\n", key, fallback, help)
		}
	}
	fmt.Fprintf(w, "%s: %s\n", k.Name, k.Summary)
	section("Settings, with their defaults", k.Settings)
	for _, name := range slices.Sorted(maps.Keys(k.Methods)) {
		section("Method "+name, k.Methods[name])
	}
	fmt.Fprint(w, "\nMetrics\n")
	for _, m := range k.Metrics {
		fmt.Fprintf(w, "  %s\t%s", m.Name, m.Title())
		if m.Better != "" {
			fmt.Fprintf(w, "; %s is better", m.Better)
		}
		fmt.Fprintln(w)
	}
}
