package foreign

import (
	"strings"
	"testing"

	"github.com/dqn/dqn/envwrap/gym"
	"github.com/dqn/dqn/envwrap/procgen"
)

func TestGameNames(t *testing.T) {
	for want, spellings := range map[string][]string{
		"atari:ms_pacman":         {"ALE/MsPacman-v5", "MsPacmanNoFrameskip-v4", "Ms. Pac-Man", "MS_PACMAN", "mspacman", "atari:ms_pacman", "atari_ms_pacman", "ale_py:ALE/MsPacman-v5"},
		"atari:up_n_down":         {"UpNDown", "Up and Down", "Up'n Down"},
		"atari:montezuma_revenge": {"Montezuma’s Revenge", "MontezumaRevengeDeterministic-v4"},
		"atari:qbert":             {"Q*bert"},
		"atari:blackjack":         {"ALE/Blackjack-v5"},
		"starpilot":               {"Star Pilot", "ｓｔａｒｐｉｌｏｔ", "procgen-starpilot-v0", "procgen:procgen-starpilot-v0", "StarpilotEasy-v0"},
		"caveflyer":               {"cave_flyer"},
		"gym:CartPole-v1":         {"gym:CartPole-v1", "CartPole-v1"},
		// These only look like games of the two suites.
		"gym:Blackjack-v1": {"Blackjack-v1"}, "gym:Maze-v0": {"Maze-v0"}, "gym:MinAtar/Breakout-v1": {"MinAtar/Breakout-v1"}, "breakout-minatar": {"Breakout-MinAtar"},
	} {
		for _, text := range spellings {
			if got, _, _ := parseGame(text); got != want {
				t.Errorf("%s is %s, want %s", text, got, want)
			}
		}
	}
}

func TestEveryGameIsFoundByItsIDs(t *testing.T) {
	want := map[string]string{}
	for _, game := range gym.AtariGames() {
		squeezed := strings.ToUpper(strings.ReplaceAll(game, "_", ""))
		want["ALE/"+squeezed+"-v5"], want[squeezed+"NoFrameskip-v4"] = "atari:"+game, "atari:"+game
	}
	for _, game := range procgen.Games() {
		want["procgen-"+game+"-v0"], want[strings.ToUpper(game)] = game, game
	}
	for text, game := range want {
		if got, _, _ := parseGame(text); got != game {
			t.Errorf("%s is %s, want %s", text, got, game)
		}
	}
}

func TestATablesGameIsMatchedToTheLogs(t *testing.T) {
	games := []string{"gym:CartPole-v1", "gym:minigrid:MiniGrid-Empty-5x5-v0", "gym:Ant-v4", "gym:Ant-v5", "maze"}
	for text, want := range map[string]string{
		"cartpole_v1": games[0], "Cart Pole": games[0], "MiniGrid-Empty-5x5-v0": games[1], "Maze": "maze", "CartPole-v0": "", "Ant": "",
	} {
		if got := FindGame(text, games); got != want {
			t.Errorf("%s is %q, want %q", text, got, want)
		}
	}
}
