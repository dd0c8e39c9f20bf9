package main

import (
	"context"
	"io"

	"coot/internal/record"
)

func storeRecords(_ context.Context, dir string, e *record.Experiment, _ io.Writer) error {
	s, err := record.Open(dir)
	if err != nil {
		return err
	}
	defer s.Close()
	return s.Write(e, func(*record.Experiment) (record.Files, error) { return nil, nil })
}

func markNotRun(dir, name string, why record.NotRun) error {
	s, err := record.Open(dir)
	if err != nil {
		return err
	}
	defer s.Close()
	return s.MarkNotRun(name, why)
}

func writePages(string) error { return nil }
