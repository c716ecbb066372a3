package gym

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"os/exec"

	"github.com/dqn/dqn/internal/host"
)

//go:embed install.py
var installer string

// Install adds packages to the runtime's Python with pip, which prints to output. Each is a requirement as
// pip takes one, or "mujoco" or "box2d" for all that Gymnasium's games of that kind need. The packages that
// came with the runtime keep their versions.
func Install(ctx context.Context, packages []string, output io.Writer) error {
	python, err := host.Python()
	if err != nil {
		return err
	}
	command := exec.CommandContext(ctx, python, append([]string{"-I", "-c", installer}, packages...)...)
	command.Stdout, command.Stderr = output, output
	if err := command.Run(); err != nil {
		return fmt.Errorf("pip could not add that to %s (%w); a package that needs other versions of the runtime's own "+
			"belongs in another Python, which --python names", python, err)
	}
	return nil
}
