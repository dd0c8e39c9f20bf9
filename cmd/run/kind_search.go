package main

import "coot/experiments/search"

func init() { kinds = append(kinds, search.Kind, search.StabilityKind) }
