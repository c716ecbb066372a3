package gym

import (
	"bytes"
	"embed"
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/dqn/dqn/internal/host"
)

//go:embed worker.py
var bootstrap string

//go:embed dqn_worker/*.py
var workerFiles embed.FS

// workerModules returns the worker's source as worker.py reads it.
func workerModules() ([]byte, error) {
	paths, err := fs.Glob(workerFiles, "*/*.py")
	if err != nil {
		return nil, err
	}
	moduleName := strings.NewReplacer("/__init__.py", "", ".py", "", "/", ".")
	sources := map[string]string{}
	for _, path := range paths {
		source, err := workerFiles.ReadFile(path)
		if err != nil {
			return nil, err
		}
		sources[moduleName.Replace(path)] = string(source)
	}
	return json.Marshal(sources)
}

// workerCommand returns the command that starts a worker, without its two pipes.
func workerCommand(config Config, check Depth) (_ *exec.Cmd, err error) {
	inRuntime := config.Python == ""
	if inRuntime {
		if config.Python, err = host.Python(); err != nil {
			return nil, err
		}
	}
	settings, err := json.Marshal(struct {
		Config
		Check     Depth
		InRuntime bool
	}{config, check, inRuntime})
	if err != nil {
		return nil, err
	}
	modules, err := workerModules()
	if err != nil {
		return nil, err
	}
	command := exec.CommandContext(config.Context, config.Python, "-u", "-c", bootstrap, string(settings))
	command.Stdin, command.SysProcAttr = bytes.NewReader(modules), host.Tied(syscall.SIGKILL)
	command.Env = append(os.Environ(), "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1", "PYTHONHASHSEED=0", "PYGAME_HIDE_SUPPORT_PROMPT=1")
	command.Cancel = func() error { return killGroup(command.Process) }
	command.WaitDelay = exitGrace
	if config.Output != nil {
		output := &forgiving{config.Output}
		command.Stdout, command.Stderr = output, output
	}
	return command, nil
}

// killGroup kills a worker, with whatever it started.
func killGroup(process *os.Process) error { return syscall.Kill(-process.Pid, syscall.SIGKILL) }

// forgiving drops what it cannot write, so that an environment's print does not raise once the terminal is gone.
type forgiving struct{ io.Writer }

func (f *forgiving) Write(p []byte) (int, error) {
	_, _ = f.Writer.Write(p)
	return len(p), nil
}
