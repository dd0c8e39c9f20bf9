package main

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// TestTutorial runs each "$ coot" line of the tutorial. The lines shown under it
// must appear in its output in order, with "…" standing for any text.
func TestTutorial(t *testing.T) {
	d := newDesk(t)
	page, err := os.ReadFile("../../docs/tutorial.md")
	if err != nil || os.CopyFS(d.dir, os.DirFS("../../examples")) != nil {
		t.Fatal("cannot load the tutorial", err)
	}
	steps := regexp.MustCompile("(?m)^\\$ coot (.*)\n([^$`]*)").FindAllStringSubmatch(strings.ReplaceAll(string(page), "\r", ""), -1)
	if len(steps) == 0 {
		t.Fatal("the tutorial has no commands")
	}
	for _, step := range steps {
		out, err := d.command(step[1]).CombinedOutput()
		if (err != nil) != strings.Contains(step[2], "coot: ") {
			t.Fatalf("coot %s: %v\n%s", step[1], err, out)
		}
		shown := regexp.QuoteMeta(strings.TrimSpace(step[2]))
		if !regexp.MustCompile("(?s)" + strings.NewReplacer("…", ".*", "\n", ".*").Replace(shown)).Match(out) {
			t.Errorf("coot %s printed:\n%s\nbut the tutorial shows:\n%s", step[1], out, step[2])
		}
	}
}

func TestEveryCommandHasAnExampleAndDocumentedFlags(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	var manual strings.Builder
	for _, name := range pages {
		page, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		manual.Write(page)
	}
	var check func(cmd *cobra.Command)
	check = func(cmd *cobra.Command) {
		if cmd.Example == "" {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		for _, flag := range regexp.MustCompile(`(?m)^ +(--[a-z-]+)`).FindAllStringSubmatch(cmd.Flags().FlagUsages(), -1) {
			if !strings.Contains(manual.String(), "`"+strings.TrimSuffix(flag[1], "-y")) {
				t.Errorf("%s %s is not in the manual", cmd.CommandPath(), flag[1])
			}
		}
		if cmd.Name() != "completion" { // Its pages are cobra's own instructions.
			for _, sub := range cmd.Commands() {
				check(sub)
			}
		}
	}
	check(newRootCommand(io.Discard, io.Discard))
}
