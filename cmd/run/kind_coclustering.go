package main

import "coot/experiments/coclustering"

func init() { kinds = append(kinds, coclustering.Blocks, coclustering.Tables) }
