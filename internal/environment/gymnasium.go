package environment

import (
	"github.com/dqn/dqn/envwrap/gym"
	"github.com/dqn/dqn/setting"
)

// declareGymnasium declares how a Gymnasium environment is made and read. Some defaults depend on what Inspect finds.
func (e *Settings) declareGymnasium(set *setting.Set) {
	g, found := &e.Gymnasium, &e.found
	readings := []gym.Reading{gym.Auto, gym.AsImage, gym.AsVector, gym.Plain}
	layouts := []gym.Layout{gym.GuessLayout, gym.ChannelsFirst, gym.ChannelsLast, gym.PlainLayout}
	// Some settings are Absent, since only the environment knows whether they act, and a migration cannot ask it.
	forPlay(
		set.String(&g.Wrappers, "env-wrappers", "", "NAME,…", "wrappers from the inside out, as in 'FlattenObservation, mine.Noisy(scale=0.1)'"),
		set.String(&e.ResetOptions, "env-reset-options", "", "KEY=VALUE", "an option of every reset(), or a dict of them; may be repeated").Absent(""),
		// Where auto finds nothing that plain does not, here and in the layout, plain is stored, so that runs which see the same have the same settings.
		setting.Choice(set, &g.Observations, "observations", "auto", readings,
			"auto finds pictures anywhere in an observation, and scales them; plain takes only a bare array of bytes for one").
			ImpliedWhen(func() bool { return found.AutoIsPlain }, "plain"),
		setting.Choice(set, &g.ImageLayout, "image-layout", "auto", layouts, "which axis of a picture holds its channels; plain takes the last, unless the first is at most 4 long or shorter than two equal sides").
			Absent("plain").ImpliedWhen(func() bool { return found.LayoutIsPlain }, "plain").When(func() bool { return found.HasPicture }, "without a picture"),
		set.Float(&g.PixelMax, "pixel-max", "0", setting.NonNegative, "the value that is white in a picture; 0 for its space's upper bound").
			Absent("0").When(func() bool { return !e.spec.Float }, "unless the observation is read as an image"),
		set.Bool(&g.Mask, "action-mask", "false", "take only the actions that the environment says are legal; on where it insists").
			ImpliedWhen(func() bool { return found.Mask == gym.RequiredMask }, "true"),
		set.Float(&g.ActionLimit, "action-limit", "0", setting.NonNegative, "stands in for any infinite bound of a continuous action").
			Absent("0").When(func() bool { return found.UnboundedActions }, "where no action is unbounded"),
		set.Bool(&g.FreshEpisodes, "fresh-episodes", "false", "make the environment anew for each episode, so that it keeps nothing across a reset"),
		set.Bool(&g.Isolated, "isolate-envs", "false", "give each environment a Python process of its own; on where two cannot share one").
			ImpliedWhen(func() bool { return found.Interference != "" }, "true"),
	)
	setting.List(set, &g.InfoKeys, "info-keys", "KEY,…", "numbers in the info of an episode's last step that are logged, beside is_success",
		func(key string) (string, error) { return key, nil }).In(setting.Measuring)
}

// flattenGrid reads a grid of floats as a vector if the net has no use for its shape. The order of a
// dense layer's saved weights depends on the shape, and stored runs have it flat.
func (e *Settings) flattenGrid() {
	spec := &e.spec
	if !spec.Float || spec.Height*spec.Width == 1 || len(e.found.LeftOut) > 0 || !e.is("net", "mlp") {
		return
	}
	e.found.Info.ObservationReading += ", which --net mlp flattens"
	spec.Height, spec.Width, spec.Channels = 1, 1, spec.Height*spec.Width*spec.Channels
	e.Gymnasium.Observations = gym.Plain
}
