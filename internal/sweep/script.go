package sweep

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"text/template"
	"time"

	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/setting"
)

const (
	slurmDir    = "slurm" // in the sweep's folder: scripts, their lists of runs, and Slurm's output
	arrayFormat = 1
	// longestWarning is how long before its time limit a task checkpoints, or a quarter of a short limit.
	longestWarning = 5 * time.Minute
)

//go:embed job.sh.tmpl
var jobText string

var jobTemplate = template.Must(template.New("job").Funcs(template.FuncMap{"quote": quote}).Parse(jobText))

// quote makes any text one word of a shell.
func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// slurmOut returns the sweep's folder as a task sees it.
func (p *Plan) slurmOut() (string, error) {
	out, err := filepath.Abs(p.Out)
	if strings.ContainsAny(out, "\\\n") {
		return "", setting.Errorf("--out %q: Slurm cannot write to a path with a backslash or a line break", out)
	}
	return out, err
}

// Script returns the batch script of a job array. Its tasks look up their runs in slurm/ARRAY.txt,
// where ARRAY is the given name.
func (p *Plan) Script(executable, array string) (string, error) {
	out, err := p.slurmOut()
	if err != nil {
		return "", err
	}
	if err := p.checkOptions(); err != nil {
		return "", err
	}
	digest := ""
	if program, err := os.ReadFile(executable); err == nil { // one that cannot be read cannot be checked
		digest = fmt.Sprintf("%x", sha256.Sum256(program))
	}
	var script strings.Builder
	err = jobTemplate.Execute(&script, map[string]any{
		"Format": arrayFormat, "Directives": p.directives(), "Setup": p.Slurm.Setup,
		"Executable": executable, "Digest": digest, "Out": out, "List": filepath.Join(out, slurmDir, array+".txt"),
		"RunFlag": RunFlag, "Log": rundir.LogFile, "Console": consoleFile,
	})
	return script.String(), err
}

// directives returns sbatch's options. The spec's own come last, so that they win.
func (p *Plan) directives() []string {
	s, warning := p.Slurm, longestWarning
	list := []string{"--job-name=" + rundir.SafeName(p.Name), "--nodes=1", "--ntasks=1", "--requeue", "--open-mode=append"}
	add := func(wanted bool, format string, value any) {
		if wanted {
			list = append(list, fmt.Sprintf(format, value))
		}
	}
	add(s.Partition != "", "--partition=%s", s.Partition)
	add(s.Account != "", "--account=%s", s.Account)
	add(s.GPUs != "" && s.GPUs != "0", "--gres=gpu:%s", s.GPUs)
	add(s.CPUs > 0, "--cpus-per-task=%d", s.CPUs)
	add(s.Mem != "", "--mem=%s", strings.TrimSuffix(strings.ToUpper(s.Mem), "B"))
	add(s.Time > 0, "--time=%.0f", math.Ceil(s.Time.Minutes()))
	if s.Time > 0 {
		warning = min(warning, s.Time/4)
	}
	list = append(list, fmt.Sprintf("--signal=B:USR1@%.0f", warning.Seconds()))
	for _, option := range s.Options {
		list = append(list, toBatchShell(option))
	}
	return list
}

var signalOption = regexp.MustCompile(`^(--signal[= ]+)(?:(R):)?(\w+(@\d+)?)$`)

// toBatchShell has a --signal go to the task's script. Without the B, Slurm signals only what srun started,
// and the run would get no warning.
func toBatchShell(option string) string {
	return signalOption.ReplaceAllString(option, "${1}${2}B:${3}")
}

var listHeader = fmt.Sprintf("dqn sweep array, format %d", arrayFormat)

// formatList gives an array's list: a header, then for each task its flags, a tab and its folder.
func formatList(runs []*Run) []byte {
	list := []byte(listHeader + "\n")
	for _, r := range runs {
		list = fmt.Appendf(list, "%s\t%s\n", strings.Join(r.flags(), " "), r.Folder)
	}
	return list
}

// parseList returns the hash of each task's run.
func parseList(data []byte) ([]string, error) {
	lines := strings.Split(strings.TrimSuffix(string(data), "\n"), "\n")
	if lines[0] != listHeader {
		return nil, fmt.Errorf("it does not begin %q; if a newer dqn wrote it, use that", listHeader)
	}
	var hashes []string
	for i, line := range lines[1:] {
		hash := hashIn(line)
		if hash == "" {
			return nil, fmt.Errorf("line %d names no run", i+2)
		}
		hashes = append(hashes, hash)
	}
	return hashes, nil
}
