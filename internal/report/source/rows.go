package source

import (
	"cmp"
	"io"
	"math"

	"github.com/tidwall/gjson"

	"github.com/dqn/dqn/internal/text/textfile"
	"github.com/dqn/dqn/logging"
)

// Key tells apart the runs of one file, which may be several logs joined end to end.
type Key struct {
	ID, Env string
	Seed    int
	Copy    int // 0, unless the file holds the same run more than once
}

// keys gives each row of a file the key of its run.
type keys struct {
	starts   map[Key]int // how often each run has begun
	branches map[Key]Key // for a branch with a seed of its own, the key of the rows that it copied
	configs  map[Key]Key // by id and seed alone, the header of the latest config row
	latest   Key
}

// of returns the key of a row, given its header. A row that names a task has that task's game, in place of the run's.
func (k *keys) of(head Key, task string) Key {
	if task != "" {
		head = cmp.Or(k.configs[Key{ID: head.ID, Seed: head.Seed}], head)
	}
	if copied, ok := k.branches[head]; ok {
		head = copied
	}
	head.Copy = max(k.starts[head]-1, 0)
	return head
}

func (k *keys) ofRow(row logging.Row) Key {
	h := row.Head()
	head := Key{ID: h.Run, Env: h.Env, Seed: h.Seed}
	if config, ok := row.(*logging.Config); ok {
		k.configs[Key{ID: h.Run, Seed: h.Seed}] = head
		isBranch := len(config.Parents) > 0 && config.Parents[len(config.Parents)-1].Took == logging.TookEverything
		switch {
		case isBranch && k.latest.ID == head.ID:
			k.branches[head] = Key{ID: head.ID, Env: k.latest.Env, Seed: k.latest.Seed}
		case h.Step == 0:
			k.starts[head]++
		}
	}
	k.latest = k.of(head, h.Task)
	return k.latest
}

// EachRow visits a log's rows of the given types, or of all.
func EachRow(path string, types []string, visit func(Key, logging.Row) error) error {
	_, err := scanLog(path, types, nil, visit)
	return err
}

// scanLog is [EachRow], and also shows onEpisode, if there is one, the episode rows that it does not decode. It
// reports whether the log ends in a half-written line.
func scanLog(path string, types []string, onEpisode func(Key, episode), visit func(Key, logging.Row) error) (partial bool, err error) {
	runs := keys{starts: map[Key]int{}, branches: map[Key]Key{}, configs: map[Key]Key{}}
	err = textfile.With(path, func(contents io.Reader) error {
		reader := logging.NewReader(contents, types...)
		if onEpisode != nil {
			reader.Skim(func(rowType string, line []byte) {
				if rowType == "episode" {
					head, e := skimEpisode(line)
					onEpisode(runs.of(head, e.task), e)
				}
			})
		}
		for row, err := range reader.Rows() {
			if err != nil {
				return err
			}
			if err := visit(runs.ofRow(row), row); err != nil {
				return err
			}
		}
		partial = reader.Partial()
		return nil
	})
	return partial, err
}

// episode holds the few fields of an episode row that a report needs.
type episode struct {
	task                string
	step, level, length int
	valueGap            float64
	training            bool
}

// skimEpisode reads those fields of a training episode, and of any other only as many as show that it is
// not one. Most rows of a log are episodes, and decoding them whole would take longer than all the rest.
func skimEpisode(line []byte) (head Key, e episode) {
	e.valueGap = math.NaN()
	for name, value := range gjson.ParseBytes(line).ForEach {
		switch name.Str {
		case "run":
			head.ID = value.Str
		case "env":
			head.Env = value.Str
		case "task":
			e.task = value.Str
		case "seed":
			head.Seed = int(value.Int())
		case "step":
			e.step = int(value.Int())
		case "phase":
			e.training = value.Str == logging.PhaseTrain
			if !e.training {
				return head, e
			}
		case "level":
			e.level = int(value.Int())
		case "length":
			e.length = int(value.Int())
		case "value_gap":
			if value.Type == gjson.Number {
				e.valueGap = value.Num
			}
		}
	}
	return head, e
}

// LongestEpisode reads the run's log again, and returns the steps of its first task's longest episode, or 0 if it has none.
func (r *Run) LongestEpisode() (longest int, err error) {
	err = EachRow(r.Path, []string{"config", "episode"}, func(key Key, row logging.Row) error {
		if e, ok := row.(*logging.Episode); ok && key == r.Key && (e.Task == "" || r.Course == nil || e.Task == r.Course.Trained[0].Name) {
			longest = max(longest, e.Length)
		}
		return nil
	})
	return longest, err
}
