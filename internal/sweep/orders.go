package sweep

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// RunFlag is the flag of `dqn train` with which a sweep has a process carry out the [Orders] in a run's folder.
const RunFlag = "for-sweep"

const settingsFormat = 1

// Orders are a run's settings.json: all that its process needs to take it from wherever it stands to its end.
type Orders struct {
	Format int            `json:"format"`
	Config map[string]any `json:"config"` // the settings that it begins with
	// ExtendedTo lists the steps to which it is then extended, in turn.
	ExtendedTo []int `json:"extended_to,omitempty"`
	// A branch begins at the step BranchedAt of the run in Shared, which is a folder within the sweep's.
	BranchedAt int    `json:"branched_at,omitempty"`
	Shared     string `json:"shared,omitempty"`
	// Origin tells it from another run with the same settings.
	Origin map[string]string `json:"origin,omitempty"`
}

// OrdersPath returns the file in a run's folder that holds its orders. --config reads it too.
func OrdersPath(dir string) string { return filepath.Join(dir, settingsFile) }

// ReadOrders reads those in a run's folder.
func ReadOrders(dir string) (o Orders, err error) {
	data, err := os.ReadFile(OrdersPath(dir))
	if err != nil {
		return o, err
	}
	if err := json.Unmarshal(data, &o); err != nil || o.Format != settingsFormat {
		return Orders{}, fmt.Errorf("%s is damaged, or is a newer dqn's; the sweep's command writes it again", OrdersPath(dir))
	}
	return o, nil
}

// Ends returns the steps that the run is planned for, and then those that it is extended to.
func (o Orders) Ends() []int {
	steps, ok := o.Config["steps"].(float64)
	if !ok {
		return nil
	}
	return append([]int{int(steps)}, o.ExtendedTo...)
}

func (o Orders) write(dir string) error {
	o.Format = settingsFormat
	delete(o.Config, "out")
	data, err := json.MarshalIndent(o, "", "  ")
	if err != nil {
		return err
	}
	return writeFile(OrdersPath(dir), append(data, '\n'))
}

// prepare writes the run's orders, so that no later edit of the spec, or of a file that it names, reaches a run
// that is waiting.
func (p *Plan) prepare(r *Run) error {
	o := Orders{Config: r.first().Stored(), Origin: r.origin}
	for _, c := range r.configs()[1:] {
		o.ExtendedTo = append(o.ExtendedTo, c.Steps)
	}
	if r.shared != nil {
		o.BranchedAt, o.Shared = r.branchAt, r.shared.Folder
	}
	return o.write(p.dir(r))
}
