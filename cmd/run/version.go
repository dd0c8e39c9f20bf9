package main

import (
	"cmp"
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"

	"coot/experiments"
	"coot/internal/kernel"
)

// The Makefile sets these with -ldflags -X; dirty is "true" or empty.
var version, commit, dirty string

// thisBuild falls back on what the Go tool stamped, for a plain `go build`.
func thisBuild() experiments.Build {
	stamps := map[string]string{}
	if info, ok := debug.ReadBuildInfo(); ok && commit == "" {
		for _, s := range info.Settings {
			stamps[s.Key] = s.Value
		}
	}
	return experiments.ThisBuild(cmp.Or(commit, stamps["vcs.revision"], "unknown"), cmp.Or(dirty, stamps["vcs.modified"]) == "true")
}

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Show the version, the code identity and the kernels in use",
		Example: "  coot version",
		Args:    cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			b := thisBuild()
			if b.Dirty {
				b.Commit += " with uncommitted changes"
			}
			fmt.Fprintf(cmd.OutOrStdout(), "coot %s\ncommit  %s\ncode    %s\ngo      %s\nkernels %s\ncpu     %s\n",
				cmp.Or(version, "(development)"), b.Commit, b.Code, b.GoVersion, kernel.Name(), b.CPU)
		},
	}
}
