//go:build libtorch

package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// Training is cut to a few updates, and the sweep and make, which would run this test, only rehearse.
func TestTheREADMEsCommandsWork(t *testing.T) {
	t.Parallel()
	const small = " --steps 256 --warmup-steps 192 --batch-size 8 --max-episode-steps 20 --eval-every 128 --eval-episodes 2 --final-episodes 2"
	root, work := must(filepath.Abs("../..")), t.TempDir()
	if err := os.Symlink(filepath.Join(root, "experiments"), filepath.Join(work, "experiments")); err != nil {
		t.Fatal(err)
	}
	lines := []string{"dqn " + regexp.MustCompile(`(?m)^ARGS \?= (.*)$`).FindStringSubmatch(string(must(os.ReadFile("../../Makefile"))))[1]}
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)\n```").FindAllStringSubmatch(string(must(os.ReadFile("../../README.md"))), -1) {
		lines = append(lines, strings.Split(block[1], "\n")...)
	}
	for _, line := range lines {
		line, _, _ = strings.Cut(line, "#")
		switch {
		case strings.HasPrefix(line, "make "):
			line += " --dry-run -C '" + root + "'"
		case strings.HasPrefix(line, "dqn sweep "):
			line += " --dry-run --estimate=false"
		case strings.HasPrefix(line, "dqn --"):
			line += small
		}
		command := exec.Command("sh", "-c", line)
		command.Dir, command.Env = work, dqnCommand("").Env
		if out, err := command.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", line, err, out)
		}
	}
	if page, _ := os.ReadFile(filepath.Join(work, "report.html")); !strings.Contains(string(page), "gym:CartPole-v1") {
		t.Error("the README's report does not show its runs")
	}
}
