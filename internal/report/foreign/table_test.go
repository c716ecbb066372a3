package foreign

import (
	"fmt"
	"math"
	"math/rand"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/quick"

	"github.com/dqn/dqn/internal/report/source"
)

const tableHeader = "algorithm,game,run,score\n"

// parsed returns a table's runs, one a line.
func parsed(text string) (runs string, warnings []string, err error) {
	l := NewReader(source.Request{})
	if err = l.parseTable("t.csv", text); err == nil {
		err = l.Finish()
	}
	for _, run := range l.Runs {
		runs += fmt.Sprintln(run.Label, run.Mode, run.Game, run.Seed, run.Final)
	}
	return runs, l.Warnings, err
}

func TestTablesAsPeopleSaveThem(t *testing.T) {
	const want = "ppo easy bigfish 0 map[:5.284]\nppo easy fruitbot 1 map[:-1234.5]\n"
	for name, text := range map[string]string{
		"plain":        tableHeader + "ppo,bigfish,0,5.284\nppo,fruitbot,1,-1234.5",
		"CRLF":         "algorithm,game,run,score\r\nppo,bigfish,0,5.284\r\n\r\n,,,\r\nppo,fruitbot,1,-1234.5\r\n",
		"CR":           "algorithm,game,run,score\rppo,bigfish,0,5.284\rppo,fruitbot,1,-1234.5\r",
		"German":       "sep=;\nalgorithm;game;run;score\nppo;bigfish;0;5,284\nppo;fruitbot;1;-1.234,5\n",
		"French":       "algorithm\tgame\trun\tscore\nppo\tbigfish\t0\t5,284\nppo\tfruitbot\t1\t−1\u202f234,5\n",
		"thousands":    tableHeader + "ppo,bigfish,0,5.284\nppo,fruitbot,1,\"-1,234.5\"\n",
		"titled":       "Scores, \"final\n\n Score , GAME,Run,Algorithm,Mode\n5284e-3, BigFish,0,ppo,Easy\n-1234.5,FRUITBOT,1,ppo,\n",
		"padded title": "Returns,,,\nAlgorithm,PPO,,\n" + tableHeader + "ppo,bigfish,0,5.284\nppo,fruitbot,1,-1234.5",
		"pandas":       ",algorithm,game,run,score,note\n0,ppo,bigfish,0,5.284,caf\xe9\n1,ppo,fruitbot,1,-1234.5,\"a\nb\"\n",
		"synonyms":     "Method,Env ID,Seed,Score,Steps\nppo,procgen-bigfish-v0,0,5.284,25M\nppo,Fruit Bot,1,-1234.5,unknown\n",
		"JSON":         `[{"algorithm": "ppo", "game": "bigfish", "run": 0, "score": 5.284}, {"score": -1234.5, "run": "1", "game": "fruitbot", "algorithm": "ppo"}]`,
		"two joined":   tableHeader + "ppo,bigfish,0,5.284\n" + tableHeader + "ppo,fruitbot,1,-1234.5\n",
	} {
		if got, warnings, err := parsed(text); got != want || len(warnings) > 0 || err != nil {
			t.Errorf("%s: got %q, %q, %v", name, got, warnings, err)
		}
	}
}

func TestTableNamesWhatItLeavesOut(t *testing.T) {
	got, warnings, err := parsed("algorithm,game,run,split,score\na,maze,0,train,9\na,maze,0,Test,6\na,maze,0,test,6.0\na,maze,1,test,NaN\nTotal,,,,21\n# by hand\n")
	want := []string{
		"t.csv: line 7 has a single cell and is left out",
		"t.csv: line 6 names no game or run and is left out", "t.csv:4 is a copy of t.csv:2 and counts once",
		"t.csv: line 5 has no score and is left out",
	}
	if got != "a easy maze 0 map[test:6 train:9]\na easy maze 1 map[]\n" || !slices.Equal(warnings, want) || err != nil {
		t.Errorf("got %q, %q, %v", got, warnings, err)
	}
}

func TestTableRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"":                                 "found no header",
		"title\nalgorithm,game,run,scores": "line 2: the header lacks score",
		"algorithm,game,run,score,Score":   "two columns are called score",
		tableHeader + "a,pong,0,\"1,234\"": "line 2: the mark in 1,234 may set off decimals or thousands",
		tableHeader + "a,pong,0,1,5":       "line 2: 5 cells under a header of 4",
		tableHeader + "a,pong,0,inf":       `line 2: the score "inf" is not a number`,
		tableHeader + "a,pong,0,1e999":     "is not a number",
		tableHeader + ",pong,0,1":          "line 2: the algorithm is empty",
		tableHeader + "\xe9,pong,0,1":      "not UTF-8",
		tableHeader + "\n\"a,pong,0,1":     "line 3: extraneous or missing",

		"algorithm;game;run;score\na;pong;0;1.234":                                     "decimals or thousands",
		"algorithm;game;run;score\na;pong;0;1.5\na;pong;1;1,5":                         "line 2 implies a decimal point (1.5) and line 3 a decimal comma (1,5)",
		"algorithm,game,run,score,split\na,pong,0,1,evaluation":                        `the split "evaluation"`,
		"algorithm,game,run,return,reward\na,pong,0,1,2":                               "both return and reward may be the score; choose with --column score=NAME",
		"algorithm,run,score\na,0,1":                                                   "the header lacks game",
		"algorithm,game,frames,score\na,pong,1,1\na,pong,2,1":                          "line 3: nothing tells this row's run from an earlier row's",
		"algorithm,game,step,score\na,pong,1,1\na,pong,1,2":                            "line 3: nothing tells",
		"algorithm,game,run,step,score\na,pong,0,early,1\na,pong,0,late,2":             `line 2: the step "early" is not a whole number`,
		"algorithm,game,mean,std,runs\na,pong,1,-1,3":                                  "the std is negative",
		"algorithm,game,mean,std,runs\na,pong,1,1,2.5":                                 "the count of runs",
		"[{\"game\": \"pong\",\n\"score\": 1},]":                                       "line 2: invalid character",
		`[{"game": "pong", "score": 1}, {"game": "pong", "score": NaN, "agent": "a"}]`: "line 1: the algorithm is empty",
		`[{"game": "pong", "score": 1}, 2]`:                                            "expected a JSON list of objects",
		tableHeader + "a,pong,0,1\na,Pong,0,2":                                         "line 3: run 0 of a on atari:pong has a second score, unlike that at t.csv:2",
	} {
		if _, _, err := parsed(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestATablesModeIsFoundWhereverItIs(t *testing.T) {
	for _, text := range []string{
		"algorithm,game,run,score,distribution_mode\na,maze,0,6,hard", "algorithm,game,run,score,Distribution Mode\na,maze,0,6,HardMode",
		"algorithm,game,run,score,difficulty\na,maze,0,6,Hard", tableHeader + "a,MazeHard-v0,0,6", tableHeader + "a,procgen-maze-hard-v0,0,6",
	} {
		if got, _, err := parsed(text); got != "a hard maze 0 map[:6]\n" {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
}

func TestStepsAsPeopleWriteThem(t *testing.T) {
	for _, step := range []string{"500000", "500000.0", "500000,0", "500000.000", "500,000.0", "500 000", "5e5", "5,00E+05", "500k", "0.5M"} {
		l := NewReader(source.Request{})
		err := l.parseTable("t.csv", "algorithm\tgame\trun\tstep\tscore\na\tmaze\t0\t"+step+"\t6\na\tmaze\t0\t10\t5\n")
		if err != nil || !slices.Equal(l.Runs[0].Curve("test"), source.Series{{Step: 10, Value: 5}, {Step: 500_000, Value: 6}}) || l.Runs[0].Final[""] != 6 {
			t.Errorf("%s: got %v", step, err)
		}
	}
}

func TestAMarkInACountMeansWhatItDoesInTheScores(t *testing.T) {
	for text, want := range map[string]int{
		"game,mean,runs\nmaze,6.250,5.000":    5, // as pandas writes floats
		"game,mean,runs\nmaze,6.125,5.000":    5,
		"game,mean,runs\nmaze,6,5.000":        5,
		"game;mean;runs\nmaze;0.250;5.000":    5,
		"game;mean;runs\nmaze;6,25;5,000":     5,
		"game;mean;runs\nmaze;6,25;5.000":     5000,
		"game,mean,runs\nmaze,6,\"5,000\"":    5000,
		"game\tmean\truns\nmaze\t6.25\t5,000": 5000,
	} {
		l := NewReader(source.Request{})
		if err := l.parseTable("t.csv", text); err != nil || l.Runs[0].Summary.Runs != want {
			t.Errorf("%q: got %v, or other than %d runs", text, err, want)
		}
	}
	for _, text := range []string{"game;mean;runs\nmaze;6;5.000", "game\tstep\tscore\nmaze\t500,000\t6"} {
		if _, _, err := parsed(text); err == nil || !strings.Contains(err.Error(), "may set off decimals or thousands") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestEnvironmentStepsComeBeforeALoggersOwn(t *testing.T) {
	l := NewReader(source.Request{})
	if err := l.parseTable("t.csv", "_step,global_step,game,score\n7,5000,maze,6\n"); err != nil || l.Runs[0].End != 5000 {
		t.Errorf("got %v", err)
	}
}

func TestARunThatDidNotFinishHasNoFinalScore(t *testing.T) {
	for text, want := range map[string]string{
		"State,game,seed,score\nfinished,maze,1,9\ncrashed,maze,2,5\nrunning,maze,3,5\n":                "its state is crashed",
		"State,game,seed,score\nkilled,maze,1,2\nfinished,maze,1,9\nkilled,maze,2,5\nkilled,maze,2,6\n": "its state is killed",
		"State,game,seed,score\nfinished,maze,1,9\nFailed,maze,2,\n":                                    "its state is failed",
		"game,seed,step,score\nmaze,1,10,nan\nmaze,1,20,9\nmaze,2,10,5\nmaze,2,20,NaN\n":                "its last score, at step 20, is NaN",
	} {
		l := NewReader(source.Request{})
		if err := l.parseTable("t.csv", text); err != nil || len(l.Runs) != 2 {
			t.Fatalf("%q: got %d runs, %v", text, len(l.Runs), err)
		}
		if good, bad := l.Runs[0], l.Runs[1]; good.Final[""] != 9 || good.Failure != "" || len(bad.Final) > 0 || bad.Failure != want {
			t.Errorf("%q: got %+v and %+v", text, good, bad)
		}
	}
}

func TestWideTables(t *testing.T) {
	const chart = `"global_step","maze__a__1__1700000010 - eval/mean_reward","maze__a__1__1700000010 - eval/mean_reward__MIN",` +
		`"maze__a__1__1700000010 - _step","maze__a__2__1700000020 - eval/mean_reward","maze__a__2__1700000020 - loss"` + "\n"
	for text, want := range map[string]string{
		"game,0,1\nmaze,6,6.5\n":                                     "t easy maze 0 map[:6]\nt easy maze 1 map[:6.5]\n",
		",Method,Env,Seed 3,seed_7\n0,a,maze,6,6.5\n":                "a easy maze 3 map[:6]\na easy maze 7 map[:6.5]\n",
		"game;step;a_seed1;b_seed1\nmaze;1;2;3\nmaze;5;6,5;":         "a easy maze 1 map[:6.5]\nb easy maze 1 map[:3]\n",
		"game,0.0,1.0\nmaze,6,7\nTotal,6,7\n":                        "t easy maze 0.0 map[:6]\nt easy maze 1.0 map[:7]\n",
		"note,maze__a__1__1700000010 - reward,global_step\nx,6,10\n": "a easy maze 1 map[:6]\n",
		"game,seed,DQN,PPO\nmaze,4,6,7\n":                            "DQN easy maze 4 map[:6]\nPPO easy maze 4 map[:7]\n",
		"algorithm,seed,Big Fish,maze\na,4,6,7\n":                    "a easy bigfish 4 map[:6]\na easy maze 4 map[:7]\n",
		chart + "10,1,1,0,2,9\n20,3,3,1,,9\n30,,,,4,9\n":             "a easy maze 1 map[:3]\na easy maze 2 map[:4]\n",
	} {
		if got, _, err := parsed(text); got != want || err != nil {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"game,100000,200000\nmaze,6,7":                        "--wide",
		"game,mine,theirs\nmaze,6,7":                          "--wide",
		"Step,a - reward\n1,2":                                `--column step="Step"`,
		"global_step,a - loss\n1,2":                           "--column score=NAME",
		"global_step,k: a - reward,k: a - reward__MIN\n1,2,1": "without grouping",
	} {
		if _, _, err := parsed(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
	l := NewReader(source.Request{Wide: "step"})
	if err := l.parseTable("t.csv", "game,1M,2M\nmaze,6,7"); err != nil || fmt.Sprint(l.Runs[0].Curves) != "map[:[{1000000 6} {2000000 7}]]" {
		t.Errorf("got %v", err)
	}
}

func TestRanges(t *testing.T) {
	t.Chdir(t.TempDir())
	for path, text := range map[string]string{
		"german.csv": "\ufeffBereiche\r\n\r\nEnv;Random;Human\r\nCartPole-v1;22,5;500\r\n;;\r\n",
		"flat.csv":   "game,min,max\na,1,1", "twice.csv": "game,min,max\nPong,0,1\nALE/Pong-v5,0,2", "blank.csv": "game,min,max\na,,1", "none.csv": "game,max\na,1",
		"mode.csv": "game,mode,min,max\nmaze,hrad,0,1",
	} {
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := LoadRanges("german.csv", func(w string) { t.Error(w) }); !slices.Equal(got, []Range{{"CartPole-v1", "", 22.5, 500}}) {
		t.Errorf("got %v, %v", got, err)
	}
	for path, want := range map[string]string{"flat.csv": "line 2: a range needs", "twice.csv": "line 3: ALE/Pong-v5 has a second", "blank.csv": "line 2", "none.csv": "lacks min", "mode.csv": "maze has no mode hrad"} {
		if _, err := LoadRanges(path, func(string) {}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
}

func TestAnyScoreSurvivesEitherNotation(t *testing.T) {
	property := func(digits int32, decimals uint8) bool {
		x := float64(digits>>(decimals%30)) / math.Pow10(int(decimals%7))
		plain := tableHeader + "a,maze,0," + strconv.FormatFloat(x, 'f', -1, 64)
		want := fmt.Sprintln("a easy maze 0", map[string]float64{"": x})
		english, _, _ := parsed(plain)
		german, _, _ := parsed(strings.NewReplacer(",", ";", ".", ",").Replace(plain))
		return english == want && german == want
	}
	if err := quick.Check(property, &quick.Config{MaxCount: 1000, Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}

func FuzzTable(f *testing.F) {
	f.Add(tableHeader + "ppo,bigfish,0,5.284\n")
	f.Add("title\r\nScore;game;run;algorithm;split\r\n\"1.234,5\";ALE/Pong-v5;0;a;test\r\n")
	f.Add("algorithm,game,steps,mean,sd,n\na,maze,1M,6,1,3\na,maze,2M,7,1,3\n")
	f.Add("game,step,seed1,seed2\nmaze,1,6,nan\n")
	f.Add("global_step,maze__a__1__1700000010 - reward\n1,2\n")
	f.Add(`[{"Iteration": 0, "Value": -20.5, "Agent": "DQN", "game": "pong"}]`)
	f.Fuzz(func(t *testing.T, text string) {
		l := NewReader(source.Request{})
		if l.parseTable("t.csv", text) != nil || l.Finish() != nil {
			return
		}
		for _, run := range l.Runs {
			if run.Label == "" || run.Game == "" || (len(run.Final) == 0) != (run.Failure != "") || strings.ContainsAny(run.Label+run.Game+run.Seed, "\n\x1b") {
				t.Fatalf("got %+v", run)
			}
			for _, score := range run.Final {
				if math.IsNaN(score) || math.IsInf(score, 0) {
					t.Fatalf("got the score %v", score)
				}
			}
		}
	})
}
