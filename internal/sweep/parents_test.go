package sweep

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/setting"
)

// parentRun is a run whose weights at each step are the text of that step.
type parentRun struct {
	*testing.T
	*rundir.Dir
}

func newParent(t *testing.T) parentRun {
	dir, err := rundir.Create(t.TempDir(), "", rundir.NewManifest(map[string]any{}, nil, rundir.Platform{}), func(string) {})
	must(t, err)
	t.Cleanup(func() { must(t, dir.Close()) })
	must(t, dir.Rewind(nil))
	return parentRun{t, dir}
}

func (p parentRun) reach(step int) {
	must(p.T, p.SaveCheckpoint(step, rundir.Holding(map[string][]byte{"weights.safetensors": fmt.Append(nil, step)})))
}

func digestAt(step int) string { return fmt.Sprintf("%.6x", sha256.Sum256(fmt.Append(nil, step))) }

func (p parentRun) spec(seeds string) string {
	return fmt.Sprintf("base: {init-from: %q}\nseeds: [%s]", p.Path, seeds)
}

func expectRefusal(t *testing.T, out, spec, want string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "spec.yaml")
	must(t, os.WriteFile(path, []byte(spec), 0o666))
	_, err := Load(t.Context(), catalog, path, out)
	if _, ok := errors.AsType[setting.Error](err); !ok || !strings.Contains(err.Error(), want) {
		t.Errorf("%s\ngives %v, want %s", spec, err, want)
	}
}

func TestAParentWithoutTheWeightsIsRefusedBeforeAnyRun(t *testing.T) {
	expectRefusal(t, t.TempDir(), "base: {env: maze, init-from: nowhere}", "init-from: nowhere is not a run's folder")
	parent := newParent(t)
	expectRefusal(t, t.TempDir(), parent.spec("1"), "has no checkpoint")
	parent.reach(10)
	expectRefusal(t, t.TempDir(), parent.spec("1")+"\ngrid: {init-digest: [abc]}", "no weights with the init-digest abc")
}

func TestEverySeedStartsFromTheSameWeights(t *testing.T) {
	for name, begin := range map[string]func(*Plan, parentRun){
		"finished": func(p *Plan, _ parentRun) { recordAs(t, p, p.Runs[0], func(*rundir.Manifest) {}) },
		"queued":   func(p *Plan, _ parentRun) { must(t, p.prepare(p.Runs[0])) },
		"of an earlier release": func(p *Plan, parent parentRun) {
			recordAs(t, p, p.Runs[0], func(m *rundir.Manifest) { delete(m.Config, "init-digest") })
			row := fmt.Sprintf(`{"type":"config","parents":[{"run":%q,"step":10,"took":"weights"}]}`, parent.Manifest.ID)
			must(t, writeFile(filepath.Join(p.dir(p.Runs[0]), rundir.LogFile), []byte(row)))
		},
	} {
		parent := newParent(t)
		parent.reach(10)
		p := load(t, t.TempDir(), parent.spec("1"))
		if len(p.Warnings) != 1 || !strings.Contains(p.Warnings[0], "has not finished; it is at step 10") {
			t.Errorf("the warnings are %q", p.Warnings)
		}
		begin(p, parent)

		parent.reach(20) // which leaves the checkpoint before it
		if got := load(t, p.Out, parent.spec("1, 2")).Runs[1].Config.Stored()["init-digest"]; got != digestAt(10) {
			t.Errorf("beside a run that is %s, a new seed takes %v, want %s", name, got, digestAt(10))
		}
		if got := load(t, t.TempDir(), parent.spec("1, 2")).Runs[1].Config.InitDigest; got != digestAt(20) {
			t.Errorf("a new sweep takes %v, want %s", got, digestAt(20))
		}
		if name == "queued" {
			continue
		}
		parent.reach(30)
		expectRefusal(t, p.Out, parent.spec("1, 2"), "no longer has the weights of "+p.Runs[0].Folder)
		must(t, os.RemoveAll(parent.Path))
		if state := load(t, p.Out, parent.spec("1")).Runs[0].State; state != Finished {
			t.Errorf("without its parent a finished run is %s", state)
		}
	}
}
