package main

import (
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"coot/datasets"
)

// A dataRequest is what each data verb works on.
type dataRequest struct {
	store       *datasets.Store
	collections []datasets.Collection // Narrowed to the files asked for.
	named       bool                  // Whether the user named any.
}

func newDataCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "data",
		Short: "List, fetch and verify the public data sets",
		Long: `List, fetch and verify the public data sets.

Experiments fetch what they need by themselves. Files are pinned by digest and
kept under COOT_CACHE. If COOT_MIRROR names a folder or URL, they come from there
and no other address is contacted.

A NAME is a collection (mnist), a table (decaf6/amazon) or a file
(text/cstr.mat). With no NAME a verb takes the whole catalogue.`,
		Example: "  coot data list\n  coot data fetch mnist usps\n  coot data verify",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(
		newDataVerb("list", "Show the files, where each is, and who made them", "office-decaf6", listData),
		newDataVerb("fetch", "Bring files into the cache, replacing damaged copies", "mnist usps", fetchData),
		newDataVerb("verify", "Check the digests of the files in the cache and in a mirror folder", "movielens", verifyData),
	)
	return cmd
}

func newDataVerb(name, short, example string, do func(*cobra.Command, dataRequest) error) *cobra.Command {
	return &cobra.Command{
		Use:       name + " [NAME...]",
		Short:     short,
		Example:   fmt.Sprintf("  coot data %[1]s\n  coot data %[1]s %s", name, example),
		ValidArgs: collectionNames(),
		RunE: func(cmd *cobra.Command, names []string) error {
			store, err := datasets.FromEnv()
			if err != nil {
				return err
			}
			collections, err := selectData(store, names)
			if err != nil {
				return err
			}
			return do(cmd, dataRequest{store, collections, len(names) > 0})
		},
	}
}

func collectionNames() []string {
	var names []string
	for _, c := range datasets.Catalogue() {
		names = append(names, c.Name)
	}
	return names
}

// selectData narrows the catalogue to the files that the names stand for.
func selectData(store *datasets.Store, names []string) ([]datasets.Collection, error) {
	if len(names) == 0 {
		return datasets.Catalogue(), nil
	}
	var wanted []datasets.File
	for _, name := range names {
		name = path.Clean(name)
		files := store.Files(name)
		for _, table := range datasets.Names() {
			if path.Dir(table) == name {
				files = append(files, store.Files(table)...)
			}
		}
		if i := slices.Index(collectionNames(), name); i >= 0 {
			files = datasets.Catalogue()[i].Files
		}
		if files == nil {
			return nil, fmt.Errorf("%q is not in the data catalogue, which has %s", name, strings.Join(collectionNames(), ", "))
		}
		wanted = append(wanted, files...)
	}
	var selected []datasets.Collection
	for _, c := range datasets.Catalogue() {
		c.Files = slices.DeleteFunc(slices.Clone(c.Files), func(f datasets.File) bool { return !slices.Contains(wanted, f) })
		if len(c.Files) > 0 {
			selected = append(selected, c)
		}
	}
	return selected, nil
}

func (r dataRequest) files() []datasets.File {
	var files []datasets.File
	for _, c := range r.collections {
		files = append(files, c.Files...)
	}
	return files
}

func listData(cmd *cobra.Command, r dataRequest) error {
	out := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	for i, c := range r.collections {
		if i > 0 {
			fmt.Fprintln(out)
		}
		fmt.Fprintf(out, "%s: %s\n  Credit: %s\n", c.Name, c.About, c.Credit)
		if c.Terms != "" {
			fmt.Fprintf(out, "  Terms: %s\n", c.Terms)
		}
		for _, f := range c.Files {
			size := "size unknown"
			if f.Bytes > 0 {
				size = fmt.Sprintf("%d kB", (f.Bytes+500)/1000)
			}
			fmt.Fprintf(out, "  %s\t%s\t%s\n", f.Name, size, r.store.Locate(f))
			if r.named {
				fmt.Fprintf(out, "    %s\n    %s\n", f.Digest, f.URL)
			}
		}
	}
	return out.Flush()
}

func fetchData(cmd *cobra.Command, r dataRequest) error {
	files := r.files()
	fmt.Fprintf(cmd.ErrOrStderr(), "Fetching into %s\n", r.store.Dir())
	err := r.store.Repair(cmd.Context(), files...)
	cached := 0
	for _, f := range files {
		if r.store.Locate(f) == datasets.InCache {
			cached++
			printFileState(cmd.OutOrStdout(), string(datasets.InCache), f)
		}
	}
	fmt.Fprintf(cmd.OutOrStdout(), "%d of %d cached\n", cached, len(files))
	return err
}

// verifyData fails on a bad file, and on a missing one only if it was asked for
// by name: few users need the whole catalogue.
func verifyData(cmd *cobra.Command, r dataRequest) error {
	var errs []error
	counts := map[string]int{}
	for _, f := range r.files() {
		found, err := r.store.Verify(cmd.Context(), f)
		if err := cmd.Context().Err(); err != nil {
			return err
		}
		state := "ok"
		if err != nil {
			state = "BAD"
		} else if !found {
			state = "missing"
			if r.named {
				err = fmt.Errorf("%[1]s is not here to verify; run `coot data fetch %[1]s`", f.Name)
			}
		}
		counts[state]++
		errs = append(errs, err)
		printFileState(cmd.OutOrStdout(), state, f)
	}
	fmt.Fprintf(cmd.OutOrStdout(), "%d ok, %d bad, %d missing\n", counts["ok"], counts["BAD"], counts["missing"])
	return errors.Join(errs...)
}

func printFileState(w io.Writer, state string, f datasets.File) {
	fmt.Fprintf(w, "%-8s %s\n", state, f.Name)
}
