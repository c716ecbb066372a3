// Package host answers what dqn asks of the machine: where the runtime is, which GPUs and how much memory
// there are, and how to tie a child process to this one. The runtime is the folder into which `make runtime`
// puts libtorch, Procgen and the Python packages for Atari and Gymnasium.
package host

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// pins names the runtime's folder in the cache, for the Makefile too.
//
//go:embed pins.txt
var pins string

// Variable is the environment variable that overrides the search.
const Variable = "DQN_RUNTIME"

// Pins returns the versions of the native parts, as in "torch2.11.0-procgen0.10.7".
func Pins() string { return strings.TrimSpace(pins) }

// Dir returns the runtime's folder: $DQN_RUNTIME if that is set, otherwise the first that exists of
// the one that `dqn go` built this program with, ../lib/dqn beside the executable and the user's cache.
func Dir() (string, error) {
	candidates := searchPath()
	for _, dir := range candidates {
		if _, err := os.Stat(filepath.Join(dir, "installed", "procgen")); err == nil {
			return filepath.Abs(dir)
		}
	}
	return "", fmt.Errorf("no runtime in %s; run `make runtime` in dqn's checkout, or set %s",
		strings.Join(candidates, " or "), Variable)
}

// LibraryWarning says what is wrong if the libtorch at a path, which this process has loaded, is not the runtime's.
// Otherwise it returns "".
func LibraryWarning(library string) string {
	dir, err := Dir()
	loaded, loadedErr := os.Stat(library)
	if err != nil || loadedErr != nil {
		return ""
	}
	if own, err := os.Stat(filepath.Join(dir, "torch", "lib", filepath.Base(library))); err == nil && os.SameFile(own, loaded) {
		return ""
	}
	return library + " is not the runtime's libtorch, so results may differ from those of the version that run.json records; " +
		"if a module or LD_LIBRARY_PATH brought it, unload that"
}

// Python returns the runtime's interpreter, which has ale-py and Gymnasium.
func Python() (string, error) {
	dir, err := Dir()
	if err != nil {
		return "", err
	}
	python := filepath.Join(dir, "python", "bin", "python")
	for _, path := range []string{filepath.Join(dir, "installed", "python"), python} {
		if _, err := os.Stat(path); err != nil {
			return "", fmt.Errorf("the runtime in %s has no Python; run `make runtime` with Python 3.10 to 3.14, or give --python", dir)
		}
	}
	return python, nil
}

func searchPath() []string {
	if dir := os.Getenv(Variable); dir != "" {
		return []string{dir}
	}
	var dirs []string
	if builtWithRuntime != "" {
		dirs = append(dirs, builtWithRuntime)
	}
	if executable, err := os.Executable(); err == nil {
		dirs = append(dirs, filepath.Join(filepath.Dir(executable), "..", "lib", "dqn"))
	}
	if cache, err := os.UserCacheDir(); err == nil {
		dirs = append(dirs, filepath.Join(cache, "dqn", Pins()))
	}
	return dirs
}
