package dqn_test

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/dqn/dqn/"

// standalone are the public packages that know nothing of the rest of dqn.
var standalone = []string{"replay", "levelsampler", "normalize", "envwrap", "logging", "experiments"}

// shared are the only packages of dqn that a standalone one may import.
var shared = []string{"internal/crew", "internal/stats", "internal/text/textfile", "internal/text/pyvalue", "internal/text/yamlfile"}

// layers lists every package, with its subpackages. One may import only those before it. So the loop
// (internal/train) can import no concrete agent (internal/agents), nor the package that resolves its settings.
// A built-in agent imports only public packages, so that a researcher can copy it.
var layers = slices.Concat(shared, standalone, []string{
	"internal/text", "internal/seed", "internal/host", "internal/report/published", "envwrap/procgen", "envwrap/gym",
	"setting", "internal/text/csvfile", "internal/environment",
	"tensor", "internal/torch", "nn", "learner", "agent", "agent/kit", "internal/migrate", "internal/plasticity",
	"internal/rundir", "internal/evaluate", "internal/train", "internal/config", "internal/report", "internal/sweep",
	"internal/agents", "internal/cli", "cli", "cmd/dqn", "examples",
})

func layerOf(pkg string) int {
	if i := slices.Index(layers, pkg); i >= 0 {
		return i
	}
	return slices.IndexFunc(layers, func(layer string) bool { return strings.HasPrefix(pkg, layer+"/") })
}

func TestPackagesImportOnlyThoseBeforeThem(t *testing.T) {
	// go test keeps a result until a file changes that the test itself has looked at, which those of go list are not.
	if _, err := filepath.Glob("*/*/*/*/*.go"); err != nil {
		t.Fatal(err)
	}
	out, err := exec.Command("go", "list", "-tags", "libtorch", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		pkg, ok := strings.CutPrefix(paths[0], module)
		if ok && layerOf(pkg) < 0 {
			t.Errorf("%s has no place among the layers", pkg)
		}
		for _, path := range paths[1:] {
			imported, ours := strings.CutPrefix(path, module)
			switch {
			case strings.Contains(path, "gotch") && (pkg != "internal/torch" || !strings.HasSuffix(path, "/libtch")),
				ours && layerOf(imported) > layerOf(pkg),
				ours && strings.HasPrefix(pkg, "internal/agents/") && strings.HasPrefix(imported, "internal/"),
				ours && slices.Contains(standalone, pkg) && !slices.Contains(shared, imported):
				t.Errorf("%s imports %s", pkg, path)
			}
		}
	}
}
