package foreign

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/dqn/dqn/envwrap/gym"
	"github.com/dqn/dqn/envwrap/procgen"
	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/normalize"
)

const gymPrefix = "gym:"

var (
	// These two match folded names, and capture the suite's marks around the game.
	procgenID = regexp.MustCompile(`^((?:procgen)*)(.*?)(?:(easy|hard|extreme|memory)(?:mode)?)?(v\d)?$`)
	atariID   = regexp.MustCompile(`^((?:atari(?:2600)?|alepy|ale)*)(.*?)(noframeskip|deterministic)?(?:v\d)?$`)
	version   = regexp.MustCompile(`(?i)[-_ ]v\d+$`)
)

// fold leaves only a name's letters and digits, in lower case.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKC.String(name))
}

// atariGames maps folded names to ALE's. Papers often use the titles that are listed here.
var atariGames = sync.OnceValue(func() map[string]string {
	games := map[string]string{
		"montezumasrevenge": "montezuma_revenge", "upanddown": "up_n_down", "robottank": "robotank", "jamesbond007": "jamesbond",
	}
	for _, game := range gym.AtariGames() {
		games[fold(game)] = game
	}
	return games
})

// parseGame spells another tool's game as a log does, and returns the mode that is part of some ids.
// known says that the text is recognisably a game.
//
//	Star Pilot, procgen-starpilot-v0, StarpilotHard-v0    starpilot
//	Ms. Pac-Man, ALE/MsPacman-v5, MsPacmanNoFrameskip-v4  atari:ms_pacman
//	CartPole-v1                                           gym:CartPole-v1
func parseGame(text string) (game, mode string, known bool) {
	if strings.HasPrefix(strings.ToLower(text), gymPrefix) {
		return gymPrefix + text[len(gymPrefix):], "", true
	}
	// Maze-v0 may be anybody's maze, so an id with a version must also name the suite or the mode.
	if m := procgenID.FindStringSubmatch(fold(text)); slices.Contains(procgen.Games(), m[2]) && (m[1]+m[3] != "" || m[4] == "") {
		return m[2], m[3], true
	}
	// Likewise, Blackjack-v1 is not ALE's: outside the 57 usual games, the id must name the suite.
	if m := atariID.FindStringSubmatch(fold(text)); atariGames()[m[2]] != "" {
		if name := atariGames()[m[2]]; m[1]+m[3] != "" || !math.IsNaN(normalize.Human(name, 0)) {
			return environment.AtariPrefix + name, "", true
		}
	}
	if version.MatchString(text) {
		return gymPrefix + text, "", true
	}
	return strings.ToLower(norm.NFKC.String(text)), "", false
}

func isProcgen(game string) bool { return slices.Contains(procgen.Games(), game) }

// gameKey returns a text that is equal for all spellings of a game. It leaves out the module that registers a
// Gymnasium id, but not the id's version.
func gameKey(game string) string {
	if environment.FamilyOf(game) == environment.Gymnasium {
		game = gymPrefix + game[strings.LastIndex(game, ":")+1:]
	}
	return cmp.Or(fold(game), game)
}

// FindGame returns the one of some games that a text means, or "". A text without a version means a
// Gymnasium id only if just one of them fits.
func FindGame(text string, games []string) string {
	game, _, known := parseGame(strings.TrimSpace(text))
	if slices.Contains(games, game) {
		return game
	}
	var loosely []string
	for _, other := range games {
		if gameKey(other) == gameKey(game) {
			return other
		}
		inSuite := version.ReplaceAllString(other[strings.LastIndex(other, ":")+1:], "")
		if !known && fold(inSuite) == fold(game) {
			loosely = append(loosely, other)
		}
	}
	if len(loosely) == 1 {
		return loosely[0]
	}
	return ""
}

// unifyGames gives each game one spelling: that of dqn's own logs, or else the first that is recognisable.
func (l *Reader) unifyGames() {
	var games []string
	for _, run := range l.Runs {
		if !run.FromTable() && !slices.Contains(games, run.Game) {
			games = append(games, run.Game)
		}
	}
	spelling := map[string]string{}
	for _, recognisable := range []bool{true, false} {
		for _, run := range l.Runs {
			if _, done := spelling[run.Game]; done || !run.FromTable() {
				continue
			}
			if _, _, known := parseGame(run.Game); known != recognisable {
				continue
			}
			found := FindGame(run.Game, games)
			if found == "" {
				found, games = run.Game, append(games, run.Game)
			} else if gameKey(found) != gameKey(run.Game) {
				l.Warn("%s: the game %s is taken to be %s", run.Path, run.Game, found)
			}
			spelling[run.Game] = found
		}
	}
	for _, run := range l.Runs {
		if run.FromTable() {
			run.Game = spelling[run.Game]
		}
	}
}
