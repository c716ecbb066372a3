//go:build libtorch

package procgen_test

import (
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"os"
	"testing"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/envwrap/procgen"
)

type episode struct {
	Game, Mode, Option string
	Level              int
	Idle               bool

	Length   int
	Return   float64
	Checksum uint32
}

func (e episode) config() procgen.Config {
	return procgen.Config{
		Game: e.Game, Mode: e.Mode,
		NoBackgrounds:    e.Option == "use_backgrounds",
		NoCenterAgent:    e.Option == "center_agent",
		PaintVelocity:    e.Option == "paint_vel_info",
		RestrictThemes:   e.Option == "restrict_themes",
		MonochromeAssets: e.Option == "use_monochrome_assets",
		GeneratedAssets:  e.Option == "use_generated_assets",
	}
}

// play repeats the function of that name in scripts/reference/procgen_episodes.py.
func play(env envwrap.Env, e episode) (episode, envwrap.End, error) {
	e.Length, e.Return = 0, 0
	sum := crc32.NewIEEE()
	frame, err := env.Start(e.Level)
	step := envwrap.Step{Frame: frame}
	for state := e.Level; err == nil && !step.Ended(); e.Length++ {
		state = (state*1103515245 + 12345) % (1 << 31)
		action := (state >> 16) % 15
		if e.Idle {
			action = 4
		}
		sum.Write(step.Frame)
		step, err = env.Step(action)
		_ = binary.Write(sum, binary.LittleEndian, step.Reward)
		e.Return += step.Reward
	}
	e.Checksum = sum.Sum32()
	return e, step.End, err
}

func officialEpisodes(t *testing.T) []episode {
	file, err := os.Open("testdata/official.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var episodes []episode
	for decoder := json.NewDecoder(file); decoder.More(); {
		var e episode
		if err := decoder.Decode(&e); err != nil {
			t.Fatal(err)
		}
		episodes = append(episodes, e)
	}
	return episodes
}

// Each configuration has one actor, so all but its first episode follow another level. The actors
// run in parallel, as they do in training.
func TestEpisodesEqualTheOfficialWrappers(t *testing.T) {
	byConfig, games := map[procgen.Config][]episode{}, map[string]bool{}
	for _, e := range officialEpisodes(t) {
		byConfig[e.config()] = append(byConfig[e.config()], e)
		games[e.Game] = true
	}
	if len(games) != 16 {
		t.Fatalf("the reference covers %d games", len(games))
	}
	for config, episodes := range byConfig {
		t.Run(config.Game+"/"+config.Mode+"/"+episodes[0].Option, func(t *testing.T) {
			t.Parallel()
			open := procgen.New
			if episodes[0].Option == "" { // any background that the game needs, and is not known to, then shows
				open = procgen.NewWithOnlyItsScenery
			}
			env, err := open(config)
			if err != nil {
				t.Fatal(err)
			}
			defer env.Close()
			for _, want := range episodes {
				got, end, err := play(env, want)
				if err != nil || got != want {
					t.Errorf("got %+v, %v\nwant %+v", got, err, want)
				}
				if want.Length > config.TimeLimit() || (end == envwrap.Timeout) != (want.Length == config.TimeLimit()) {
					t.Errorf("%+v ended as %q under a limit of %d", want, end, config.TimeLimit())
				}
			}
		})
	}
}

func TestEveryGameConforms(t *testing.T) {
	for _, game := range procgen.Games() {
		t.Run(game, func(t *testing.T) {
			t.Parallel()
			open := func() (envwrap.Env, error) { return procgen.New(procgen.Config{Game: game, Mode: "easy"}) }
			if err := envwrap.Conform(open, []int{1, 2, 3}, 200); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestLevelsOutsideTheLibrarysRangeAreRefused(t *testing.T) {
	env, err := procgen.New(procgen.Config{Game: "maze", Mode: "easy"})
	if err != nil {
		t.Fatal(err)
	}
	defer env.Close()
	for _, level := range []int{-1, procgen.MaxLevel + 1} {
		if _, err := env.Start(level); err == nil {
			t.Errorf("level %d was accepted", level)
		}
	}
}
