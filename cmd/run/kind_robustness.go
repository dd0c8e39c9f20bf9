package main

import "coot/experiments/robustness"

func init() { kinds = append(kinds, robustness.Outliers, robustness.Probes, robustness.SingleCell) }
