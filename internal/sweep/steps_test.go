package sweep

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/setting"
)

// finishAt leaves the files of a run that has finished with some settings, at a step.
func finishAt(t *testing.T, p *Plan, r *Run, c *config.Config, step int) {
	t.Helper()
	must(t, os.RemoveAll(filepath.Join(p.dir(r), rundir.ManifestFile)))
	must(t, p.prepare(r))
	recordAs(t, p, r, func(m *rundir.Manifest) { m.Config, m.End = c.Stored(), &rundir.End{Step: step} })
}

func finishAll(t *testing.T, p *Plan) {
	t.Helper()
	for _, r := range p.Runs {
		finishAt(t, p, r, r.Config, r.Config.Clock().End)
	}
	must(t, p.writeRecord())
}

func expectStates(t *testing.T, p *Plan, want ...State) {
	t.Helper()
	if !slices.Equal(states(p), want) {
		t.Fatalf("states %v, want %v; warnings %q", states(p), want, p.Warnings)
	}
}

func stored(r *Run, key string) string { return setting.Text(r.Config.Stored()[key]) }

func TestBranchesWaitForTheirSharedPart(t *testing.T) {
	fakeSlurm(t)
	const spec = "base: {steps: 64k}\ngrid: {env: [maze, bigfish]}\nbranch-at: 50%\nvariants: {plain: {}, moved: {env: starpilot}}"
	out := t.TempDir()
	p, err := submit(t, out, spec)
	must(t, err)
	expectStates(t, p, Queued, New, Queued, New, New, New)
	if got := stored(p.Runs[4], "stages"); got != `[{"steps":32000},{"env":"starpilot"}]` || p.Runs[4].shared != p.Runs[0] || p.Runs[5].shared != p.Runs[2] {
		t.Errorf("the branch has the stages %s, and goes on from %s", got, p.Runs[4].shared.Folder)
	}
	if flags := strings.Join(p.Runs[0].flags(), " "); !strings.HasSuffix(flags, "--keep-checkpoints=32000 --stop-at=32000") {
		t.Errorf("a shared part has the flags %s", flags)
	}

	record(t, p, p.Runs[0], rundir.Interrupted, p.Runs[0].Config.Stored())
	must(t, os.MkdirAll(filepath.Join(p.dir(p.Runs[0]), "checkpoints/kept-step-32000"), 0o777))
	p, err = submit(t, out, spec)
	must(t, err)
	expectStates(t, p, Finished, Queued, Queued, New, Queued, New)
	if want := ": 2 queued, 2 new; 2 shared parts: 1 finished, 1 queued"; !strings.HasPrefix(p.Tally(), "4 runs") || !strings.HasSuffix(p.Tally(), want) {
		t.Errorf("the tally is %s", p.Tally())
	}

	// One shared part has served and is removed, and the other ends early.
	finishAt(t, p, p.Runs[1], p.Runs[1].Config, 64000)
	finishAt(t, p, p.Runs[4], p.Runs[4].Config, 64000)
	must(t, os.RemoveAll(p.dir(p.Runs[0])))
	finishAt(t, p, p.Runs[2], p.Runs[2].Config, 6400)
	expectStates(t, load(t, out, spec), Finished, Finished, Finished, Blocked, Finished, Blocked)

	// Equal settings make another run if the branch is elsewhere, or there is none.
	expectStates(t, load(t, out, "base: {steps: 64k, env: maze}\nbranch-at: 25%\nvariants: {plain: {}}"), New, New)
	expectStates(t, load(t, out, "base: {steps: 64k, env: maze}"), New)
}

func TestFaultsOfSpecsWithSeveralSteps(t *testing.T) {
	for spec, want := range map[string]string{
		"branch-at: 1k": "branch-at needs variants",
		"branch-at: 1k\nvariants: {a: {}}\nhalving: {at: 10%}":     "does not go with halving",
		"branch-at: 9M\nvariants: {a: {}}":                         "past the end",
		"branch-at: soon\nvariants: {a: {}}":                       "branch-at soon",
		"branch-at: 100%\nvariants: {a: {}}":                       "give a larger --steps",
		"branch-at: 50%\nvariants: {a: {agent: ppo}}":              "a branch cannot change agent",
		"branch-at: 50%\nvariants: {a: {num-envs: 4}}":             "--num-envs must stay",
		"branch-at: 50%\nvariants: {a: {per-beta: 0.1}}":           "in any run of the sweep",
		"base: {env: [maze, bigfish]}":                             "put it under grid, and for one run on a mixture write `env: a,b`",
		"variants: {a: {env: [maze, bigfish]}}":                    "put it under grid",
		"base: {per: true}\nvariants: {a: {agent: ppo}}":           "per true is a setting of --agent dqn",
		"variants: {a: {per: true}, b: {agent: ppo, noisy: true}}": "noisy true is a setting of --agent dqn",
		"base: {preset: laptop, agent: ppo}":                       "is a preset of --agent dqn",
	} {
		expectRefusal(t, t.TempDir(), spec, want)
	}
}

func TestRaisingTheStepsExtendsTheRuns(t *testing.T) {
	out := t.TempDir()
	at := func(steps, rest string) *Plan { return load(t, out, "base: {steps: "+steps+"}\n"+rest) }
	first := at("32k", "seeds: [1, 2, 3]")
	finishAll(t, first)
	finishAt(t, first, first.Runs[2], first.Runs[2].Config, 3200) // it ended early

	p := at("64k", "seeds: [1, 2, 3, 4]\nvariants: {old: {}, new: {gamma: 0.9}}")
	expectStates(t, p, Unfinished, New, Unfinished, New, Finished, New, New, New)
	for _, r := range p.Runs {
		if got := stored(r, "learning-rate-restarts") + " " + stored(r, "epsilon-steps"); got != "32000 3200" || r.first().Steps != 32000 {
			t.Errorf("%s begins with %d steps, and has the restarts and the fall of ε %s", r.Folder, r.first().Steps, got)
		}
	}
	if p.Runs[0].Folder != first.Runs[0].Folder || len(p.Warnings) != 1 || !strings.Contains(p.Warnings[0], "1 run ended early") {
		t.Errorf("the first run is in %s; the warnings are %q", p.Runs[0].Folder, p.Warnings)
	}

	// A run that has missed one extension is given that too.
	finishAt(t, p, p.Runs[0], p.Runs[0].Config, 64000)
	p = at("96k", "seeds: [1, 2]")
	must(t, p.prepare(p.Runs[1]))
	if orders, err := ReadOrders(p.dir(p.Runs[1])); err != nil || !slices.Equal(orders.Ends(), []int{32000, 64000, 96000}) {
		t.Errorf("the second seed has the ends %v, %v", orders.Ends(), err)
	}

	expectStates(t, at("64k", "seeds: [1]"), Finished)
	expectStates(t, at("48k", "seeds: [1]"), Blocked)
	expectStates(t, at("32k", "seeds: [1]"), Blocked)
	for _, fresh := range []*Plan{at("16k", ""), at("96k, gamma: 0.8", ""), load(t, out, "grid: {steps: [64k, 32k]}\nseeds: [3]")} {
		if r := fresh.Runs[0]; r.State != New || r.earlier != nil {
			t.Errorf("%s is %s, after %d extensions", r.Folder, r.State, len(r.earlier))
		}
	}
}

func TestAnExtensionMovesNoRung(t *testing.T) {
	out, rest := t.TempDir(), "grid: {multi-step: [1, 2]}\nhalving: {at: 10%}"
	search(t, out, searchBase+rest, 9, func(r *Run, _ int) float64 { return float64(multiStep(r)) })
	expectStates(t, load(t, out, "base: {steps: 64000, env: maze}\n"+rest), Dropped, Unfinished)
}

func TestEachSeedStartsFromItsOwnParent(t *testing.T) {
	parents := load(t, t.TempDir(), "grid: {env: [maze, bigfish]}\nvariants: {plain: {}, resets: {reset-every: 500k}}\nseeds: [1, 2]")
	spec := func(pattern, rest string) string {
		return fmt.Sprintf("base: {steps: 64k, init-from: %q}\n%s", parents.Out+pattern, rest)
	}
	must(t, parents.writeRecord())
	expectRefusal(t, t.TempDir(), spec("", ""), "has not begun")
	for i, r := range parents.Runs {
		dir, err := rundir.Create(parents.dir(r), "", rundir.NewManifest(r.Config.Stored(), nil, rundir.Platform{}), nil)
		must(t, err)
		must(t, dir.Rewind(nil))
		parentRun{t, dir}.reach(i)
		must(t, dir.Close())
	}
	for text, want := range map[string][]int{
		spec("", "grid: {env: [bigfish, maze]}\nseeds: [2, 1]"):             {5, 4, 1, 0},
		spec("", "variants: {resets: {}, other: {gamma: 0.9}}\nseeds: [2]"): {7, 5},
		spec("/maze_resets*", "grid: {env: [starpilot]}\nseeds: [1, 2]"):    {2, 6},
	} {
		for i, r := range load(t, t.TempDir(), text).Runs {
			if r.Config.InitFrom != parents.dir(parents.Runs[want[i]]) || r.Config.InitDigest != digestAt(want[i]) {
				t.Errorf("%s starts from %s, want %s", r.Folder, r.Config.InitFrom, parents.Runs[want[i]].Folder)
			}
		}
	}
	expectRefusal(t, t.TempDir(), spec("", "seeds: [3]"), `no run there has seed 3, env "bigfish"`)
	expectRefusal(t, t.TempDir(), spec("", "grid: {env: [starpilot]}"), "which differ in env; choose")

	children := load(t, t.TempDir(), spec("", "seeds: [1, 2]"))
	finishAll(t, children)
	must(t, os.RemoveAll(parents.Out))
	expectStates(t, load(t, children.Out, spec("", "seeds: [1, 2]")), Finished, Finished)
}

func TestAnotherAgentSharesTheProtocol(t *testing.T) {
	p := load(t, t.TempDir(), "base: {preset: laptop, env: maze, per: true, final-episodes: 7}\ngrid: {multi-step: [1, 3]}\nvariants: {dqn: {}, ppo: {agent: ppo}}")
	dqn, ppo := p.Runs[0], p.Runs[len(p.Runs)-1]
	if len(p.Runs) != 3 || stored(dqn, "per") != "true" || stored(ppo, "agent") != "ppo" {
		t.Fatalf("%d runs, of which the last has %v", len(p.Runs), ppo.Config.Stored())
	}
	for _, key := range []string{"env", "steps", "num-levels", "final-episodes", "eval-every", "eval-episodes"} {
		if stored(dqn, key) != stored(ppo, key) {
			t.Errorf("%s is %s for DQN and %s for PPO", key, stored(dqn, key), stored(ppo, key))
		}
	}
}

func TestListsOfTasksHaveShortNames(t *testing.T) {
	const long = "{steps: 100k, env: starpilot, num-levels: 20}, {steps: 100k, clear-replay: true}"
	for grid, want := range map[string][]string{
		"stages: [[{steps: 1M, env: maze}, {steps: 1M, env: bigfish, mode: hard}]]": {"maze+bigfish_stages=1M-maze+1M-bigfish-hard"},
		"mix: [[{mode: easy, weight: 3}, {mode: hard}]]":                            {"bigfish_mix=easy-weight=3+hard"},
		`eval-on: ["", maze, [{num-levels: 5}]]`:                                    {"bigfish_eval-on=none", "bigfish_eval-on=maze", "bigfish_eval-on=num-levels=5"},
		`env: ["maze,bigfish", "maze=3,bigfish"]`:                                   {"maze+bigfish", "maze=3+bigfish"},
	} {
		for i, r := range load(t, t.TempDir(), "grid: {"+grid+"}").Runs {
			if got, _, _ := strings.Cut(r.Folder, "_seed"); got != want[i] {
				t.Errorf("%s gives %s, want %s", grid, got, want[i])
			}
		}
	}
	p := load(t, t.TempDir(), "grid: {stages: [["+long+", {mode: hard}], ["+long+", {num-levels: 5}]]}")
	a, _, _ := strings.Cut(p.Runs[0].Folder, "_seed")
	if b, _, _ := strings.Cut(p.Runs[1].Folder, "_seed"); a == b || len(a) > 60 {
		t.Errorf("two long lists give %s and %s", a, b)
	}
}

func TestHalvingGoesByTheTasksTrainedOnSoFar(t *testing.T) {
	const spec = `base: {steps: 32000, eval-on: heist, stages: [{steps: 16000, env: "maze,starpilot"}, {env: bigfish}]}
grid: {multi-step: [1, 2, 3]}
halving: {at: 10%, keep: 1/3}`
	// On its own scale each, the second has the mean (0.9 + 0.8)/2. Raw returns favour the first, and the other two tasks the third.
	returns := map[string][]float64{"maze": {0, 0.9, 1}, "starpilot": {50, 40, 0}, "bigfish": {0, 0, 99}, "heist": {0, 0, 99}}
	p := load(t, t.TempDir(), spec)
	for i, r := range p.Runs {
		record(t, p, r, rundir.Interrupted, r.Config.Stored())
		var log []byte
		for _, task := range r.Config.Course.Tasks {
			log = fmt.Appendf(log, `{"type":"eval","task":%q,"step":3200,"split":"validation","trigger":"periodic","return_mean":%v}`+"\n", task.Name, returns[task.Name][i])
		}
		must(t, writeFile(filepath.Join(p.dir(r), rundir.LogFile), log))
	}
	p = load(t, p.Out, spec)
	expectStates(t, p, Dropped, Unfinished, Dropped)
	if got := strings.TrimSpace(p.Standings()[1]); got != "0.850  multi-step=2" {
		t.Errorf("the winner is %s", got)
	}
}

func TestARunThatEndedEarlyCompetesWithItsLastScore(t *testing.T) {
	const spec = searchBase + "grid: {multi-step: [1, 2]}\nhalving: {at: 50%}"
	p := load(t, t.TempDir(), spec)
	p.Runs[0].stopAt = 3200
	for _, r := range p.Runs {
		reachGoal(t, p, r, func(int) float64 { return -float64(multiStep(r)) })
	}
	log := read(p.dir(p.Runs[0]), rundir.LogFile)
	must(t, os.RemoveAll(p.dir(p.Runs[0])))
	finishAt(t, p, p.Runs[0], p.Runs[0].Config, 3200)
	must(t, writeFile(filepath.Join(p.dir(p.Runs[0]), rundir.LogFile), []byte(log)))
	expectStates(t, load(t, p.Out, spec), Finished, Dropped)
}
