package source

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/logging"
)

// nameBuilds sets [Run.Builds] and [Run.OwnCode] from the builds of the config rows, and from the manifest, which is
// nil for a log on its own.
func (r *runBuilder) nameBuilds(manifest *rundir.Manifest) {
	var platforms []rundir.Platform
	for _, build := range r.builds {
		platform := rundir.Platform{Build: build}
		if manifest != nil {
			platform.Versions = manifest.Versions
		}
		platforms = append(platforms, platform)
	}
	if manifest != nil {
		for _, resume := range manifest.Resumes {
			platforms = append(platforms, resume.Platform)
		}
	}
	var own []string
	for _, p := range platforms {
		name := buildName(p.Build)
		// A program's digest counts as a researcher's own unless run.json shows it to be dqn, built outside a checkout.
		isOwn := p.Versions.DQN != "" || p.Build.Code != "" && (p.Build.Revision != nil || manifest == nil)
		if isOwn {
			own = appendNew(own, name)
		}
		if p.Versions.DQN != "" && p.Build.Code == "" {
			name += Plain(fmt.Sprintf(" on dqn %.7s", p.Versions.DQN))
		}
		r.Builds = appendNew(r.Builds, name)
	}
	r.OwnCode = strings.Join(own, "+")
}

// buildName returns the start of a build's digest, or else of its revision.
func buildName(b logging.Build) string {
	switch {
	case b.Code != "":
		return Plain(fmt.Sprintf("%.7s", b.Code))
	case b.Revision == nil:
		return "unknown revision"
	case b.Modified != nil && *b.Modified:
		return Plain(fmt.Sprintf("%.7s-modified", *b.Revision))
	}
	return Plain(fmt.Sprintf("%.7s", *b.Revision))
}

func appendNew(names []string, name string) []string {
	if slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}
