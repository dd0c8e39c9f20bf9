package record

import (
	"fmt"
	"slices"
)

// Presentation is the part of a config that says what to show. A config's
// struct embeds it. docs/reports.md describes each key.
type Presentation struct {
	Title       string            `toml:"title,omitempty"`
	Description string            `toml:"description,omitempty"`
	Note        string            `toml:"note,omitempty"`   // A notice shown with every table.
	Labels      map[string]string `toml:"labels,omitempty"` // Headings for keys.
	Tables      []Table           `toml:"table,omitempty"`
	Figures     []Figure          `toml:"figure,omitempty"`
	References  []Reference       `toml:"reference,omitempty"`
}

// PresentationKeys are the top-level config keys that Presentation takes.
var PresentationKeys = []string{"title", "description", "note", "labels", "table", "figure", "reference"}

// View holds what tables and figures share.
type View struct {
	Name   string   `toml:"name,omitempty"` // File name; by default made from the title.
	Title  string   `toml:"title,omitempty"`
	Note   string   `toml:"note,omitempty"`
	Where  Where    `toml:"where,omitempty"`
	Metric List     `toml:"metric,omitempty"` // By default the headline metrics.
	Over   List     `toml:"over,omitempty"`   // Keys to pool. No other key is ever averaged away.
	Stat   string   `toml:"stat,omitempty"`   // mean (default), median, min, max or sum.
	Chance *float64 `toml:"chance,omitempty"`
}

// MetricColumn stands for the metrics in a table's rows or columns.
const MetricColumn = "metric"

// Table pivots metrics.
type Table struct {
	View
	Rows    List    `toml:"rows,omitempty"`
	Columns List    `toml:"columns,omitempty"`
	Mean    bool    `toml:"mean,omitempty"`  // Adds a row for all rows together.
	Groups  []Group `toml:"group,omitempty"` // Each adds a row for some rows together.
	Test    string  `toml:"test,omitempty"`  // Method for paired Wilcoxon tests.
	Ratio   string  `toml:"ratio,omitempty"` // Method that the others are divided by.
	Best    List    `toml:"best,omitempty"`  // Keys chosen on even draws and scored on odd ones.
	Digits  *int    `toml:"digits,omitempty"`
}

// Group is the records that match any of its filters.
type Group struct {
	Label string  `toml:"label"`
	Where []Where `toml:"where"`
}

// Types of figure.
const (
	LineFigure     = "line"
	BoxFigure      = "box"
	HeatMapFigure  = "heatmap"
	ArtifactFigure = "artifact"
)

// Figure plots metrics or shows artifacts.
type Figure struct {
	View
	Type     string  `toml:"type"`
	X        List    `toml:"x,omitempty"`
	Y        List    `toml:"y,omitempty"`      // A heat map's rows.
	Series   List    `toml:"series,omitempty"` // By default the method.
	LogX     bool    `toml:"log_x,omitempty"`
	LogY     bool    `toml:"log_y,omitempty"`
	PerRow   int     `toml:"per_row,omitzero"`   // Panels side by side.
	Artifact List    `toml:"artifact,omitempty"` // Short for one Panel each.
	Panels   []Panel `toml:"panel,omitempty"`
}

// Panel shows one artifact of the cells that match.
type Panel struct {
	Artifact string `toml:"artifact"`
	Title    string `toml:"title,omitempty"`
	Where    Where  `toml:"where,omitempty"`
}

// AllPanels returns the panels of both Artifact and Panels.
func (f Figure) AllPanels() []Panel {
	var panels []Panel
	for _, name := range f.Artifact {
		panels = append(panels, Panel{Artifact: name})
	}
	return append(panels, f.Panels...)
}

// Reference is a published result to set beside ours: a Value, or the claim
// that method Winner is the best.
type Reference struct {
	Label     string   `toml:"label"`
	Source    string   `toml:"source,omitempty"`
	Where     Where    `toml:"where,omitempty"`
	Metric    string   `toml:"metric,omitempty"`
	Value     *float64 `toml:"value,omitempty"`
	Winner    string   `toml:"winner,omitempty"`
	Tolerance *float64 `toml:"tolerance,omitempty"` // By default the spread of our draws.
	StandIn   string   `toml:"stand_in,omitempty"`  // How our data differs from theirs.
	Note      string   `toml:"note,omitempty"`
}

// List is written in TOML as one value or as an array of them.
type List []string

// UnmarshalTOML implements toml.Unmarshaler.
func (l *List) UnmarshalTOML(value any) error {
	items, ok := value.([]any)
	if !ok {
		items = []any{value}
	}
	*l = nil
	for _, item := range items {
		switch item.(type) {
		case string, int64, float64, bool:
			*l = append(*l, FormatValue(item))
		default:
			return fmt.Errorf("want a name, a number or a list of them, not %v", item)
		}
	}
	return nil
}

// Where selects the records that have one of the listed values in every column
// it names. A record passes on a key that does not apply to it, so that
// baselines stay beside a method with a swept setting.
type Where map[string]List

// Matches reports whether the filter selects r.
func (w Where) Matches(r *Record) bool {
	for column, values := range w {
		if v := r.Get(column); v != "" && !slices.Contains(values, v) {
			return false
		}
	}
	return true
}
