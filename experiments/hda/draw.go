package hda

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"coot/datasets"
	"coot/experiments"
	"coot/internal/prep"
)

func loadSides(ctx context.Context, cell experiments.Cell, s settings) (source, target *datasets.Table, err error) {
	load := func(side, name, labels string) (*datasets.Table, error) {
		if labels != "" {
			labels = cell.Path(labels)
		}
		table, err := cell.Data.LoadLabelled(ctx, cell.Path(name), labels)
		if err == nil && table.Classes == 0 {
			return nil, fmt.Errorf("%s has no labels; name a file of them in %s_labels", name, side)
		}
		return table, err
	}
	if source, err = load("source", s.Source, s.SourceLabels); err != nil {
		return nil, nil, err
	}
	if target, err = load("target", s.Target, s.TargetLabels); err != nil {
		return nil, nil, err
	}
	target, err = target.WithClassesOf(source)
	return source, target, err
}

// draw returns the cell's task, and the labels of all its target rows.
func draw(cell experiments.Cell, s settings, source, target *datasets.Table) (t task, truth []int) {
	classes := max(source.Classes, target.Classes)
	countsX := slices.Repeat([]int{cmp.Or(s.SourcePerClass, s.PerClass)}, classes)
	countsY := slices.Repeat([]int{s.PerClass}, classes)
	switch s.Skewed {
	case "source", "unlike":
		skew(cell.Rand("source shares"), countsX, s.SkewRatio)
	case "alike":
		skew(cell.Rand("target shares"), countsX, s.SkewRatio)
	}
	if s.Skewed != "none" && s.Skewed != "source" {
		skew(cell.Rand("target shares"), countsY, s.SkewRatio)
	}
	source = source.DrawCounts(cell.Rand("source rows"), countsX)
	target = target.DrawCounts(cell.Rand("target rows"), countsY)
	t = task{x: source.X, y: target.X, labelsX: source.Labels, classes: classes, seed: cell.Rand("method").Uint64(),
		labelsY: datasets.Reveal(cell.Rand("target labels"), target.Labels, s.LabelsPerClass)}
	if s.RMS > 0 {
		t.x, t.y = prep.ScaleRMS(t.x, s.RMS), prep.ScaleRMS(t.y, s.RMS)
	}
	return t, target.Labels
}

// skew divides the counts, in random order, by factors that rise geometrically
// from 1 to ratio.
func skew(rng *rand.Rand, counts []int, ratio float64) {
	for class, rank := range rng.Perm(len(counts)) {
		factor := math.Pow(ratio, float64(rank)/float64(max(len(counts)-1, 1)))
		counts[class] = int(math.Ceil(float64(counts[class]) / factor))
	}
}
