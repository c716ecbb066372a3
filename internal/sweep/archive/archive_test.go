package archive

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"

	"github.com/dqn/dqn/experiments"
	"github.com/dqn/dqn/internal/agents"
	"github.com/dqn/dqn/internal/report"
	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/internal/sweep/status"
	"github.com/dqn/dqn/setting"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func put(t *testing.T, path, content string) {
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(t, os.WriteFile(path, []byte(content), 0o666))
}

// writeStudy writes a sweep of two variants and three seeds, by the user marisol on the host quasar7.
func writeStudy(t *testing.T) string {
	dir := t.TempDir()
	put(t, dir+"/.sweep/spec-0.yaml", `# Marisol's study
base: {python: /home/marisol/venv/bin/python, steps: 100} # on quasar7
variants: {plain: &a {multi-step: 1}, marisol: {<<: *a, gamma: 0.9}}
slurm: {account: astro-lab, gpus: 1, setup: source /opt/astro-lab/env.sh}`)
	for i := range 6 {
		name, seed := []string{"plain", "long"}[i%2], i/2
		folder := fmt.Sprintf("%s/Marisol_on_quasar7/%s_levels-file=_mnt_astro-lab_x.txt_seed=%d-%012x", dir, name, seed, i)
		settings := fmt.Sprintf(`"steps":100,"num-envs":1,"multi-step":%d,"gym-args":"{\"map\":\"/mnt/astro-lab/my maps/big.txt\"}"`, 1+i%2)
		put(t, folder+"/run.json", fmt.Sprintf(`{"format":1,"id":"r%d","status":"finished","started":"2026-01-02T03:04:05+05:45",
"command":["/opt/astro-lab/dqn"],"config":{%s,"name":%q,"out":"/home/marisol/runs","python":"/home/marisol/venv/bin/python"}}`, i, settings, name))
		head := fmt.Sprintf(`"run":"r%d","env":"gym:Maze-v0","seed":%d`, i, seed)
		log := fmt.Sprintf(`{"type":"config",%s,"step":0,"format":1,"name":%q,"settings":{%s}}
{"type":"eval",%[1]s,"step":100,"split":"test","trigger":"final","episodes":9,"return_mean":%[4]d.10}
`, head, name, settings, i*i)
		if i > 0 {
			put(t, folder+"/metrics.jsonl", log)
			put(t, folder+"/checkpoints/0001-step-100/weights", "marisol")
			continue
		}
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		fmt.Fprint(w, log, `{"type":"tra`)
		must(t, w.Close())
		put(t, folder+"/metrics.jsonl.gz", packed.String())
	}
	return dir
}

// complete gives options what the command would.
func complete(options Options) Options {
	options.Program, options.Builtin, options.Lookup = cmp.Or(options.Program, "dqn"), agents.Builtin(), func(string) *setting.Setting { return nil }
	if options.Note == nil {
		options.Note = func(string) {}
	}
	options.Warn = options.Note
	return options
}

// pack archives a folder, and returns the archive's bytes and the folder that they unpack to elsewhere.
func pack(t *testing.T, dir string, options Options) (packed []byte, unpacked string) {
	out := filepath.Join(t.TempDir(), "paper.zip")
	_, err := Write(t.Context(), dir, out, complete(options))
	must(t, err)
	packed, err = os.ReadFile(out)
	must(t, err)
	files, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	must(t, err)
	unpacked = t.TempDir()
	must(t, os.CopyFS(unpacked, files))
	return packed, filepath.Join(unpacked, "paper")
}

// contents returns the names and the bytes of all the files in a folder.
func contents(t *testing.T, dir string) string {
	var all strings.Builder
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(filepath.Join(dir, name)) // a folder has none
		fmt.Fprintf(&all, "%s\n%s\n", name, data)
		return err
	}))
	return all.String()
}

func TestAnAnonymousArchiveNamesNobody(t *testing.T) {
	dir := writeStudy(t)
	options := Options{Anonymous: true}
	packed, unpacked := pack(t, dir, options)
	all := contents(t, unpacked)
	leak := regexp.MustCompile(`(?i).{0,40}(marisol|quasar7|astro-lab|my maps|05:45|[\s"'=]/\w|` + regexp.QuoteMeta(dir) + `).{0,40}`)
	if found := leak.FindString(all); found != "" || bytes.Contains(bytes.ToLower(packed), []byte("marisol")) {
		t.Errorf("the archive holds %q", found)
	}
	if !strings.Contains(all, `"return_mean":25.10}`) || !strings.Contains(all, `\"withheld-1\"`) || strings.Contains(all, `"tra`+"\n") {
		t.Errorf("the archive holds:\n%s", all)
	}
	data, _ := os.ReadFile(unpacked + "/specs/1.yaml")
	spec, err := experiments.Parse(data)
	must(t, err)
	if len(slices.Collect(spec.Runs())) != 2 {
		t.Errorf("the spec has the wrong number of runs:\n%s", data)
	}
	if strings.Contains(all, repeatFile) || !strings.Contains(all, "In 6 of the runs a setting holds a placeholder") {
		t.Errorf("runs would be repeated with a placeholder for their map:\n%s", all)
	}
	if again, _ := pack(t, dir, options); !bytes.Equal(again, packed) {
		t.Error("the same runs gave other bytes")
	}
}

func TestAnArchiveThatKeepsSecretsChangesNoFile(t *testing.T) {
	dir := writeStudy(t)
	_, unpacked := pack(t, dir, Options{KeepSecrets: true})
	originals, _ := filepath.Glob(dir + "/*/long*/*.json*")
	for _, path := range originals {
		want, _ := os.ReadFile(path)
		if got, err := os.ReadFile(unpacked + "/runs" + strings.TrimPrefix(path, dir)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s became %s, %v", path, got, err)
		}
	}
	if all := contents(t, unpacked); len(originals) != 6 || !strings.Contains(all, "# Marisol's study") || strings.Contains(all, "checkpoints") {
		t.Errorf("the archive holds:\n%s", all)
	}
}

func TestABranchIsNotRepeatedFromItsSettingsAlone(t *testing.T) {
	dir := writeStudy(t)
	put(t, dir+"/branch/run.json", `{"format":1,"id":"b","status":"finished","config":{}}`)
	put(t, dir+"/branch/metrics.jsonl", `{"type":"config","format":1,"parents":[{"run":"r1","step":50,"took":"everything"}]}`+"\n")
	_, unpacked := pack(t, dir, Options{Keep: []string{"/mnt/astro-lab/my maps/big.txt"}})
	guide, _ := os.ReadFile(unpacked + "/README.md")
	spec, _ := os.ReadFile(filepath.Join(unpacked, repeatFile))
	if !regexp.MustCompile(`\n\n- runs/branch branched from runs/.*-000000000001 at step 50 .*\n\n`).Match(guide) ||
		bytes.Contains(spec, []byte("branch")) || bytes.Count(spec, []byte("run.json")) != 6 {
		t.Errorf("%s\n%s", guide, spec)
	}
}

func TestEveryCommandFindsABranchInsideItsParent(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"a", "a/branches/reset", "a/checkpoints/not-a-run"} {
		put(t, filepath.Join(dir, name, "run.json"), `{"format":1,"status":"finished","config":{}}`)
		put(t, filepath.Join(dir, name, "metrics.jsonl"), `{"type":"config","run":"`+name+`","settings":{"steps":1}}`+"\n")
	}
	must(t, os.Symlink("branches", dir+"/a/alias"))
	for _, top := range []string{dir, dir + "/a"} {
		_, unpacked := pack(t, top, Options{})
		for _, tree := range []string{top, unpacked + "/runs"} {
			reported, _, err := report.Load([]string{tree}, source.Request{})
			must(t, err)
			listed, err := status.Read(tree, func(warning string) { t.Error(warning) })
			must(t, err)
			if len(reported) != 2 || len(listed) != 2 || listed[0].Name != "a" || listed[1].Name != "a/branches/reset" {
				t.Errorf("in %s a report has %d runs, and the status %+v", tree, len(reported), listed)
			}
		}
	}
}

func TestAReportStillTellsEveryBuildApart(t *testing.T) {
	const builds = 12
	dir := t.TempDir()
	for i := range builds {
		put(t, fmt.Sprintf("%s/%d/metrics.jsonl", dir, i), fmt.Sprintf(`{"type":"config","build":{"code":"%07d"},"settings":{"steps":1}}`, i))
	}
	_, unpacked := pack(t, dir, Options{Anonymous: true})
	runs, _, err := report.Load([]string{unpacked}, source.Request{})
	must(t, err)
	distinct := map[string]bool{}
	for _, run := range runs {
		distinct[run.OwnCode] = true
	}
	if len(distinct) != builds {
		t.Errorf("the builds are %v", distinct)
	}
}

func TestAFailureLeavesNoFile(t *testing.T) {
	stopped, stop := context.WithCancel(t.Context())
	stop()
	damaged := writeStudy(t)
	put(t, damaged+"/z/metrics.jsonl", `{"type":"config"}`+"\nnot a row\n")
	for _, c := range []struct {
		ctx       context.Context
		dir, keep string
		want      string
	}{
		{stopped, writeStudy(t), "", "context canceled"},
		{t.Context(), damaged, "", "z/metrics.jsonl: line 2"},
		{t.Context(), writeStudy(t), "plain,lnog", `--keep "lnog"`},
	} {
		for _, name := range []string{"a.zip", "a.tar.gz"} {
			out := t.TempDir()
			_, err := Write(c.ctx, c.dir, filepath.Join(out, name), complete(Options{Keep: []string{c.keep}}))
			if left, _ := os.ReadDir(out); err == nil || !strings.Contains(err.Error(), c.want) || len(left) > 0 {
				t.Errorf("%s: the error is %v, want %s, and it leaves %v", name, err, c.want, left)
			}
		}
	}
}

// Nothing that dqn itself wrote may need a placeholder, or a reader could neither name it in a report nor repeat it.
func TestTheReleasesRunsLoseOnlyTheirIDsAndRevision(t *testing.T) {
	dir := t.TempDir()
	if out, err := exec.Command("tar", "-xf", "../../migrate/testdata/c67a92f.tar.xz", "-C", dir, "--exclude=checkpoints").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	var told strings.Builder
	pack(t, dir, Options{Anonymous: true, Note: func(line string) { fmt.Fprintln(&told, line) }})
	replaced := regexp.MustCompile(`(?m)^  .*`).FindAllString(told.String(), -1)
	if len(replaced) != 2 || !strings.Contains(replaced[0], `rev-1        "c67a92f`) || !strings.HasSuffix(replaced[1], `"init-from"`) {
		t.Error(told.String())
	}
}
