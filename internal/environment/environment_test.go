package environment

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/dqn/dqn/envwrap/gym"
	"github.com/dqn/dqn/setting"
)

func TestEnvironmentNames(t *testing.T) {
	for typed, want := range map[string]string{
		"BigFish": "bigfish", "atari:Pong": "atari:pong", "ALE/MsPacman-v5": "atari:ms_pacman", "atari:space-invaders": "atari:space_invaders",
		"GYM:my_envs:Maze-v0": "gym:my_envs:Maze-v0",
		"pong":                "did you mean atari:pong?", "atari:pnog": "did you mean pong?", "CartPole-v1": "write gym:ID", "gym:": "is no environment",
		"MsPacmanNoFrameskip-v4": "--env atari:ms_pacman --sticky-actions 0,", "gym:Pong-v0": "--env atari:pong --sticky-actions 0.25,",
		"gym:ale_py:Pong-v4": "gym:ale_py:Pong-v4", "gym:MountainCar-v0": "gym:MountainCar-v0",
		"procgen:procgen-coinrun-v0": "--env coinrun --mode hard --num-levels 0",
	} {
		got, err := parseName(typed)
		if got != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s gave %q and %v, want %s", typed, got, err, want)
		}
	}
}

func TestBadLevelsAreRefusedWithTheirLine(t *testing.T) {
	for content, want := range map[string]string{
		"1\n2\nthree\n":              `line 3: "three" is not a level`,
		"level\nabc\n1\n":            `line 2: "abc" is not a level`,
		"12x\n1\n":                   `line 1: "12x" is not a level`,
		"1\r\n\r\n-4\r\n":            `line 3: "-4" is not a level`,
		"1\n2.5\n":                   `line 2: "2.5" is not a level`,
		"2147483647":                 "line 1: \"2147483647\" is not a level, a whole number from 0 to 2147483646",
		"5\n1,000\n":                 "line 2: \"1,000\" looks like a number with a thousands separator",
		"5\n1.250\n":                 "thousands separator",
		"1\n1000000007\n":            "line 2: \"1000000007\" overlaps the validation levels",
		"2000999999":                 "overlaps the test levels",
		"a,b\n1,2\n":                 "line 2: there seem to be 2 columns",
		"x,level\n1,2\n3,\n":         "line 3 has no level in column 2",
		"7\n#N/A\n9\n":               "line 2: #N/A is a spreadsheet's error",
		"12,3\n25,8\n":               "line 1: there seem to be 2 columns",
		"12 30\n45 80\n":             "line 1: there seem to be 2 columns",
		"12;3;1\n25;8;0\n":           "line 1: there seem to be 3 columns",
		"12,3,\n25,8,\n":             "line 1: there seem to be 2 columns",
		"[[12, 3],\n [25, 8]]":       "line 1: there seem to be 2 columns",
		"1 0 0 7 9\n2 0 1 5 9\n":     "line 1: there seem to be 5 columns",
		"game score\n12 3\n25 8\n":   "line 2: there seem to be 2 columns",
		"my levels\n12 3\n25 8\n":    "line 2: there seem to be 2 columns",
		",0,1\n0,12,3\n1,25,8\n":     "line 2: there seem to be 3 columns",
		"level score\n12 3\n25 8\n9": "line 4 has 1 of the header's 2 columns",
		"# nothing\n":                "there are no levels",
		"\"1\n":                      `line 1: "\"1" is not a level`,
		"1 2 3\n4 5 6\n":             "line 1: there seem to be 3 columns",
		"7\n12,500\n41\n":            `line 2: "12,500" looks like a number with a thousands separator`,
		"seed,id\n1,2\n":             "line 2: there seem to be 2 columns",
	} {
		if _, err := parseLevels(content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}

func TestTheLevelsColumnOfATableIsRead(t *testing.T) {
	for _, content := range []string{
		"level score\n12 3\n25 8\n",
		"Hard ones\n\nscore   Seed\n  0.5     12\n   -8     25\n",
		"   level  score\n0     12      3\n1     25      8\n", // as pandas prints a frame
		"   level\n0     12\n1     25\n",
		"# level score\n12 3\n25 8\n", // as numpy.savetxt writes a header
		"# seed,return\n12,3.5\n25,8\n",
		",0\n0,12\n1,25\n", // as pandas saves a series
		"\t0\r\n0\t12\r\n1\t25\r\n",
		"\"\",\"x\"\n\"1\",12\n\"2\",25\n", // as R saves a vector
		",12\n,25\n",
		"level set\n12\n25\n",
		"# level ids\n12 25\n",
	} {
		if got, err := parseLevels(content); err != nil || !slices.Equal(got, []int{12, 25}) {
			t.Errorf("%q: got %v, %v", content, got, err)
		}
	}
}

func TestAListThatIsWrappedOverLinesIsNoTable(t *testing.T) {
	for content, want := range map[string]int{
		"[9, 2, 7,\n 4, 5, 6]": 6, "[9, 2,\n 4, 5]": 4, "9,2,7\n4,5\n": 5, "100,200\n300,400,500\n": 5, "9 2": 2,
		"# one seed each\n1 2 3\n": 3, "# one seed each\n1 2 3\n4": 4,
	} {
		if got, err := parseLevels(content); err != nil || len(got) != want {
			t.Errorf("%q: got %v, %v", content, got, err)
		}
	}
}

func FuzzLevelsFile(f *testing.F) {
	for _, seed := range []string{"1\n2", "title\nlevel,x\n1,2", "\"1\";2 # c\r\n", "[1e3]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		levels, err := parseLevels(content)
		if err != nil {
			return
		}
		if again, err := parseLevels(setting.Text(levels)); err != nil || !slices.Equal(again, levels) {
			t.Errorf("%v reads back as %v, %v", levels, again, err)
		}
	})
}

func TestTheDefaultsAreTheStandardAtariProtocol(t *testing.T) {
	var e Settings
	set := setting.NewSet(new(int))
	e.Declare(set)
	for frameSkip, wantLimit := range map[int]int{4: StandardTimeLimit, 5: 21_600} {
		for _, s := range set.All() {
			given := map[string]string{"env": "atari:pong", "frame-skip": strconv.Itoa(frameSkip)}
			if err := s.Assign(cmp.Or(given[s.Name], s.DefaultText())); err != nil {
				t.Fatal(err)
			}
		}
		want := gym.StandardAtari("pong")
		want.FrameSkip = frameSkip
		if err := e.Inspect(); err != nil || *e.gym().Atari != *want || e.timeLimit != wantLimit || e.FrameStack != 4 {
			t.Errorf("got %+v, a limit of %d steps, and %v", e.gym().Atari, e.timeLimit, err)
		}
	}
}
