//go:build libtorch

package main

import "testing"

// TestScriptsWithLibtorch runs the scripts that play the real games.
func TestScriptsWithLibtorch(t *testing.T) { runScripts(t, "testdata/libtorch") }
