package procgen

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// MaxLevel is the highest level. The library holds the end of a range of levels in 32 bits.
const MaxLevel = math.MaxInt32 - 1

// Config chooses a game. The zero value of each option is the official wrapper's default.
type Config struct {
	Game string
	Mode string // one of Modes(Game)

	NoBackgrounds    bool // a black background; the wrapper's use_backgrounds=False
	NoCenterAgent    bool // show the whole level; the wrapper's center_agent=False
	PaintVelocity    bool // paint_vel_info
	RestrictThemes   bool // restrict_themes
	MonochromeAssets bool // use_monochrome_assets
	GeneratedAssets  bool // use_generated_assets
}

type game struct {
	timeLimit  int
	scenery    scenery
	otherModes []string // besides easy and hard
}

var games = map[string]game{
	"bigfish":   {6000, water, nil},
	"bossfight": {4000, space, nil},
	"caveflyer": {1000, space, []string{"memory"}},
	"chaser":    {1000, topDown, []string{"extreme"}},
	"climber":   {1000, platforms, nil},
	"coinrun":   {1000, platforms, nil},
	"dodgeball": {1000, topDown, []string{"extreme", "memory"}},
	"fruitbot":  {1000, topDown, nil},
	"heist":     {1000, topDown, []string{"memory"}},
	"jumper":    {1000, platforms, []string{"memory"}},
	"leaper":    {500, topDown, []string{"extreme"}},
	"maze":      {500, topDown, []string{"memory"}},
	"miner":     {1000, platforms, []string{"memory"}},
	"ninja":     {1000, platforms, nil},
	"plunder":   {4000, water, nil},
	"starpilot": {1000, space, []string{"extreme"}},
}

var modeNumbers = map[string]int32{"easy": 0, "hard": 1, "extreme": 2, "memory": 10}

// Games lists the 16 games.
func Games() []string { return slices.Sorted(maps.Keys(games)) }

// Modes lists the modes that a game has.
func Modes(game string) []string { return append([]string{"easy", "hard"}, games[game].otherModes...) }

// Validate refuses what would make the library abort the process. It needs no runtime.
func (c Config) Validate() error {
	if _, ok := games[c.Game]; !ok {
		return fmt.Errorf("no Procgen game is called %q", c.Game)
	}
	if modes := Modes(c.Game); !slices.Contains(modes, c.Mode) {
		return fmt.Errorf("%s has no mode %q; it has %s", c.Game, c.Mode, strings.Join(modes, ", "))
	}
	return nil
}

// TimeLimit returns the number of steps after which the game ends an episode.
func (c Config) TimeLimit() int {
	if c.Game == "jumper" && c.Mode == "memory" {
		return 2000
	}
	return games[c.Game].timeLimit
}
