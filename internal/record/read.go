package record

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"
)

// Names returns the names of the experiments stored in a results folder.
func Names(results fs.FS) ([]string, error) {
	entries, err := fs.ReadDir(results, ".")
	var names []string
	for _, entry := range entries {
		if name := entry.Name(); !strings.HasPrefix(name, ".") {
			if _, err := fs.Stat(results, path.Join(name, RecordsFile)); err == nil {
				names = append(names, name)
			}
		}
	}
	return names, err
}

// Read loads an experiment from a results folder, without its timings. The
// error matches fs.ErrNotExist if it is not stored there.
func Read(results fs.FS, name string) (*Experiment, error) {
	return decode(name, func(file string) ([]byte, error) { return fs.ReadFile(results, path.Join(name, file)) })
}

func decode(name string, read func(file string) ([]byte, error)) (*Experiment, error) {
	e := &Experiment{Name: name}
	var metrics map[string]Metric
	var keys storedKeys
	var cells map[string]*Record
	for _, part := range []struct {
		file     string
		optional bool
		parse    func([]byte) error
	}{
		{runFile, false, e.parseRun},
		{configFile, false, func(b []byte) error { e.Config = b; return toml.Unmarshal(b, &e.Presentation) }},
		{metricsFile, false, func(b []byte) error { return toml.Unmarshal(b, &metrics) }},
		{keysFile, true, func(b []byte) error { return toml.Unmarshal(b, &keys) }},
		{RecordsFile, false, func(b []byte) (err error) { cells, err = e.parseRecords(b, keys, metrics); return err }},
		{messagesFile, true, func(b []byte) error { return parseMessages(b, cells) }},
		{artifactsFile, true, func(b []byte) error { return parseArtifacts(b, cells) }},
	} {
		content, err := read(part.file)
		if part.optional && errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if err := part.parse(content); err != nil {
			return nil, fmt.Errorf("%s: %w", path.Join(name, part.file), err)
		}
	}
	e.Methods = keys.Methods
	e.Index()
	return e, nil
}

var errNewer = errors.New("use a newer coot")

func (e *Experiment) parseRun(content []byte) error {
	// The version is read alone, since a newer format may retype other fields.
	var head struct{ Format int }
	if err := json.Unmarshal(content, &head); err != nil {
		return err
	}
	if head.Format > Version {
		return fmt.Errorf("stored in format version %d, but this coot reads version %d: %w", head.Format, Version, errNewer)
	}
	if head.Format != Version {
		return errors.New("no format version: coot did not write this file")
	}
	return json.Unmarshal(content, &e.Run)
}

func (e *Experiment) parseRecords(content []byte, keys storedKeys, metrics map[string]Metric) (map[string]*Record, error) {
	rows, err := parseCSV(content)
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, errors.New("the file is empty")
	}
	if err := e.parseHeader(rows[0], keys, metrics); err != nil {
		return nil, err
	}
	e.Records = make([]Record, len(rows)-1)
	cells := make(map[string]*Record, len(e.Records))
	columns := e.CellColumns()
	for i, row := range rows[1:] {
		if e.Records[i], err = e.parseRecord(row); err != nil {
			return nil, fmt.Errorf("row %d: %w", i+2, err)
		}
		id := e.Records[i].ID(columns)
		if cells[id] != nil {
			return nil, fmt.Errorf("row %d repeats the cell %q", i+2, row[:len(columns)])
		}
		cells[id] = &e.Records[i]
	}
	return cells, nil
}

func (e *Experiment) parseHeader(header []string, keys storedKeys, metrics map[string]Metric) error {
	n := slices.Index(header, MethodColumn)
	if n < 0 || len(header) < n+3 || header[n+1] != DrawColumn || header[n+2] != StatusColumn {
		return errors.New("the header lacks the columns method,draw,status")
	}
	for i, name := range header {
		if slices.Contains(header[:i], name) {
			return fmt.Errorf("two columns are named %q", name)
		}
	}
	for _, name := range header[:n] {
		key := Key{Name: name}
		if i := slices.IndexFunc(keys.Keys, func(k Key) bool { return k.Name == name }); i >= 0 {
			key = keys.Keys[i]
		}
		e.Keys = append(e.Keys, key)
	}
	for _, name := range header[n+3:] {
		m, ok := metrics[name]
		if !ok {
			return fmt.Errorf("%s does not describe the column %q", metricsFile, name)
		}
		if m.Better != "" && m.Better.Sign() == 0 {
			return fmt.Errorf(`%s gives %q the direction %q, not "higher" or "lower"`, metricsFile, name, m.Better)
		}
		m.Name = name
		e.Metrics = append(e.Metrics, m)
	}
	return nil
}

func (e *Experiment) parseRecord(row []string) (r Record, err error) {
	n := len(e.Keys)
	r = Record{Keys: map[string]string{}, Method: row[n], Status: Status(row[n+2]), Metrics: map[string]float64{}}
	for i, key := range e.Keys {
		if row[i] != "" {
			r.Keys[key.Name] = row[i]
		}
	}
	if r.Draw, err = strconv.Atoi(row[n+1]); err != nil {
		return r, fmt.Errorf("draw %q is not a whole number", row[n+1])
	}
	if !r.Status.Scored() && r.Status != NotApplicable && r.Status != Failed {
		return r, fmt.Errorf("unknown status %q", r.Status)
	}
	for i, m := range e.Metrics {
		switch cell := row[n+3+i]; {
		case cell == "":
		case m.Text:
			if r.Texts == nil {
				r.Texts = map[string]string{}
			}
			r.Texts[m.Name] = cell
		default:
			if r.Metrics[m.Name], err = strconv.ParseFloat(cell, 64); err != nil {
				return r, fmt.Errorf("%s %q is not a number", m.Name, cell)
			}
		}
	}
	return r, nil
}

func parseMessages(content []byte, cells map[string]*Record) error {
	rows, err := parseCSV(content)
	for _, row := range rows {
		last := len(row) - 1
		if r := cells[strings.Join(row[:last], "\x00")]; r != nil {
			r.Message = row[last]
		}
	}
	return err
}

func parseArtifacts(content []byte, cells map[string]*Record) error {
	unpacked, err := gzip.NewReader(bytes.NewReader(content))
	if err != nil {
		return err
	}
	var stored []storedArtifacts
	if err := json.NewDecoder(unpacked).Decode(&stored); err != nil {
		return err
	}
	for _, s := range stored {
		for _, a := range s.Artifacts {
			if err := a.Check(); err != nil {
				return err
			}
		}
		if r := cells[strings.Join(s.Cell, "\x00")]; r != nil {
			r.Artifacts = s.Artifacts
		}
	}
	return nil
}
