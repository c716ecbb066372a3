package rundir

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/uuid"

	"github.com/dqn/dqn/internal/migrate"
)

const manifestFormat = 1

// Status is how far a run has come. A run that was killed outright stays Running.
type Status string

// The statuses.
const (
	Running     Status = "running"
	Interrupted Status = "interrupted"
	Failed      Status = "failed"
	Finished    Status = "finished"
)

// Manifest is run.json.
type Manifest struct {
	Format  int            `json:"format"`
	ID      string         `json:"id"`
	Status  Status         `json:"status"`
	Error   string         `json:"error,omitempty"`
	Started time.Time      `json:"started"`
	Command []string       `json:"command"`
	Config  map[string]any `json:"config"`
	Platform
	// Checkpointed says that the run has an ordinary checkpoint, so that it never silently goes further back.
	Checkpointed bool `json:"checkpointed"`
	// BranchedAt is the step at which a branch left its parent. Its Config alone does not repeat it.
	BranchedAt *int     `json:"branched_at,omitempty"`
	Resumes    []Resume `json:"resumes,omitempty"`
	End        *End     `json:"end,omitempty"`
}

// Resume records one resume.
type Resume struct {
	Time time.Time `json:"time"`
	Step int       `json:"step"`
	Platform
}

// End is where the run last finished. The final rows follow the last checkpoint, so an extension
// needs this to keep them.
type End struct {
	Step    int     `json:"step"`
	Seconds float64 `json:"time"`
	Log     Mark    `json:"log"`
}

// NewManifest describes a run that starts now.
func NewManifest(config map[string]any, command []string, platform Platform) Manifest {
	return Manifest{
		Format: manifestFormat, ID: uuid.Must(uuid.NewV7()).String(), Status: Running,
		Started: time.Now().Truncate(time.Second), Command: command, Config: config, Platform: platform,
	}
}

// LatestPlatform returns the platform on which the run last ran.
func (m Manifest) LatestPlatform() Platform {
	if n := len(m.Resumes); n > 0 {
		return m.Resumes[n-1].Platform
	}
	return m.Platform
}

// ReadManifest reads a run's manifest, with its settings upgraded. It needs no lock.
func ReadManifest(dir string) (Manifest, error) {
	var m Manifest
	path := filepath.Join(dir, ManifestFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return m, fmt.Errorf("%s is not a run's folder: %w", dir, err)
	} else if err != nil {
		return m, err
	}
	if err := checkFormat(path, data, manifestFormat); err != nil {
		return m, err
	}
	if err := json.Unmarshal(data, &m); err != nil {
		return m, fmt.Errorf("%s is damaged: %w", path, err)
	}
	if m.Format < 1 || m.Config == nil {
		return m, fmt.Errorf("%s is not the manifest of a dqn run: it has no format or no config", path)
	}
	m.Config = migrate.Upgrade(m.Config)
	return m, nil
}

// errNewer marks a file that a later dqn wrote.
var errNewer = errors.New("use a newer dqn")

// checkFormat looks at the version alone, since a later format may change all the rest.
func checkFormat(path string, data []byte, newest int) error {
	var file struct{ Format int }
	if json.Unmarshal(data, &file) == nil && file.Format > newest {
		return fmt.Errorf("%s has format %d, and this dqn reads up to %d; %w", path, file.Format, newest, errNewer)
	}
	return nil
}

// SaveManifest replaces run.json, atomically.
func (d *Dir) SaveManifest() error { return d.writeJSON(ManifestFile, d.Manifest) }
