package foreign

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/dqn/dqn/internal/environment"
)

// These names are folded. They only help to take a folder's name apart: any other name is kept whole.
var (
	algorithms = strings.Fields("a2c a3c acer acktr ars bbf c51 crossq daac ddpg ddqn deepq dqn dreamer drq ede idaac impala iqn " +
		"maskableppo plr ppg ppo ppo2 pqn qrdqn rainbow recurrentppo reinforce sac spr td3 tqc trpo vpg")
	gymnasiumGames = strings.Fields("acrobot ant bipedalwalker bipedalwalkerhardcore carracing cartpole cliffwalking frozenlake " +
		"halfcheetah hopper humanoid humanoidstandup inverteddoublependulum invertedpendulum lunarlander lunarlandercontinuous " +
		"mountaincar mountaincarcontinuous pendulum pusher reacher swimmer taxi walker2d")
	// fillers say what the word beside them is.
	fillers = strings.Fields("env game mode distribution procgen atari")
	modes   = strings.Fields("easy hard extreme")
)

func isAlgorithm(name string) bool { return slices.Contains(algorithms, fold(name)) }

const separators = "-_=, "

var (
	wordPattern   = regexp.MustCompile(`[` + separators + `]*[^` + separators + `]+`)
	versionWord   = regexp.MustCompile(`^[-_][vV]\d+$`)
	numberPattern = regexp.MustCompile(`^(?i:run|s|trial)?[-_=]?\d+$`)
)

// words is a name taken apart. Each word keeps the separators before it.
type words []string

func wordsOf(name string) words { return wordPattern.FindAllString(name, -1) }

func (w words) String() string { return strings.TrimLeft(strings.Join(w, ""), separators) }

// without returns the words that are left once the longest stretch that fits is taken out, and that stretch.
func (w words) without(fits func(stretch string) bool) (rest words, stretch string) {
	for length := len(w); length > 0; length-- {
		for i := 0; i+length <= len(w); i++ {
			if stretch := w[i : i+length].String(); fits(stretch) {
				return slices.Concat(w[:i], w[i+length:]), stretch
			}
		}
	}
	return w, ""
}

// arePlain reports whether each word is an algorithm, a number, a mode or a filler. Beside any other word,
// maze or hard may be part of a longer name, such as point_maze or hard_update.
func (w words) arePlain() bool {
	return !slices.ContainsFunc(w, func(word string) bool {
		word = fold(word)
		return !slices.Contains(slices.Concat(algorithms, fillers, modes), word) && !numberPattern.MatchString(word) && !strings.HasPrefix(word, "seed")
	})
}

// IsListedGame reports whether a text is a game of Procgen or Atari, or one of Gymnasium's own.
func IsListedGame(text string) bool {
	game, _, known := parseGame(text)
	return known && environment.FamilyOf(game) != environment.Gymnasium || slices.Contains(gymnasiumGames, fold(version.ReplaceAllString(text, "")))
}

func isCapitalised(word string) bool {
	return strings.IndexFunc(strings.TrimLeft(word, separators), unicode.IsUpper) == 0
}

// game returns the game that some words name, or "".
func (w words) game() string {
	if rest, game := w.without(IsListedGame); game != "" && rest.arePlain() {
		return game
	}
	end := slices.IndexFunc(w, versionWord.MatchString)
	if end < 1 {
		return ""
	}
	// An id ends in its version, and may have dashes. What comes before it is an algorithm, or differs in case.
	id := w[:end+1]
	if last := id[end-1:].String(); IsListedGame(last) && strings.HasPrefix(id[end-1], "_") {
		return last
	}
	for len(id) > 1 && (isAlgorithm(id[0]) || !isCapitalised(id[0]) && slices.ContainsFunc(id[:len(id)-1], isCapitalised)) {
		id = id[1:]
	}
	if len(id) == 1 {
		return ""
	}
	return id.String()
}
