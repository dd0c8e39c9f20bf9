package main

import "coot/experiments/bench"

func init() { kinds = append(kinds, bench.Kind) }
