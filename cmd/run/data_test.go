package main

import "testing"

func TestDataScripts(t *testing.T) { runScripts(t, "data", nil) }
