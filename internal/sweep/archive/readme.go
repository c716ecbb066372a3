package archive

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"text/template"

	"github.com/dustin/go-humanize/english"

	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/internal/text/table"
	"github.com/dqn/dqn/logging"
)

const repeatFile = "repeat.yaml"

//go:embed readme.md.tmpl
var readmeText string

var readmeTemplate = template.Must(template.New("readme").Parse(readmeText))

// readme returns the archive's README.md, and warns if a reader could not find the source of a build.
func (p *packer) readme(list []*run, hasSpecs bool) ([]byte, error) {
	builds, example, uncommitted, altered := map[string]int{}, "", 0, 0
	var histories []string
	for _, r := range list {
		if r.manifestFile == nil {
			continue
		}
		if history := r.history(list); history != "" {
			histories = append(histories, table.ForMarkdown(r.folder+" "+history))
		} else if r.altered {
			altered++
		} else if example == "" || r.manifest.Status == rundir.Finished {
			example = path.Join(r.folder, rundir.ManifestFile)
		}
		platforms := []rundir.Platform{r.manifest.Platform}
		for _, resume := range r.manifest.Resumes {
			platforms = append(platforms, resume.Platform)
		}
		seen, committed := map[string]bool{}, true
		for _, platform := range platforms {
			if build := table.ForMarkdown(platform.String()); !seen[build] {
				seen[build] = true
				builds[build]++
			}
			committed = committed && platform.Build.Modified != nil && !*platform.Build.Modified
		}
		if !committed {
			uncommitted++
		}
	}
	if uncommitted > 0 {
		p.Warn(english.Plural(uncommitted, "run", "") + " came from a build with no revision or with uncommitted changes, whose source a reader cannot find")
	}
	if altered > 0 {
		p.Warn(english.Plural(altered, "run has", "runs have") + " a placeholder in a setting, which a reader must fill in to repeat a run")
	}
	program := rundir.SafeName(p.Program)
	if p.Anonymous {
		program = "dqn"
	}
	var text bytes.Buffer
	err := readmeTemplate.Execute(&text, map[string]any{
		"Runs": english.Plural(len(list), "run", ""), "Program": program, "Altered": altered,
		"HasSpecs": hasSpecs, "HasFinished": repeatSpec(list) != nil, "Example": shellWord(example),
		"Builds": builds, "Histories": histories,
	})
	return text.Bytes(), err
}

// history says how a run came about, if its settings alone would not repeat it, and is otherwise empty.
func (r *run) history(all []*run) string {
	var events []string
	for _, parent := range r.last.Parents {
		name := "a run that is not here, " + parent.Run
		if i := slices.IndexFunc(all, func(other *run) bool { return other.manifest.ID == parent.Run }); i >= 0 {
			name = all[i].folder
		}
		how := "took the weights of %s at step %d (--init-from)"
		if parent.Took == logging.TookEverything {
			how = "branched from %s at step %d (dqn branch)"
		}
		events = append(events, fmt.Sprintf(how, name, parent.Step))
	}
	for _, step := range r.last.ReplayEmptiedAt {
		events = append(events, fmt.Sprintf("went on without its replay at step %d (dqn resume --empty-replay)", step))
	}
	return strings.Join(events, ", then ")
}

// shellWord returns a path as one word of a shell, on one line. It is empty for an empty path.
func shellWord(path string) string {
	if path == "" {
		return ""
	}
	return "'" + strings.NewReplacer("'", `'\''`, "\n", `'$'\n''`).Replace(path) + "'"
}

// repeatSpec returns a spec with a variant for each finished run that follows from its settings, or nil if there is none.
func repeatSpec(list []*run) []byte {
	var variants []byte
	for _, r := range list {
		if r.manifest.Status == rundir.Finished && r.history(list) == "" && !r.altered {
			name, _ := r.manifest.Config["name"].(string)
			// JSON is YAML too, and quotes any name. The device goes back to auto, for the reader's machine.
			settings, _ := json.Marshal(map[string]string{"config": path.Join(r.folder, rundir.ManifestFile), "name": name, "device": "auto"})
			folder, _ := json.Marshal(strings.TrimPrefix(r.folder, "runs/"))
			variants = fmt.Appendf(variants, "  %s: %s\n", folder, settings)
		}
	}
	if variants == nil {
		return nil
	}
	return append([]byte("# Each variant is one finished run, with all its settings.\nvariants:\n"), variants...)
}
