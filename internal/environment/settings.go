// Package environment chooses what a run plays: the game, its options and its levels. It declares
// those settings, and opens the games that they describe. Only a Gymnasium environment, which must be
// asked what it is like, needs the runtime before it is opened.
package environment

import (
	"context"
	"strconv"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/envwrap/gym"
	"github.com/dqn/dqn/setting"
)

// Settings describe a run's games. Once they are filled, call Inspect and then Prepare.
type Settings struct {
	Name            string // as --env has it
	Actors          int
	ActionRepeat    int
	MaxEpisodeSteps int   // 0 for the game's own limit
	OnlyActions     []int // the game's numbers for the agent's actions; nil for all

	NumLevels, StartLevel int
	Levels                []int // replaces those two, unless it is nil

	Mode                                       string // Procgen's, or the number of an Atari game's, or else empty
	UseBackgrounds, CenterAgent, PaintVelocity bool
	RestrictThemes, MonochromeAssets           bool
	GeneratedAssets                            bool

	Atari            gym.Atari
	Difficulty       int
	MaxEpisodeFrames int

	FrameStack            int
	GymArgs, ResetOptions string // JSON objects; the second may be empty
	Python                string
	TimeoutSeconds        int
	Gymnasium             gym.Config // only the fields that Gymnasium's own settings fill

	spec      envwrap.Spec
	timeLimit int       // the game's own, in steps; 0 for none
	threads   int       // that may play games at once
	pool      *gym.Pool // starts nothing until an environment is opened

	found    gym.Report // of a Gymnasium environment
	declared *setting.Set

	ctx   context.Context // of the Python workers
	abort func()          // ends ctx
}

// Declare declares the settings.
func (e *Settings) Declare(set *setting.Set) {
	e.ctx, e.abort = context.WithCancel(context.Background())
	e.declareCommon(set.Topic("Environment"))
	e.declareMode(set.Topic(string(Procgen)))
	e.declareProcgen(e.only(set, Procgen))
	e.declareAtari(e.only(set, Atari))
	e.declareGymnasium(e.only(set, Gymnasium))
	e.declared = set
}

// only returns the topic of one family's own settings.
func (e *Settings) only(set *setting.Set, family Family) *setting.Set {
	return set.Topic(string(family)).When(func() bool { return e.Family() == family }, "outside "+string(family))
}

func (e *Settings) declareCommon(set *setting.Set) {
	inPython := func() bool { return e.Family() != Procgen }
	ranged := set.When(func() bool { return e.Levels == nil }, "with a list of levels")
	python := set.When(inPython, "on Procgen")
	const always = setting.Resume | setting.Evaluate | setting.Play

	setting.Var(set, &e.Name, "env", "bigfish", "NAME", "a Procgen game, atari:GAME, gym:ID or gym:MODULE:ID, as `dqn envs` lists them; bigfish=3,starpilot trains on both, with weights", parseName).For(setting.Play)
	set.Int(&e.Actors, "num-envs", "32", 1, 4096, "actors, each of which acts once in a vector step")
	set.Int(&e.ActionRepeat, "action-repeat", "1", 1, 1000, "game steps for which each action is held; steps still count the game's own").
		For(setting.Play)
	setting.List(set, &e.OnlyActions, "only-actions", "N,…", "limit the agent to these of the game's discrete actions, which it numbers from 0", parseAction).
		For(setting.Play).With(setting.KeptByBranches | setting.ChangesMeaning)
	ranged.Int(&e.NumLevels, "num-levels", "200", 0, maxLevel, "training levels; 0 for unlimited, the default outside Procgen").ImpliedWhen(inPython, "0")
	ranged.Int(&e.StartLevel, "start-level", "0", 0, maxLevel, "the first training level")
	setting.List(set, &e.Levels, "levels", "N,…", "the training levels, as a list", parseLevel)
	set.Shorthand("levels-file", "FILE", "reads --levels from a file")
	set.Int(&e.MaxEpisodeSteps, "max-episode-steps", "0", 0, setting.MaxCount, "time out episodes here, also above a Gymnasium id's limit; 0 for the game's own limit, or 27k if it has none").For(setting.Play)
	python.Int(&e.FrameStack, "frame-stack", "1", 1, 32, "frames in an observation; 4 on Atari").ImpliedWhen(func() bool { return e.Family() == Atari }, "4")
	set.Shorthand("env-arg", "KEY=VALUE", "an argument of gymnasium.make, or a Procgen or Atari setting; may be repeated").For(setting.Play)
	set.String(&e.GymArgs, "gym-args", "{}", "JSON", "arguments of gymnasium.make, as a JSON object").
		When(func() bool { return e.Family() == Gymnasium }, "outside Gymnasium").For(setting.Play)
	python.String(&e.Python, "python", "", "PATH", "the Python that plays Atari or Gymnasium (default: the runtime's)").In(setting.Measuring).For(always)
	python.Int(&e.TimeoutSeconds, "env-timeout", "120", 1, 1_000_000, "seconds after which a silent Python counts as hung").In(setting.Process).For(always)
}

// declareMode declares the one setting that two families share.
func (e *Settings) declareMode(set *setting.Set) {
	word := func(text string) (string, error) { return setting.Fold(text), nil }
	setting.Var(set, &e.Mode, "mode", "easy", "MODE", "easy, hard, or in some games extreme or memory; on Atari, ALE's number of a game mode", word).
		When(func() bool { return e.Family() == Procgen || e.atariMode() != nil }, "outside Procgen, unless it is a number on Atari").For(setting.Play)
}

// atariMode returns the mode of an Atari game, or nil if none is chosen.
func (e *Settings) atariMode() *int {
	if mode, err := strconv.Atoi(e.Mode); err == nil && e.Family() == Atari {
		return &mode
	}
	return nil
}

func (e *Settings) declareProcgen(set *setting.Set) {
	forPlay(
		set.Bool(&e.UseBackgrounds, "use-backgrounds", "true", "draw backgrounds"),
		set.Bool(&e.CenterAgent, "center-agent", "true", "centre the view on the agent, in the games that scroll"),
		set.Bool(&e.PaintVelocity, "paint-vel-info", "false", "paint the velocity in a corner, in the games that can"),
		set.Bool(&e.RestrictThemes, "restrict-themes", "false", "use one theme of each asset"),
		set.Bool(&e.MonochromeAssets, "use-monochrome-assets", "false", "draw assets as plain rectangles"),
		set.Bool(&e.GeneratedAssets, "use-generated-assets", "false", "draw assets as random patterns"),
	)
}

func (e *Settings) declareAtari(set *setting.Set) {
	a := &e.Atari
	forPlay(
		set.Int(&a.FrameSkip, "frame-skip", "4", 1, 60, "emulator frames in a step, which shows the maximum of the last two"),
		set.Int(&a.ScreenSize, "screen-size", "84", 1, 210, "the side of the grey frames"),
		set.Float(&a.Sticky, "sticky-actions", "0.25", setting.ZeroToBelowOne, "each emulator frame's chance of keeping the last one's action"),
		set.Int(&a.NoOps, "noop-starts", "30", 0, 10_000, "an episode starts after 1 to this many idle frames"),
		set.Bool(&a.FullActions, "full-action-space", "false", "all 18 actions, not the game's minimal set"),
		set.Bool(&a.LifeLoss, "life-loss-terminal", "true", "a lost life is terminal for learning; returns stay whole games"),
		set.Bool(&a.FireStarts, "fire-starts", "false", "press FIRE for the agent at the start, and after each terminal life"),
		set.Int(&e.Difficulty, "difficulty", "0", 0, 3, "ALE's number for the console's difficulty switches; see also --mode"),
		set.Int(&e.MaxEpisodeFrames, "max-episode-frames", "108k", 1, setting.MaxCount, "emulator frames, after the idle ones, until a time-out"),
	)
}

func forPlay(settings ...*setting.Setting) {
	for _, s := range settings {
		s.For(setting.Play)
	}
}

// IsGameOption reports whether a setting is one of Procgen's or Atari's own, which --env-arg may name.
func IsGameOption(s *setting.Setting) bool {
	return s.Topic == string(Procgen) || s.Topic == string(Atari)
}
