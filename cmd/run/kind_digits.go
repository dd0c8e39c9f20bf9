package main

import "coot/experiments/digits"

func init() { kinds = append(kinds, digits.Kind) }
