// Package foreign translates other trainers' settings into ours: the flags of the EDE trainer
// (facebookresearch/ede), and the files of the RL Zoo (DLR-RM/rl-baselines3-zoo).
package foreign

import "github.com/dqn/dqn/internal/config/assign"

// Translation is what another trainer's settings mean here.
type Translation struct {
	Assignments assign.List
	// Defaults are that trainer's, for settings that Assignments lack. They overrule the preset.
	Defaults assign.List
	// Notes say how its settings were read.
	Notes    []string
	Warnings []assign.Warning
	// WithPictures is the refusal of these settings for an environment that shows pictures, or "" if they suit one.
	WithPictures string
}
