package sweep

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dqn/dqn/experiments"
	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/setting"
)

// sharedDir holds the parts that branches share, where no report looks for runs. Each is an ordinary run that pauses at the
// step of its branches, and keeps a checkpoint there.
const sharedDir = recordDir + "/shared"

// IsShared reports whether the run is only the part that some branches share.
func (r *Run) IsShared() bool { return r.branchAt > 0 && r.shared == nil }

// firstStep returns the step at which the run's own training begins.
func (r *Run) firstStep() int {
	if r.shared == nil {
		return 0
	}
	return r.branchAt
}

// resolveBranch returns a run that goes on from a shared part. The assignments of a length overrule the variant's, if
// that has its own, and otherwise the shared part's.
func (p *Plan) resolveBranch(from recipe, length []config.Assignment, warn func(string)) (*Run, error) {
	changes := append([]config.Assignment{{Key: "name", Text: from.Variant}}, p.assignments(from.Changes, "")...)
	if slices.ContainsFunc(from.Changes, func(s experiments.Setting) bool { return s.Key == "steps" || s.Key == "stages" }) {
		changes, length = append(changes, length...), nil
	}
	common := from
	common.Variant, common.Changes = "", nil
	shared, err := p.resolveWhole(common, length, warn)
	if err != nil {
		return nil, err
	}
	at, clock := p.spec.BranchAt, shared.Config.Clock()
	step, err := shared.Config.Declared().ParseSteps(at.Values[0], 1)
	if err != nil {
		return nil, fmt.Errorf("%s:%d: branch-at %.40s %w", p.path, at.Line, at.Values[0], err)
	}
	if step = clock.Boundary(step); step > clock.End {
		return nil, fmt.Errorf("%s:%d: branch-at %s is past the end of a run of %d steps", p.path, at.Line, at.Values[0], clock.End)
	}
	c, err := p.catalog.BranchInSweep(shared.Config, step, changes, warn)
	if err != nil && strings.HasSuffix(at.Values[0], "%") {
		return nil, fmt.Errorf("%w (branch-at %s is now step %d; to raise a sweep's steps, give it as a count)", err, at.Values[0], step)
	} else if err != nil {
		return nil, err
	}

	shared.branchAt, shared.stopAt, shared.origin[branchAtKey] = step, step, setting.Text(step)
	shared.Config.Watching.KeepCheckpoints = append(shared.Config.Watching.KeepCheckpoints, step)
	shared.name()
	shared.Folder = filepath.Join(sharedDir, shared.Folder)

	r := &Run{Config: c, Drawn: from.Drawn, State: New, recipe: from, origin: maps.Clone(shared.origin), branchAt: step, shared: shared}
	r.origin[branchOfKey] = shared.identity().results().hash()
	r.name()
	return r, nil
}

// needsShared reports whether a run is a branch that has yet to take anything from its shared part.
func (r *Run) needsShared() bool { return r.shared != nil && r.platforms == nil && r.State != Blocked }

// awaitsShared reports whether a run is a branch that cannot begin yet.
func (r *Run) awaitsShared() bool { return r.needsShared() && r.shared.State != Finished }

// blockBranches blocks the branches of a shared part that has ended before their step.
func (r *Run) blockBranches() {
	for _, branch := range r.branches {
		if branch.needsShared() && r.endedAt > 0 && r.endedAt < r.branchAt {
			branch.State, branch.Cause = Blocked, fmt.Sprintf("its shared part ended early, at step %d, before branch-at", r.endedAt)
		}
	}
}

// hasKept reports whether the run in a folder has kept its checkpoint of a step, which it does once all is logged there.
func hasKept(dir string, step int) bool {
	_, err := os.Stat((&rundir.Dir{Path: dir}).KeptFolder(step))
	return err == nil
}
