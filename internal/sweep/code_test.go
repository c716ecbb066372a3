package sweep

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/logging"
)

// built describes a build by its revision, its executable's digest and the dqn beneath it, any of which may be empty.
func built(revision, code, dqn string) rundir.Platform {
	p := rundir.Platform{Build: logging.Build{Code: code}, Versions: rundir.Versions{DQN: dqn}}
	if revision != "" {
		p.Build.Revision, p.Build.Modified = &revision, new(code != "")
	}
	return p
}

// recordAs gives a run a manifest that a function has changed.
func recordAs(t *testing.T, p *Plan, r *Run, change func(*rundir.Manifest)) {
	t.Helper()
	m := rundir.NewManifest(r.Config.Stored(), nil, rundir.Platform{})
	m.Status = rundir.Finished
	change(&m)
	dir, err := rundir.Create(p.dir(r), "", m, func(warning string) { t.Error(warning) })
	must(t, err)
	must(t, dir.Close())
}

// verdict says what a sweep of one run does on a platform.
func verdict(t *testing.T, change func(*rundir.Manifest), now rundir.Platform, mix bool) string {
	p := load(t, t.TempDir(), "name: x")
	recordAs(t, p, p.Runs[0], change)
	p = load(t, p.Out, "name: x")
	switch err := p.CheckCode(now, mix); {
	case err != nil && strings.Contains(err.Error(), "--mix-code"):
		return "refuses"
	case err != nil:
		return err.Error()
	case p.Warnings != nil:
		return "warns"
	}
	return "goes on"
}

func TestASweepDoesNotTakeRunsOfOtherCodeForItsOwn(t *testing.T) {
	for name, c := range map[string]struct {
		then, now rundir.Platform
		want      string
	}{
		"the same dqn":                    {built("a", "", ""), built("a", "", ""), "goes on"},
		"the same program":                {built("", "1", "a"), built("", "1", "a"), "goes on"},
		"an edited program":               {built("", "1", "a"), built("", "2", "a"), "refuses"},
		"another commit of a program":     {built("x", "", "a"), built("y", "", "a"), "refuses"},
		"an edit of dqn":                  {built("a", "", ""), built("a", "1", ""), "refuses"},
		"an edit of dqn that is undone":   {built("a", "1", ""), built("a", "", ""), "refuses"},
		"an upgrade":                      {built("a", "", ""), built("b", "", ""), "warns"},
		"an upgrade from a source bundle": {built("a", "", ""), built("", "1", ""), "warns"},
		"an upgrade beneath a program":    {built("x", "", "a"), built("x", "", "b"), "warns"},
		"a release that had no digests":   {built("", "", "a"), built("", "1", "b"), "warns"},
	} {
		change := func(m *rundir.Manifest) { m.Platform = c.then }
		if got := verdict(t, change, c.now, false); got != c.want {
			t.Errorf("after %s it %s, want %s", name, got, c.want)
		}
		if got := verdict(t, change, c.now, true); c.want == "refuses" && got != "warns" {
			t.Errorf("after %s, with --mix-code, it %s", name, got)
		}
	}
}

func TestOnlyCodeWhoseWorkRemainsCounts(t *testing.T) {
	old, now := built("", "1", "a"), built("", "2", "a")
	for _, c := range []struct {
		change func(*rundir.Manifest)
		want   string
	}{
		{func(m *rundir.Manifest) { m.Platform, m.Status = old, rundir.Failed }, "goes on"},
		{func(m *rundir.Manifest) { m.Platform, m.Status, m.Checkpointed = old, rundir.Failed, true }, "refuses"},
		{func(m *rundir.Manifest) { m.Platform, m.Resumes = old, []rundir.Resume{{Step: 0, Platform: now}} }, "goes on"},
		{func(m *rundir.Manifest) { m.Platform, m.Resumes = now, []rundir.Resume{{Step: 9, Platform: old}} }, "refuses"},
		{func(m *rundir.Manifest) {
			m.Platform, m.Resumes = built("", "", "a"), []rundir.Resume{{Step: 9, Platform: old}}
		}, "refuses"},
	} {
		if got := verdict(t, c.change, now, false); got != c.want {
			t.Errorf("it %s, want %s", got, c.want)
		}
	}
}

func TestARebuildDoesNotReachTheRunsThatFollow(t *testing.T) {
	path := filepath.Join(t.TempDir(), "dqn")
	must(t, writeFile(path, []byte("first")))
	program, err := os.Stat(path)
	must(t, err)
	p := load(t, t.TempDir(), "name: x")
	s := &scheduler{plan: p, Local: Local{Executable: path, program: program}}
	for _, want := range []string{path, "/proc/self/exe"} {
		if cmd := s.child(p.Runs[0], resources{gpu: noGPU}).command(t.Context(), "x"); cmd.Path != want || cmd.Args[0] != path {
			t.Errorf("it starts %s as %s, want %s", cmd.Path, cmd.Args[0], want)
		}
		must(t, writeFile(path, []byte("second")))
	}
}
