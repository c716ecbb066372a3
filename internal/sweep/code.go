package sweep

import (
	"cmp"
	"fmt"

	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/setting"
)

// CheckCode refuses a plan in which other code has trained a run, since the sweep would take that run for one of
// the code on the platform now. With mix it only warns, as it does where dqn alone has been upgraded.
func (p *Plan) CheckCode(now rundir.Platform, mix bool) error {
	kept, other := map[*Run]bool{}, ""
	for _, r := range p.Runs {
		for _, then := range r.platforms {
			switch {
			case then.Program() == now.Program():
			case isEdited(then, now) && !mix:
				return setting.Errorf("other code trained %s (%s; this is %s); give another --out to run all with this code, "+
					"or --mix-code if the change cannot affect the runs so far", p.dir(r), then.Program(), now.Program())
			default:
				kept[r], other = true, then.Program()
			}
		}
	}
	if len(kept) > 0 {
		p.warn(fmt.Sprintf("the sweep keeps %s that another build trained (%s; this is %s); another --out would run all anew",
			runs(len(kept)), other, now.Program()))
	}
	return nil
}

// isEdited reports whether two builds that differ are known to differ by a researcher's edit. Otherwise they may be two
// versions of dqn, across which a sweep goes on.
func isEdited(then, now rundir.Platform) bool {
	thenRevision, nowRevision := *cmp.Or(then.Build.Revision, new("")), *cmp.Or(now.Build.Revision, new(""))
	switch {
	case then.Build.Code != "": // its source was never committed
		return then.Build.Code != now.Build.Code
	case thenRevision == "": // an earlier release recorded nothing more
		return false
	case thenRevision == nowRevision:
		return now.Build.Code != ""
	}
	return then.Versions.DQN != "" // the revision is that of the researcher's own program
}

// trainedOn returns the platforms whose work a run's folder still holds.
func trainedOn(folder string, m rundir.Manifest) []rundir.Platform {
	if !m.Checkpointed && !rundir.HasCheckpoint(folder) && m.Status != rundir.Finished { // it would start again
		return nil
	}
	platforms := []rundir.Platform{m.Platform}
	for _, resume := range m.Resumes {
		if resume.Step == 0 {
			platforms = nil
		}
		platforms = append(platforms, resume.Platform)
	}
	return platforms
}
