package record

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/BurntSushi/toml"
)

// The files of one experiment.
const (
	RecordsFile   = "records.csv"
	configFile    = "config.toml"
	metricsFile   = "metrics.toml"
	keysFile      = "keys.toml"
	runFile       = "run.json"
	timingsFile   = "timings.csv"
	messagesFile  = "messages.csv"
	artifactsFile = "artifacts/cells.json.gz"
	manifestFile  = "files.txt"
)

// Files holds contents by slash-separated path within an experiment's folder.
type Files map[string][]byte

type storedKeys struct {
	Methods []string `toml:"methods"`
	Keys    []Key    `toml:"key"`
}

type storedArtifacts struct {
	Cell      []string   `json:"cell"`
	Artifacts []Artifact `json:"artifacts"`
}

func encode(e Experiment) (Files, error) {
	e.Index()
	columns := e.CellColumns()
	header := append(slices.Clone(columns), StatusColumn)
	for _, m := range e.Metrics {
		header = append(header, m.Name)
	}
	records := [][]string{header}
	timings := [][]string{append(slices.Clone(columns), "seconds")}
	messages := [][]string{append(slices.Clone(columns), "message")}
	var artifacts []storedArtifacts
	for _, r := range sorted(e.Records, columns) {
		cell := r.Pick(columns)
		records = append(records, slices.Concat(cell, []string{string(r.Status)}, metricCells(r, e.Metrics)))
		timings = append(timings, append(cell, strconv.FormatFloat(r.Seconds, 'g', 4, 64)))
		if r.Message != "" {
			messages = append(messages, append(cell, r.Message))
		}
		if len(r.Artifacts) > 0 {
			artifacts = append(artifacts, storedArtifacts{cell, r.Artifacts})
		}
	}
	metrics := map[string]Metric{}
	for _, m := range e.Metrics {
		metrics[m.Name] = m
	}
	e.Run.Format = Version
	run, runErr := json.MarshalIndent(e.Run, "", "  ")
	files := Files{RecordsFile: CSV(records), timingsFile: CSV(timings), configFile: e.Config, runFile: append(run, '\n')}
	if len(messages) > 1 {
		files[messagesFile] = CSV(messages)
	}
	var metricsErr, keysErr, artifactsErr error
	files[metricsFile], metricsErr = marshalTOML(metrics)
	files[keysFile], keysErr = marshalTOML(storedKeys{e.Methods, e.Keys})
	if artifacts != nil {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		artifactsErr = errors.Join(json.NewEncoder(w).Encode(artifacts), w.Close())
		files[artifactsFile] = packed.Bytes()
	}
	if err := errors.Join(runErr, metricsErr, keysErr, artifactsErr); err != nil {
		return nil, fmt.Errorf("encoding %s: %w", e.Name, err)
	}
	return files, nil
}

func sorted(records []Record, columns []string) []*Record {
	order := make([]*Record, len(records))
	for i := range records {
		order[i] = &records[i]
	}
	slices.SortFunc(order, func(a, b *Record) int {
		for _, column := range columns {
			if c := CompareValues(a.Get(column), b.Get(column)); c != 0 {
				return c
			}
		}
		return 0
	})
	return order
}

func metricCells(r *Record, metrics []Metric) []string {
	cells := make([]string, len(metrics))
	for i, m := range metrics {
		cells[i] = r.Texts[m.Name]
		if v, ok := r.Metrics[m.Name]; ok {
			cells[i] = FormatValue(v)
		}
	}
	return cells
}

func marshalTOML(v any) ([]byte, error) {
	var out bytes.Buffer
	encoder := toml.NewEncoder(&out)
	encoder.Indent = ""
	err := encoder.Encode(v)
	return out.Bytes(), err
}
