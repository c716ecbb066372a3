package sweep

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Cluster submits a sweep to Slurm as job arrays, with one task for each run.
type Cluster struct {
	Executable string // the path of the dqn binary, which the compute nodes must see too
	Jobs       int    // the most tasks of one submission that run at a time; 0 for no limit
	Watcher    Watcher
}

// Submit queues what is neither finished nor queued, and returns without waiting for it. Under halving, that
// is the runs that may go on to their next step. A branch is queued only once its shared part has finished.
func (c Cluster) Submit(ctx context.Context, p *Plan) (err error) {
	s := submission{Cluster: c, plan: p}
	if s.out, err = p.slurmOut(); err != nil {
		return err
	}
	if err := p.checkOptions(); err != nil {
		return err
	}
	if len(p.due()) == 0 {
		_ = p.writeRecord() // a finished sweep's folder may be read-only
		return p.failures()
	}
	s.env = p.slurmEnvironment(c.Watcher.Note)
	settings, err := s.ask(ctx, "scontrol", "show", "config")
	if err != nil {
		return err
	}
	size, err := arrayLimit(settings)
	if err != nil {
		return err
	}
	release, err := p.claim(c.Watcher)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, p.writeRecord(), release()) }()

	if err := s.readQueue(ctx); err != nil {
		return err
	}
	for _, r := range p.in(Failed) {
		c.Watcher.Note(fmt.Sprintf("retrying %s, which failed: %s", r.Folder, r.Cause))
	}
	if err := s.submitAll(ctx, size); err != nil {
		return err
	}
	if slices.ContainsFunc(p.in(Queued), (*Run).IsShared) {
		c.Watcher.Note("the shared parts come first; once they have finished, the same command submits their branches")
	} else if slices.ContainsFunc(p.in(Queued), func(r *Run) bool { return r.stopAt > 0 }) {
		c.Watcher.Note("these runs pause at a step of the halving; once they have, the same command submits the best of them")
	}
	return p.failures()
}

// submission is one call of [Cluster.Submit].
type submission struct {
	Cluster
	plan     *Plan
	out      string   // the sweep's folder, as a task sees it
	env      []string // of Slurm's commands
	previous string   // the id of the latest array, if any
}

// readQueue brings the runs' states up to date.
func (s *submission) readQueue(ctx context.Context) error {
	queue, err := s.ask(ctx, "squeue", "--me", "--all", "--array", "--noheader", "--format=%K %o")
	if err != nil {
		return err
	}
	// A task that left the queue before it was read has written its last state by now.
	for _, r := range s.plan.due() {
		s.plan.inspect(r)
	}
	if err := s.plan.markQueued(queue); err != nil {
		return err
	}
	s.plan.judge(func(*Run) bool { return true })
	return nil
}

// overLimit matches sbatch's refusal under MaxSubmitJobs and its kin, which count every task of an array.
var overLimit = regexp.MustCompile(`(?i)submit\w*limit|job submit limit`)

// submitAll submits the runs that are due, in arrays of at most size tasks. An array that is refused for a
// limit on jobs is halved, until not even one task is accepted.
func (s *submission) submitAll(ctx context.Context, size int) error {
	for due := s.plan.due(); len(due) > 0; {
		size = min(size, len(due))
		switch err := s.submitArray(ctx, due[:size]); {
		case err == nil:
			due = due[size:]
		case !overLimit.MatchString(err.Error()):
			return fmt.Errorf("%w; the same command submits what is not yet queued", err)
		case size == 1:
			return fmt.Errorf("%w; that leaves %s, which the same command submits once the queue has room", err, runs(len(due)))
		default:
			size /= 2
		}
	}
	return nil
}

// submitArray submits runs as one job array. The list of runs is written before sbatch is called, and squeue
// shows the script's name, so a later sweep recognises the submission even if this process dies now.
func (s *submission) submitArray(ctx context.Context, list []*Run) error {
	array := "array-" + strings.ToLower(rand.Text()[:12])
	script, err := s.plan.Script(s.Executable, array)
	if err != nil {
		return err
	}
	for _, r := range list {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		if err := s.plan.prepare(r); err != nil {
			return err
		}
	}
	path := filepath.Join(s.out, slurmDir, array)
	if err := writeFile(path+".txt", formatList(list)); err != nil {
		return err
	}
	if err := writeFile(path+".sh", []byte(script)); err != nil {
		return err
	}
	reply, err := s.call(ctx, "sbatch", append(s.arrayFlags(len(list)), path+".sh")...)
	if err != nil {
		if overLimit.MatchString(err.Error()) { // after any other error the array may be queued all the same
			err = errors.Join(err, os.Remove(path+".txt"), os.Remove(path+".sh"))
		}
		return err
	}
	// sbatch prints ID or ID;CLUSTER, and a site may print a notice before that.
	idLine := reply[strings.LastIndexByte(reply, '\n')+1:]
	s.previous, _, _ = strings.Cut(idLine, ";")
	for _, r := range list {
		r.State, r.Cause = Queued, ""
	}
	s.Watcher.Note(fmt.Sprintf("submitted job %s, an array of %s", s.previous, runs(len(list))))
	return nil
}

// arrayFlags returns sbatch's flags for an array of some tasks.
func (s *submission) arrayFlags(tasks int) []string {
	flags := []string{"--parsable", fmt.Sprintf("--array=0-%d", tasks-1)}
	if s.Jobs > 0 {
		flags[1] += "%" + strconv.Itoa(s.Jobs)
		if s.previous != "" { // Slurm's limit holds for one array
			flags = append(flags, "--dependency=afterany:"+s.previous)
		}
	}
	if _, chosen := s.plan.options()["output"]; !chosen {
		flags = append(flags, "--output="+filepath.Join(strings.ReplaceAll(s.out, "%", "%%"), slurmDir, "%A_%a.out"))
	}
	return flags
}

var queuedTask = regexp.MustCompile(`(?m)^(\d+) .*/(array-[a-z2-7]{12})\.sh *$`)

// markQueued marks the runs that are in Slurm's queue. Each line of queue has a task's index in its
// array and the path of the array's script, which leads to the array's list of runs.
func (p *Plan) markQueued(queue string) error {
	lists := map[string][]string{} // the hashes of each array's runs
	for _, task := range queuedTask.FindAllStringSubmatch(queue, -1) {
		indexText, array := task[1], task[2]
		hashes, ok := lists[array]
		if !ok {
			path := filepath.Join(p.Out, slurmDir, array+".txt")
			data, err := os.ReadFile(path)
			if err == nil {
				hashes, err = parseList(data)
			}
			if err != nil && !errors.Is(err, fs.ErrNotExist) { // a list that is not here is another sweep's
				return fmt.Errorf("cannot tell what is queued: %s: %w", path, err)
			}
			lists[array] = hashes
		}
		if index, err := strconv.Atoi(indexText); err == nil && index < len(hashes) {
			if r := p.hashes[hashes[index]]; r != nil && r.State != Finished && r.State != Blocked {
				r.State, r.Cause = Queued, ""
			}
		}
	}
	return nil
}

var arrayLimits = regexp.MustCompile(`(?mi)(?:^MaxArraySize *= *|\bmax_array_tasks=)(\d+)`)

// arrayLimit finds how many tasks an array may have, in the output of `scontrol show config`.
func arrayLimit(settings string) (int, error) {
	var limits []int
	for _, match := range arrayLimits.FindAllStringSubmatch(settings, -1) {
		limit, _ := strconv.Atoi(match[1])
		limits = append(limits, limit)
	}
	if limits == nil || slices.Min(limits) == 0 {
		return 0, errors.New("this cluster allows no job arrays (see MaxArraySize in `scontrol show config`)")
	}
	return slices.Min(limits), nil
}

// ask is [submission.call] for a command that must be told which cluster the jobs go to.
func (s *submission) ask(ctx context.Context, name string, args ...string) (string, error) {
	if cluster := s.plan.cluster(); cluster != "" {
		args = append([]string{"--clusters=" + cluster}, args...)
	}
	return s.call(ctx, name, args...)
}

// call runs one of Slurm's commands and returns what it printed.
func (s *submission) call(ctx context.Context, name string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env = s.env
	output, err := cmd.Output()
	exit, failed := errors.AsType[*exec.ExitError](err)
	switch {
	case err != nil && ctx.Err() != nil:
		return "", context.Cause(ctx)
	case failed:
		return "", fmt.Errorf("%s failed: %s", name, cmp.Or(string(bytes.TrimSpace(exit.Stderr)), exit.Error()))
	case err != nil:
		return "", fmt.Errorf("--slurm needs Slurm's commands, as on a cluster's login node: %w", err)
	}
	return string(bytes.TrimSpace(output)), nil
}
