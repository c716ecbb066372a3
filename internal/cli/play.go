package cli

import (
	"errors"
	"fmt"
	"hash/crc32"
	"math"

	"github.com/spf13/cobra"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/envwrap/procgen"
	"github.com/dqn/dqn/internal/cli/video"
	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/text/table"
	"github.com/dqn/dqn/setting"
)

type playOptions struct {
	level                  int
	actions, video, format string
	given                  *[]config.Assignment
}

func (c *call) playCommand() *cobra.Command {
	var o playOptions
	cmd := &cobra.Command{
		Use:   "play",
		Short: "play one episode again, from its level and actions",
		Args:  c.operands,
		RunE:  func(*cobra.Command, []string) error { return c.play(o) },
	}
	set := flagsOf(cmd)
	countVar(set, &o.level, "level", "the level (default 0)", 0, procgen.MaxLevel)
	set.StringVar(&o.actions, "actions", "", "the actions, as in `4,7,7`; a continuous one is a number for each dimension")
	set.StringVar(&o.video, "video", "", "write the frames to a `FILE.gif`")
	choiceVar(set, &o.format, "format", "how each step's reward, end and frame checksum are printed", table.Formats()...)
	o.given = c.catalog.Flags(set, config.For(setting.Play))
	return cmd
}

func (c *call) play(o playOptions) (err error) {
	if err := checkVideo(o.video); err != nil {
		return err
	}
	settings, err := c.resolve(*o.given)
	if err != nil {
		return err
	}
	env, err := settings.Env.Open()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, env.Close()) }()
	actions, err := parseActions(o.actions, env)
	if err != nil {
		return err
	}

	steps := table.Table{Columns: []string{"t", "reward", "done", "crc32"}}
	err = replayEpisode(env, o.level, actions, func(t int, step envwrap.Step) {
		var checksum any = math.NaN()
		if step.Frame != nil {
			checksum = int(crc32.ChecksumIEEE(step.Frame))
		}
		steps.Add(t, step.Reward, step.Ended(), checksum)
	})
	if err != nil {
		return err
	}
	if played := len(steps.Rows) - 1; played < actions.len() {
		c.console.Warn(fmt.Sprintf("the episode ended after %d of the %d actions", played, actions.len()))
	}
	return errors.Join(steps.Write(c.stdout, o.format), c.film(&settings.Env, o.level, actions, o.video))
}

// replayEpisode shows visit the first frame as step 0, and then each step up to the episode's end.
func replayEpisode(env envwrap.Env, level int, actions actionList, visit func(t int, step envwrap.Step)) error {
	frame, err := env.Start(level)
	step := envwrap.Step{Frame: frame}
	for t := 0; err == nil; t++ {
		if visit(t, step); t == actions.len() || step.Ended() {
			return nil
		}
		step, err = actions.take(env, t)
	}
	return err
}

// film plays an episode again into a GIF, if a path is given.
func (c *call) film(settings *environment.Settings, level int, actions actionList, path string) (err error) {
	if path == "" {
		return nil
	}
	env, err := settings.OpenFilm()
	if err != nil {
		return fmt.Errorf("--video: %w", err)
	}
	defer func() { err = errors.Join(err, env.Close()) }()
	film := video.New(env.Spec())
	most, played := film.Capacity()-1, 0
	env = envwrap.Repeat(filming{envwrap.Stack(env), func(frame []byte) {
		if played++; played <= most && frame != nil {
			film.Add(frame)
		}
	}}, settings.ActionRepeat)
	err = replayEpisode(env, level, actions.first(most+1), func(t int, step envwrap.Step) {
		if t == 0 {
			film.Add(step.Frame)
		}
	})
	if err != nil {
		return fmt.Errorf("--video: %w", err)
	}
	if played > most {
		c.console.Warn(fmt.Sprintf("the video shows only the first %d steps", most))
	}
	return writeFile(path, film.Encode)
}

// filming shows the frame of every step of a game, also of those that a repeated action passes over.
type filming struct {
	*envwrap.Stacked
	show func(frame []byte)
}

func (f filming) Step(action int) (envwrap.Step, error) {
	step, err := f.Stacked.Step(action)
	f.show(step.Frame)
	return step, err
}

func (f filming) StepVector(action []float32) (envwrap.Step, error) {
	step, err := f.Stacked.StepVector(action)
	f.show(step.Frame)
	return step, err
}
