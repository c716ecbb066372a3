package experiments

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dqn/dqn/internal/text/yamlfile"
)

// Slurm is what each run asks of a cluster. A zero value leaves the choice to the cluster. No field
// but Setup holds a line break.
type Slurm struct {
	Partition, Account string
	GPUs               string // a count, or a model and a count as in "a100:1"
	CPUs               int
	Mem                string // as in "16G"
	Time               time.Duration
	Options            []string // more options of sbatch, each beginning with "--"
	Setup              string   // shell commands that precede the run
}

var (
	slurmName   = regexp.MustCompile(`^[\w.,+@/:-]+$`)
	slurmGPUs   = regexp.MustCompile(`^([\w.-]+:)?\d+$`)
	slurmMem    = regexp.MustCompile(`^(?i)\d+([KMGT]B?)?$`)
	slurmOption = regexp.MustCompile(`^--\w[^\x00-\x1f]*$`)
	slurmTime   = regexp.MustCompile(`^(?:(\d{1,4})-)?(\d{1,6}(?::\d\d?){0,2})$`)
)

func parseSlurm(section entry) (s Slurm, err error) {
	list, err := keysOf(section)
	if err != nil {
		return s, err
	}
	name := matching(slurmName, "a name without spaces or quotation marks")
	err = readKeys(list, map[string]func(entry) error{
		"partition": storeIn(&s.Partition, name),
		"account":   storeIn(&s.Account, name),
		"gpus":      storeIn(&s.GPUs, matching(slurmGPUs, "a count such as 1, or a model and a count such as a100:1")),
		"cpus":      storeIn(&s.CPUs, func(e entry) (int, error) { return wholeNumber(e, 1) }),
		"mem":       storeIn(&s.Mem, matching(slurmMem, "a whole size such as 16G or 1500M")),
		"time":      storeIn(&s.Time, parseTime),
		"options":   storeIn(&s.Options, parseOptions),
		"setup":     storeIn(&s.Setup, parseSetup),
	})
	return s, err
}

// matching returns a reader of a value that must match a pattern, which words describe in an error.
func matching(pattern *regexp.Regexp, words string) func(entry) (string, error) {
	return func(e entry) (string, error) {
		text, err := yamlfile.Scalar(e)
		text = strings.TrimSpace(text)
		if err == nil && !pattern.MatchString(text) {
			err = e.Errorf("must be %s, not %.60q", words, text)
		}
		return text, err
	}
}

func parseOptions(e entry) ([]string, error) {
	list, err := yamlfile.Items(e)
	if err != nil {
		return nil, err
	}
	return yamlfile.ReadEach(list, matching(slurmOption, "options of sbatch such as --qos=long"))
}

func parseSetup(e entry) (string, error) {
	lines, err := yamlfile.Scalars(e)
	return strings.TrimSpace(strings.Join(lines, "\n")), err
}

// parseTime reads sbatch's forms: M, M:S, H:M:S, D-H, D-H:M and D-H:M:S.
func parseTime(e entry) (time.Duration, error) {
	text, err := matching(slurmTime, "a time limit such as 04:00:00 or 2-00:00:00")(e)
	if err != nil {
		return 0, err
	}
	match := slurmTime.FindStringSubmatch(text)
	days, fields := match[1], strings.Split(match[2], ":")
	units := []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second}
	switch {
	case days != "":
		fields = append([]string{days}, fields...)
	case len(fields) == 3: // H:M:S
		units = units[1:]
	default: // M or M:S
		units = units[2:]
	}
	var total time.Duration
	for i, field := range fields {
		n, _ := strconv.Atoi(field) // the pattern leaves only short runs of digits
		total += time.Duration(n) * units[i]
	}
	if total < time.Minute {
		return 0, e.Errorf("%s is under a minute; four hours are 04:00:00", text)
	}
	return total, nil
}
