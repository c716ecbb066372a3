package config

import "slices"

func (c *Config) environmentSettings() []setting {
	unlisted, python := func() bool { return c.Levels == nil }, func() bool { return c.Family() != Procgen }
	return []setting{
		learning("env", environment(&c.Env), "bigfish", "a Procgen game, atari:GAME, gym:ID or gym:MODULE:ID; `dqn envs` lists them"),
		learning("num-envs", count(&c.NumEnvs, 1, 4096), "32", "actors, each of which steps once in a vector step"),
		learning("num-levels", count(&c.NumLevels, 0, maxLevel), "200", "training levels; 0 for unlimited, the default outside Procgen").
			when(unlisted, "with a list of levels").implying(provided(python, "0")),
		learning("start-level", count(&c.StartLevel, 0, maxLevel), "0", "the first training level").
			when(unlisted, "with a list of levels"),
		learning("levels", levelList(&c.Levels), "", "the training levels, as a list"),
		local("levels-file", input("FILE"), "", "reads --levels from a file"),
		learning("max-episode-steps", count(&c.MaxEpisodeSteps, 0, maxCount), "0", "time out episodes here; 0 for the game's own limit, or 27k if it has none"),
		learning("frame-stack", count(&c.FrameStack, 1, 32), "1", "frames in an observation; 4 on Atari").
			when(python, "on Procgen").implying(provided(func() bool { return c.Family() == Atari }, "4")),
		local("env-arg", input("KEY=VALUE"), "", "an argument of gymnasium.make, or a Procgen or Atari setting; may be repeated"),
		learning("gym-args", text(&c.GymArgs, "JSON"), "{}", "several of those arguments at once").
			when(func() bool { return c.Family() == Gymnasium }, "outside Gymnasium"),
		local("python", text(&c.Python, "PATH"), "", "the Python that plays Atari or Gymnasium (default: the runtime's)").
			when(python, "on Procgen"),
		local("env-timeout", count(&c.EnvTimeout, 1, 1_000_000), "120", "seconds after which a silent Python counts as hung").
			when(python, "on Procgen"),
	}
}

func (c *Config) gameSettings() []setting {
	return slices.Concat(c.procgenSettings(), c.atariSettings())
}

func (c *Config) procgenSettings() []setting {
	return c.only(Procgen,
		learning("mode", word(&c.Mode, "MODE"), "easy", "easy, hard, or in some games extreme or memory"),
		learning("use-backgrounds", boolean(&c.UseBackgrounds), "true", "draw backgrounds"),
		learning("center-agent", boolean(&c.CenterAgent), "true", "centre the view on the agent, in the games that scroll"),
		learning("paint-vel-info", boolean(&c.PaintVelocity), "false", "paint the velocity in a corner, in the games that can"),
		learning("restrict-themes", boolean(&c.RestrictThemes), "false", "use one theme of each asset"),
		learning("use-monochrome-assets", boolean(&c.MonochromeAssets), "false", "draw assets as plain rectangles"),
		learning("use-generated-assets", boolean(&c.GeneratedAssets), "false", "draw assets as random patterns"),
	)
}

func (c *Config) atariSettings() []setting {
	return c.only(Atari,
		learning("frame-skip", count(&c.Atari.FrameSkip, 1, 60), "4", "emulator frames in a step, which shows the maximum of the last two"),
		learning("screen-size", count(&c.Atari.ScreenSize, 1, 210), "84", "the side of the grey frames"),
		learning("sticky-actions", number(&c.Atari.Sticky, zeroToBelowOne), "0.25", "each emulator frame's chance of keeping the last one's action"),
		learning("noop-starts", count(&c.Atari.NoOps, 0, 10_000), "30", "an episode starts after 1 to this many idle frames"),
		learning("full-action-space", boolean(&c.Atari.FullActions), "false", "all 18 actions, not the game's minimal set"),
		learning("life-loss-terminal", boolean(&c.Atari.LifeLoss), "true", "a lost life is terminal for learning; returns stay whole games"),
		learning("max-episode-frames", count(&c.MaxEpisodeFrames, 1, maxCount), "108k", "emulator frames, after the idle ones, until a time-out"),
	)
}

func (c *Config) only(family Family, settings ...setting) []setting {
	for i, s := range settings {
		settings[i] = s.when(func() bool { return c.Family() == family }, "outside "+string(family))
	}
	return settings
}
