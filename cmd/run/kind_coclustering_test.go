package main

import "testing"

func TestCoclusteringKinds(t *testing.T) { runScripts(t, "coclustering", nil) }
