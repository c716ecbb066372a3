package host_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/dqn/dqn/internal/host"
)

func TestALibtorchOutsideTheRuntimeDrawsAWarning(t *testing.T) {
	dir := t.TempDir()
	t.Setenv(host.Variable, dir)
	own, foreign := filepath.Join(dir, "torch", "lib", "libtorch_cpu.so"), filepath.Join(dir, "module", "libtorch_cpu.so")
	for _, path := range []string{own, foreign, filepath.Join(dir, "installed", "procgen")} {
		if os.MkdirAll(filepath.Dir(path), 0o777) != nil || os.WriteFile(path, nil, 0o666) != nil {
			t.Fatal("cannot write", path)
		}
	}
	if host.LibraryWarning(own) != "" || host.LibraryWarning(foreign) == "" {
		t.Errorf("the runtime's draws %q, and another %q", host.LibraryWarning(own), host.LibraryWarning(foreign))
	}
}
