package archive

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/logging"
)

// canaries makes texts that no archive may hold. Those of secrets have sq in them, and those of labels lq.
type canaries struct {
	*rand.Rand
	count int
}

func (c *canaries) token(mark string) string {
	c.count++
	return fmt.Sprintf("zz%s%c%d", mark, 'a'+c.IntN(26), c.count)
}

// disguised returns a new canary in one of the shapes that a user's text takes.
func (c *canaries) disguised(mark string) string {
	shapes := []string{
		"%s", "%s", "sk-%s", "https://ann:%s@sim.example.edu/api", "/scratch/%s/a.txt", "../../%s/a.txt", "a;/lustre/%s/b", "%s:5555",
		"%s@uni.edu", `C:\Users\%s`, "ppo-%s", "%s resets", "trunk.%s", "1e-4%s", "é%s\n\"", "gym:%s:CartPole-v1", "gym:CartPole-v1%s",
		`{"%s": 1}`, `{"g": ["%s"]}`, `["%s"]`, "%s=1", "g=%s", "TimeLimit('%s')", "name-1%s", "go1.26 %s", "maze,%s", "cuda:0 %s",
		"(4, '%s')", "{'%s': 1}", "dict(g='%s')", "(4, 5) # %s",
	}
	token := c.token(mark)
	if c.IntN(4) == 0 {
		token = strings.ToUpper(token)
	}
	return fmt.Sprintf(shapes[c.IntN(len(shapes))], token)
}

func (c *canaries) label() string  { return c.disguised("lq") }
func (c *canaries) secret() string { return c.disguised("sq") }

// secretValue returns a secret that is not itself read as arguments, whose keys are labels.
func (c *canaries) secretValue() string { return "'" + strings.ReplaceAll(c.secret(), "=", ":") }

type object = map[string]any

func asJSON(value any) string {
	data, _ := json.Marshal(value) // these are only maps, lists and plain values
	return string(data)
}

// change returns an item of a list of tasks.
func (c *canaries) change() object {
	return object{
		"env": c.label() + "," + c.label() + "=3", "gym-args": asJSON(object{c.label(): c.secret()}), "env-arg": object{"mode": c.secret()},
		"env-wrappers": "Mine('" + c.secret() + "')", "weight": 2,
	}
}

// task returns a task's name. An environment's argument may be named like a setting, and hold what looks like another.
func (c *canaries) task() string {
	return fmt.Sprintf("gym:%s:%s-v0 num-levels=5 mode=%s %s=%s env-reset-options=%s env-wrappers=%s, Mine('a %s=1') %s=%s",
		c.token("lq"), c.token("lq"), asJSON(c.secret()), c.token("lq"), asJSON("a "+c.token("sq")+"=1 "+c.secret()),
		asJSON(object{"g": c.secret()}), c.token("lq"), c.token("sq"), c.token("lq"), asJSON([]string{c.secret()}))
}

// settings returns settings with a label in every built-in one, and secrets wherever a program is given free text.
func (c *canaries) settings() object {
	settings := object{}
	for _, name := range slices.Sorted(maps.Keys(newVocabulary(complete(Options{}).Builtin).settings)) {
		settings[name] = []any{c.label(), []string{c.label()}}[c.IntN(2)]
	}
	maps.Copy(settings, object{
		"name": c.label(), "out": c.secret(), "init-from": c.secret(), "env-wrappers": "Mine('" + c.secret() + "')",
		"gym-args": asJSON(object{c.label(): c.secret(), "nested": object{c.label(): []any{1, c.secret()}}}),
		"stages":   asJSON([]any{c.change(), object{"mix": asJSON([]any{c.change()})}}), "mix": asJSON([]any{c.change(), c.label()}),
		"eval-on":           fmt.Sprintf("- {env: %q, env-arg: {name: %q}}\n", c.label(), c.secret()),
		"env-reset-options": asJSON(object{"g": object{"__python__": c.secret()}}), c.token("lq"): c.secret(), c.token("lq"): []string{c.secret()},
	})
	return settings
}

// plant writes a sweep whose every text is a canary, as is every name of a file or a folder.
func (c *canaries) plant(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), c.token("lq"))
	sweep := filepath.Join(dir, rundir.SafeName(c.label()))
	put(t, sweep+"/.sweep/spec-1.yaml", fmt.Sprintf("# %s\nname: &%s !%s %q\nbase: %s\ngrid: %s\nvariants: %s\nrandom: %s\nslurm: %s\nseeds: [%q]",
		c.token("sq"), c.token("sq"), c.token("sq"), c.label(), asJSON(c.settings()),
		asJSON(object{"env-arg": []any{"url=" + c.secretValue(), object{c.label(): c.secret()}}, "config": []string{c.secret()}}),
		asJSON(object{c.label(): object{"gym-args": object{c.label(): []string{c.secret()}}, "stages": []any{c.change(), c.label()}}}),
		asJSON(object{"env-arg": object{"choice": []string{"key=" + c.secretValue()}}}),
		asJSON(object{"partition": c.label(), "account": c.label(), "gpus": c.token("lq") + ":1", "setup": c.secret(), "options": []string{c.secret()}}),
		c.secret()))

	started := time.Date(2031, 7, 19, 15, 46, 5, 0, time.FixedZone("", 9*3600+45*60))
	folders := []string{
		sweep + "/maze_env-arg=url=" + c.token("sq") + "_seed=1-0123456789ab",
		filepath.Join(dir, c.token("lq")+started.Format("-20060102-150405-")+"0123abcd"),
		sweep + "/maze_env-arg=url=" + c.token("sq") + "_seed=2-0123456789ab/" + c.token("lq"), // in a run that has lost its log
	}
	for _, folder := range append(folders, folders[0]+"/"+c.token("lq")) {
		platform := object{
			"build": object{"revision": c.label(), "modified": true, "code": c.label()}, "device": c.label(), "instruction_set": c.label(),
			"versions": object{"go": c.label(), "runtime": c.label(), "python": c.label(), "dqn": c.label()}, "time": started,
		}
		manifest := object{
			"format": 1, "id": c.label(), "status": []string{"finished", c.secret()}[c.IntN(2)], "error": c.secret(), "started": started,
			"command": []string{c.secret()}, "config": c.settings(), "resumes": []any{platform}, c.label(): object{c.label(): c.secret()},
		}
		maps.Copy(manifest, platform)
		put(t, folder+"/run.json", asJSON(manifest))

		config := object{"type": "config", "run": c.label(), "env": c.label(), "name": c.label(), "settings": c.settings(), "build": platform["build"]}
		config["tasks"] = []any{object{"name": c.task(), "env": c.label(), "settings": c.change()}}
		config["stages"] = []any{object{"tasks": []string{c.task()}}}
		log := asJSON(config) + "\n"
		if c.IntN(2) == 0 {
			config["parents"] = []any{object{"run": c.label(), "env": c.label(), "took": c.label(), "settings": c.settings()}}
			log += asJSON(config) + "\n"
		}
		row := object{}
		for _, field := range logging.Names() {
			row[field] = c.label()
		}
		maps.Copy(row, object{"info": object{c.label(): 1}, c.label(): 2, c.token("lq"): c.secret(), "task": c.task()})
		put(t, folder+"/evaluations/step-1-"+c.token("sq")+".jsonl", asJSON(object{"type": "config", "task": c.task(), "tasks": config["tasks"]})+"\n")
		escaped := strings.ReplaceAll(asJSON(row), "z", `\u007a`)
		put(t, folder+"/metrics.jsonl", log+asJSON(row)+"\n"+escaped+"\n"+`{"type":"`+c.token("sq"))
		put(t, folder+"/summary.json", asJSON(object{"run": c.label(), "env": c.label(), "final": object{c.label(): row}, "tasks": object{c.task(): row}}))
		for _, other := range []string{"console.log", "settings.json", "checkpoints/latest/meta.json", c.token("sq")} {
			put(t, filepath.Join(folder, other), c.secret())
		}
	}
	return dir
}

// everyByte returns an archive's bytes, and its files' headers and contents once they are unpacked.
func everyByte(t *testing.T, path string) []byte {
	packed, err := os.ReadFile(path)
	must(t, err)
	all := new(bytes.Buffer)
	if strings.HasSuffix(path, ".zip") {
		files, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
		must(t, err)
		for _, file := range files.File {
			fmt.Fprintf(all, "%s %s %s %s\n", file.Name, file.Comment, file.Modified, files.Comment)
			contents, err := file.Open()
			must(t, err)
			_, err = all.ReadFrom(contents)
			must(t, err)
		}
		return all.Bytes()
	}
	stream, err := gzip.NewReader(bytes.NewReader(packed))
	must(t, err)
	fmt.Fprintf(all, "%+v\n", stream.Header)
	files := tar.NewReader(io.TeeReader(stream, all))
	for {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return all.Bytes()
		}
		must(t, err)
		if header.Uid != 0 || header.Gid != 0 || header.Uname != "" || !header.ModTime.Equal(fileTime) {
			t.Errorf("a header is %+v", header)
		}
	}
}

func TestNoCanaryReachesAnArchive(t *testing.T) {
	secret := regexp.MustCompile(`(?i)zzsq|u007asq`)
	label := regexp.MustCompile(`(?i)zzlq|u007a|2031-?07|154605|15:46|06:01|09:45|example\.edu|0123456789ab`)
	for seed := range uint64(6) {
		c := &canaries{Rand: rand.New(rand.NewPCG(seed, 0))}
		dir := c.plant(t)
		for _, anonymous := range []bool{false, true} {
			var told strings.Builder
			options := Options{Anonymous: anonymous, Program: c.token("lq"), Note: func(line string) { told.WriteString(line) }}
			out := filepath.Join(t.TempDir(), []string{"a.zip", "a.tar.gz"}[seed%2])
			runs, err := Write(t.Context(), dir, out, complete(options))
			must(t, err)
			all := everyByte(t, out)
			for pattern, forbidden := range map[*regexp.Regexp]bool{secret: true, label: anonymous} {
				if at := pattern.FindIndex(all); forbidden && at != nil {
					t.Errorf("seed %d, anonymous %v: the archive holds …%s…", seed, anonymous, all[max(at[0]-60, 0):min(at[1]+20, len(all))])
				} else if !forbidden && at == nil {
					t.Errorf("seed %d: the search finds no label even in a plain archive", seed)
				}
			}
			if runs != 4 || !strings.Contains(told.String(), "slurm.setup") {
				t.Errorf("seed %d: it has %d runs, and says %s", seed, runs, told.String())
			}
		}
	}
}
