package main

import "coot/experiments/hda"

func init() { kinds = append(kinds, hda.Kind) }
