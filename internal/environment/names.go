package environment

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dqn/dqn/envwrap/gym"
	"github.com/dqn/dqn/envwrap/procgen"
	"github.com/dqn/dqn/internal/text/suggest"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/setting"
)

// Family is a kind of environment.
type Family string

// The families.
const (
	Procgen   Family = "Procgen"
	Atari     Family = "Atari"
	Gymnasium Family = "Gymnasium"
)

// What begins an environment's name outside Procgen.
const (
	AtariPrefix = "atari:"
	gymPrefix   = "gym:"
)

// Family returns the environment's family.
func (e *Settings) Family() Family { return FamilyOf(e.Name) }

// FamilyOf returns the family of an environment's name.
func FamilyOf(name string) Family {
	switch {
	case strings.HasPrefix(name, AtariPrefix):
		return Atari
	case strings.HasPrefix(name, gymPrefix):
		return Gymnasium
	}
	return Procgen
}

// Game returns the environment's name within its family.
func (e *Settings) Game() string {
	return strings.TrimPrefix(strings.TrimPrefix(e.Name, AtariPrefix), gymPrefix)
}

var (
	atariName = regexp.MustCompile(`^(?:atari:(.*)|ale/(.*)-v5)$`)
	gymName   = regexp.MustCompile(`-v\d+$`)
	// Gym's ids, with the game and the version.
	oldAtariName   = regexp.MustCompile(`^(?:gym:)?([a-z]+?)(?:-ram)?(?:noframeskip|deterministic)?-v([04])$`)
	oldProcgenName = regexp.MustCompile(`^(?:gym:|procgen:)?procgen-([a-z]+)-v0$`)
	bare           = strings.NewReplacer("_", "", "-", "")
)

func parseName(text string) (string, error) {
	name := setting.Fold(text)
	if strings.HasPrefix(name, gymPrefix+"ale/") {
		return "", errors.New("is an Atari game; leave out gym: to play it by the usual protocol")
	}
	if err := refuseGymID(name); err != nil {
		return "", err
	}
	if strings.HasPrefix(name, gymPrefix) && name != gymPrefix {
		return gymPrefix + strings.TrimSpace(text)[len(gymPrefix):], nil
	}
	if slices.Contains(procgen.Games(), name) {
		return name, nil
	}
	game, match := name, atariName.FindStringSubmatch(name)
	if match != nil {
		game = match[1] + match[2]
	}
	hint, games := "`dqn envs` lists them", gym.AtariGames()
	switch i := atariIndex(game); {
	case i >= 0 && match != nil:
		return AtariPrefix + games[i], nil
	case i >= 0:
		hint = "did you mean " + AtariPrefix + games[i] + "?"
	case match != nil:
		hint = suggest.Or(game, games, hint)
	case gymName.MatchString(name):
		hint = "write gym:ID for Gymnasium, or atari:GAME"
	default:
		hint = suggest.Or(name, procgen.Games(), hint)
	}
	return "", errors.New("is no environment; " + hint)
}

// atariIndex returns a game's place in gym.AtariGames, however its words are joined, or −1.
func atariIndex(game string) int {
	return slices.IndexFunc(gym.AtariGames(), func(known string) bool { return bare.Replace(known) == bare.Replace(game) })
}

// refuseGymID gives the flags that stand for Gym's id of a built-in game. The id is not taken as it is,
// since it implies other defaults than dqn's.
func refuseGymID(name string) error {
	if match := oldProcgenName.FindStringSubmatch(name); match != nil && slices.Contains(procgen.Games(), match[1]) {
		return fmt.Errorf("is Gym's id of a Procgen game; with Gym's defaults that is --env %s --mode hard --num-levels 0", match[1])
	}
	if match := oldAtariName.FindStringSubmatch(name); match != nil && atariIndex(match[1]) >= 0 {
		sticky := "0.25"
		if match[2] == "4" {
			sticky = "0"
		}
		return fmt.Errorf("is an older id of an Atari game; write --env %s%s --sticky-actions %s, or gym:ale_py:ID for its unprocessed frames",
			AtariPrefix, gym.AtariGames()[atariIndex(match[1])], sticky)
	}
	return nil
}

// NameOrID returns the --env for a text that is either that already, or a Gymnasium id without its prefix.
func NameOrID(text string) string {
	if _, err := parseName(text); err != nil && FamilyOf(setting.Fold(text)) == Procgen && refuseGymID(setting.Fold(text)) == nil {
		return gymPrefix + text
	}
	return text
}

// ParseGymArgs reads the arguments of gymnasium.make. It keeps each number as it is spelt, since Python tells 1 from 1.0.
func ParseGymArgs(text string) (object map[string]any, err error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if !json.Valid([]byte(text)) || decoder.Decode(&object) != nil || object == nil {
		return nil, errors.New(`must be a JSON object, such as {"is_slippery": false}`)
	}
	return object, nil
}

// IsProcgenBenchmark reports whether the games are those of Procgen's published results on generalisation:
// easy mode on 200 levels, with every option at its default.
func (e *Settings) IsProcgenBenchmark() bool {
	return e.Family() == Procgen && e.procgen() == procgen.Config{Game: e.Name, Mode: "easy"} && e.MaxEpisodeSteps == 0 &&
		e.OnlyActions == nil && e.Split(logging.SplitTrain).Len() == 200
}
