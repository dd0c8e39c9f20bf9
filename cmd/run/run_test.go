package main

import "testing"

func TestRun(t *testing.T) { runScripts(t, "run", nil) }
