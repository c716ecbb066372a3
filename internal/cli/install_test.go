package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// namedFile matches a path of the repository in the text of the manual.
var namedFile = regexp.MustCompile(`\b(experiments|scripts|examples)/[\w./*-]*[\w*]`)

func TestAnInstallationHasAllThatTheManualNames(t *testing.T) {
	runtime, first, second := t.TempDir(), t.TempDir(), t.TempDir()
	// The second is installed from the first, as from the archive of `make dist`, and then upgraded.
	for _, from := range [][2]string{{runtime, first}, {first + "/lib/dqn", second}, {first + "/lib/dqn", second}} {
		script := filepath.Join(repository, "scripts/copy_dqn.sh")
		if out, err := exec.Command(script, script, from[0], from[1]).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	share, named := filepath.Join(second, "share/dqn"), 0
	for _, page := range manualPages(t) {
		path := strings.TrimPrefix(page.path, repository)
		wanted := append(namedFile.FindAllString(page.text, -1), path)
		for _, match := range link.FindAllStringSubmatch(page.prose(), -1) {
			if target, _, _ := strings.Cut(match[2], "#"); !strings.Contains(target, "://") {
				wanted = append(wanted, filepath.Join(filepath.Dir(path), target))
			}
		}
		for _, name := range wanted {
			named++
			if found, _ := filepath.Glob(filepath.Join(share, name)); found == nil {
				t.Errorf("%s names %s, which an installation lacks", path, name)
			}
		}
	}
	if _, err := os.Stat(share + "/scripts/reference/pytorch_nets.py"); err != nil || named < 100 {
		t.Errorf("%d names were checked: %v", named, err)
	}
}
