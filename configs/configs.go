// Package configs holds the experiments that ship inside the binary.
package configs

import "embed"

// Files has a folder of TOML files for each set of experiments, such as paper.
//
//go:embed *
var Files embed.FS
