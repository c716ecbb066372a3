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
}

// StandardAtari returns a game under the usual protocol, which also stacks 4 frames and ends
// episodes after 27,000 steps.
func StandardAtari(game string) *Atari {
	return &Atari{Game: game, FrameSkip: 4, ScreenSize: 84, Sticky: 0.25, NoOps: 30, LifeLoss: true}
}
