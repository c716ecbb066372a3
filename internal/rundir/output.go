package rundir

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
)

// ownName matches the files that a run keeps in its folder, beside its checkpoints.
var ownName = regexp.MustCompile(`^(run\.json|metrics\.jsonl(\.gz)?|summary(-\d+)?\.json|\.lock|checkpoints|evaluations)$`)

// CheckOutput refuses a path for a command's output that is one of a run's own files, or lies among its
// checkpoints, also by way of a link. Any other file in a run's folder may be written and replaced.
func CheckOutput(path string) error {
	if path == "" {
		return nil
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	for place := absolute; place != filepath.Dir(place); place = filepath.Dir(place) {
		target, err := filepath.EvalSymlinks(place)
		if err != nil {
			target = place // it does not exist yet
		}
		if belongsToRun(place) || belongsToRun(target) {
			return fmt.Errorf("%s belongs to a run, which writing it would damage; choose another name", path)
		}
	}
	return nil
}

func belongsToRun(path string) bool {
	if !ownName.MatchString(filepath.Base(path)) {
		return false
	}
	for _, sign := range []string{ManifestFile, LogFile} {
		if _, err := os.Stat(filepath.Join(filepath.Dir(path), sign)); err == nil {
			return true
		}
	}
	return false
}
