package report

import (
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"html/template"
	"image/png"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coot/internal/atomicfile"
	"coot/internal/record"
	"coot/report/table"
)

//go:embed page.html
var pageTemplate string

// signature tells our pages from a user's files of the same name.
const signature = "Written by coot report from the stored records"

const maxPageRows = 200

// chapter is an experiment on the pages: stored, unreadable or never run.
type chapter struct {
	Name   string
	Stored *section
	Fault  string
	NotRun *record.NotRun
}

func (c chapter) Title() string {
	if c.Stored == nil {
		return c.Name
	}
	return cmp.Or(c.Stored.Presentation.Title, c.Name)
}

// Link is the relative address of one of the experiment's files.
func (c chapter) Link(file string) string { return "./" + url.PathEscape(c.Name) + "/" + file }

// Absence is the notice for an experiment that was left out.
func (c chapter) Absence() string {
	notice := "Not run: " + strings.TrimSuffix(c.NotRun.Reason, ".") + "."
	if c.Stored != nil {
		notice += " The results below are from an earlier run."
	}
	return notice
}

// Tables are cut to a length that a page can hold.
func (c chapter) Tables() []namedTable {
	tables := slices.Clone(c.Stored.Tables)
	for i, t := range tables {
		tables[i].Grid = t.Head(maxPageRows, c.Name+"/"+t.Stem+".csv")
	}
	return tables
}

// Command is what made the experiment's records.
func (c chapter) Command() string {
	return cmp.Or(c.Stored.Run.Command, "coot run "+c.Name+"/config.toml")
}

// Provenance is one sentence on where the records come from.
func (c chapter) Provenance() string {
	run := c.Stored.Run
	commit := "commit " + cmp.Or(run.Commit[:min(len(run.Commit), 12)], "unknown")
	if run.Dirty {
		commit += " with uncommitted changes"
	}
	facts := []string{fmt.Sprintf("%d cells", len(c.Stored.Records)), commit, run.Date, run.GoVersion, run.CPU}
	return strings.Join(slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }), "; ") + "."
}

func readChapters(results fs.FS) ([]chapter, error) {
	names, namesErr := record.Names(results)
	notRun, err := record.ReadNotRun(results)
	if err := errors.Join(namesErr, err); err != nil {
		return nil, err
	}
	var chapters []chapter
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Clone(names), maps.Keys(notRun))))) {
		c := chapter{Name: name}
		if why, ok := notRun[name]; ok {
			c.NotRun = &why
		}
		if slices.Contains(names, name) {
			e, err := record.Read(results, name)
			if err == nil {
				c.Stored, err = compose(e)
			}
			if err != nil {
				c.Fault = "Cannot be shown: " + err.Error()
			}
		}
		chapters = append(chapters, c)
	}
	return chapters, nil
}

func writePages(dir string) error {
	chapters, err := readChapters(os.DirFS(dir))
	if err != nil {
		return err
	}
	page, err := template.New("page").Funcs(template.FuncMap{
		"signature": func() string { return signature },
		"width":     func(name, file string) int { return shownWidth(filepath.Join(dir, name, file)) },
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	var html bytes.Buffer
	if err := page.Execute(&html, chapters); err != nil {
		return err
	}
	return errors.Join(writePage(filepath.Join(dir, "index.html"), html.Bytes()), writePage(filepath.Join(dir, "README.md"), readme(chapters)))
}

// shownWidth is a figure's natural width in CSS pixels, or 0 if it is missing.
func shownWidth(path string) int {
	content, _ := os.ReadFile(path)
	config, _ := png.DecodeConfig(bytes.NewReader(content))
	return config.Width * 3 / 4
}

func writePage(path string, content []byte) error {
	old, err := os.ReadFile(path)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	case len(old) > 0 && !bytes.Contains(old, []byte(signature)):
		return fmt.Errorf("%s was not written by coot and is left as it is; move it or choose another --out", path)
	case bytes.Equal(old, content):
		return nil
	}
	return atomicfile.WriteBytes(path, content)
}

func readme(chapters []chapter) []byte {
	var out bytes.Buffer
	text := table.EscapeMarkdown
	paragraph := func(format, content string) {
		if content != "" {
			fmt.Fprintf(&out, "\n"+format+"\n", text(content))
		}
	}
	verbatim := func(lines string) {
		fmt.Fprintf(&out, "\n    %s\n", strings.NewReplacer("\n", "\n    ", "\r", "").Replace(strings.TrimSpace(lines)))
	}
	fmt.Fprintf(&out, "# Results\n\n%s. [index.html](index.html) is the same report as one offline page.\n\n", signature)
	for i, c := range chapters {
		fmt.Fprintf(&out, "- [%s](#experiment-%d)", text(c.Title()), i)
		if c.NotRun != nil {
			out.WriteString(" (not run)")
		}
		out.WriteString("\n")
	}
	for i, c := range chapters {
		fmt.Fprintf(&out, "\n<a id=\"experiment-%d\"></a>\n\n## %s\n", i, text(c.Title()))
		paragraph("> %s", c.Fault)
		if c.NotRun != nil {
			paragraph("> %s", c.Absence())
			verbatim(c.NotRun.Remedy)
		}
		if c.Stored == nil {
			continue
		}
		paragraph("%s", c.Stored.Presentation.Description)
		paragraph("> %s", c.Stored.Presentation.Note)
		for _, t := range c.Tables() {
			fmt.Fprintf(&out, "\n%s", t.Markdown())
		}
		for _, f := range c.Stored.Figures {
			fmt.Fprintf(&out, "\n![%s](<%s>)\n", text(f.Title), c.Link(f.File))
			paragraph("%s", strings.Join(f.Notes, " "))
		}
		fmt.Fprintf(&out, "\n[Records](<%s>): %s Made by:\n", c.Link(record.RecordsFile), text(c.Provenance()))
		verbatim(c.Command())
	}
	return out.Bytes()
}
