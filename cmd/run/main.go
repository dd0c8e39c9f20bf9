// Command coot runs CO-Optimal Transport experiments and solves users' own problems.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/spf13/cobra"

	"coot/internal/kernel"
)

// exitError carries an exit status other than 1.
type exitError struct {
	error
	status int
}

func main() {
	// A container's or a Slurm job's memory limit becomes GOMEMLIMIT, by which jobs
	// too large are refused. Where there is none to read, the machine's own applies.
	_, _ = memlimit.Set()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks for a clean stop; a second one kills.
	context.AfterFunc(ctx, stop)
	if err := run(ctx, os.Args[1:], os.Stdout, os.Stderr); err != nil {
		fmt.Fprintln(os.Stderr, "coot:", err)
		exit := exitError{status: 1}
		errors.As(err, &exit)
		os.Exit(exit.status)
	}
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	root := newRootCommand(stdout, stderr)
	root.SetArgs(args)
	return root.ExecuteContext(ctx)
}

func newRootCommand(stdout, stderr io.Writer) *cobra.Command {
	root := &cobra.Command{
		Use:           "coot",
		Short:         "CO-Optimal Transport: match the rows and the columns of two matrices at once",
		Example:       "  coot solve x.csv y.csv\n  coot reproduce",
		Version:       cmp.Or(version, "(development)"),
		SilenceErrors: true,
		SilenceUsage:  true,

		PersistentPreRunE: func(*cobra.Command, []string) error { return kernel.Err() },
	}
	root.AddCommand(
		newSolveCommand(), newTransferCommand(), newCoclusterCommand(),
		newReproduceCommand(), newRunCommand(), newMergeCommand(), newKindsCommand(), newDataCommand(),
		newReportCommand(), newCompareCommand(), newHistoryCommand(), newVersionCommand(),
	)
	root.SetOut(stdout)
	root.SetErr(stderr)
	root.InitDefaultCompletionCmd()
	completion, _, err := root.Find([]string{"completion"})
	cobra.CheckErr(err)
	completion.Example = "  source <(coot completion bash)\n  coot completion fish | source"
	return root
}
