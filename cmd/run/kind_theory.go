package main

import "coot/experiments/theory"

func init() { kinds = append(kinds, theory.Kind) }
