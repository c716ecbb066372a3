package gym

import (
	_ "embed"
	"strings"
)

//go:embed atari_games.txt
var atariGames string

// AtariGames lists the single-player games that ale-py ships.
func AtariGames() []string { return strings.Fields(atariGames) }

// Atari is a game of the Arcade Learning Environment and the protocol that it is played by. Frames
// are grey, and rewards are the game's own. The level seeds the no-op start and the sticky actions.
type Atari struct {
	Game       string // one of AtariGames
	FrameSkip  int    // emulator frames in a step, whose frame is the maximum of the last two
	ScreenSize int    // the side that frames are scaled to
	// Sticky is the chance, for each emulator frame, that the previous frame's action is held.
	Sticky      float64
	NoOps       int  // an episode starts after 1 to this many frames without an action
	FullActions bool // all 18 actions, not only the game's own
	LifeLoss    bool // a lost life sets a step's LifeLost
	// FireStarts presses FIRE and then action 2, for a step each, at the start and after each LifeLost, in a game that has
	// FIRE. That is Stable-Baselines3's FireResetEnv.
	FireStarts bool
	// Mode and Difficulty choose a variant of the game, by ALE's numbers. Nil is the game's default.
	Mode, Difficulty *int
}

// StandardAtari returns a game under dqn's default protocol, which also stacks 4 frames and ends episodes
// after 27,000 steps. It has both the sticky actions of Machado et al. (2018), and the no-op starts and
// terminal lives of Mnih et al. (2015), which Machado et al. advise against.
func StandardAtari(game string) *Atari {
	return &Atari{Game: game, FrameSkip: 4, ScreenSize: 84, Sticky: 0.25, NoOps: 30, LifeLoss: true}
}
