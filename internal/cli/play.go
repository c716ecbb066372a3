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
	if len(settings.Course.Tasks) > 1 {
		return setting.Errorf("play takes one task, and these settings have %d; give one --env with its own flags", len(settings.Course.Tasks))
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

	steps, err := playActions(env, o.level, actions)
	if err != nil {
		return err
	}
	if played := len(steps.Rows) - 1; played < len(actions) {
		c.console.Warn(fmt.Sprintf("the episode ended after %d of the %d actions", played, len(actions)))
	}
	return errors.Join(steps.Write(c.stdout, o.format), c.film(&settings.Env, o.level, actions, o.video))
}

// playActions tabulates the first frame as step 0, and then each step up to the episode's end.
func playActions(env *envwrap.Wrapped, level int, actions []envwrap.Action) (table.Table, error) {
	steps := table.Table{Columns: []string{"t", "reward", "done", "crc32"}}
	frame, err := env.Start(level)
	if err != nil {
		return steps, err
	}
	step := envwrap.Step{Frame: frame}
	for t := 0; ; t++ {
		var checksum any = math.NaN()
		if step.Frame != nil {
			checksum = int(crc32.ChecksumIEEE(step.Frame))
		}
		steps.Add(t, step.Reward, step.Ended(), checksum)
		if t == len(actions) || step.Ended() {
			return steps, nil
		}
		if step, err = env.Step(actions[t]); err != nil {
			return steps, err
		}
	}
}

// film plays an episode again into a GIF, if a path is given.
func (c *call) film(settings *environment.Settings, level int, actions []envwrap.Action, path string) (err error) {
	if path == "" {
		return nil
	}
	game, err := settings.OpenFilm()
	if err != nil {
		return fmt.Errorf("--video: %w", err)
	}
	defer func() { err = errors.Join(err, game.Close()) }()
	film := video.New(game.Spec())
	most, played := film.Capacity()-1, 0
	options := settings.Wrapping()
	options.OnStep = func(step envwrap.Step) {
		played++
		if played <= most && step.Frame != nil {
			film.Add(step.Frame)
		}
	}
	env := envwrap.Wrap(game, options)
	first, err := env.Start(level)
	if err != nil {
		return fmt.Errorf("--video: %w", err)
	}
	film.Add(first)
	for _, action := range actions {
		step, err := env.Step(action)
		if err != nil {
			return fmt.Errorf("--video: %w", err)
		}
		if step.Ended() || played > most {
			break
		}
	}
	if played > most {
		c.console.Warn(fmt.Sprintf("the video shows only the first %d steps", most))
	}
	return writeFile(path, film.Encode)
}
