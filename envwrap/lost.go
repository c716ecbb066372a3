package envwrap

import "errors"

// ErrEpisodeLost is wrapped by the error of a Step that failed for good, in a game that can still start other episodes.
// A simulator that has crashed and been started again is such a game.
var ErrEpisodeLost = errors.New("the episode is lost")
