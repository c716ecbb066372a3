package source

import (
	"fmt"
	"math"
	"math/rand"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/quick"
)

const tableHeader = "algorithm,game,run,score\n"

// parsed returns a table's runs, one a line.
func parsed(text string) (runs string, warnings []string, err error) {
	var l loader
	err = l.parseTable("t.csv", text)
	for _, run := range l.runs {
		runs += fmt.Sprintln(run.Label, run.Mode, run.Game, run.Seed, run.Final)
	}
	return runs, l.warnings, err
}

func TestTablesAsPeopleSaveThem(t *testing.T) {
	const want = "ppo easy bigfish 0 map[:5.284]\nppo easy fruitbot 1 map[:-1234.5]\n"
	for name, text := range map[string]string{
		"plain":      tableHeader + "ppo,bigfish,0,5.284\nppo,fruitbot,1,-1234.5",
		"CRLF":       "algorithm,game,run,score\r\nppo,bigfish,0,5.284\r\n\r\n,,,\r\nppo,fruitbot,1,-1234.5\r\n",
		"CR":         "algorithm,game,run,score\rppo,bigfish,0,5.284\rppo,fruitbot,1,-1234.5\r",
		"German":     "sep=;\nalgorithm;game;run;score\nppo;bigfish;0;5,284\nppo;fruitbot;1;-1.234,5\n",
		"French":     "algorithm\tgame\trun\tscore\nppo\tbigfish\t0\t5,284\nppo\tfruitbot\t1\t−1\u202f234,5\n",
		"thousands":  tableHeader + "ppo,bigfish,0,5.284\nppo,fruitbot,1,\"-1,234.5\"\n",
		"titled":     "Scores, \"final\n\n Score , GAME,Run,Algorithm,Mode\n5284e-3, BigFish,0,ppo,Easy\n-1234.5,FRUITBOT,1,ppo,\n",
		"pandas":     ",algorithm,game,run,score,note\n0,ppo,bigfish,0,5.284,caf\xe9\n1,ppo,fruitbot,1,-1234.5,\"a\nb\"\n",
		"two joined": tableHeader + "ppo,bigfish,0,5.284\n" + tableHeader + "ppo,fruitbot,1,-1234.5\n",
	} {
		if got, warnings, err := parsed(text); got != want || len(warnings) > 0 || err != nil {
			t.Errorf("%s: got %q, %q, %v", name, got, warnings, err)
		}
	}
}

func TestTableNamesWhatItLeavesOut(t *testing.T) {
	got, warnings, err := parsed("algorithm,game,run,split,score\na,maze,0,train,9\na,maze,0,Test,6\na,maze,0,test,6.0\na,maze,1,test,NaN\nTotal,,,,21\n# by hand\n")
	want := []string{
		"t.csv: line 5 has no score and is left out", "t.csv: line 6 names no game or run and is left out",
		"t.csv: line 7 has a single cell and is left out", "t.csv:4 is a copy of t.csv:2 and counts once",
	}
	if got != "a easy maze 0 map[test:6 train:9]\n" || !slices.Equal(warnings, want) || err != nil {
		t.Errorf("got %q, %q, %v", got, warnings, err)
	}
}

func TestTableRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"":                                 "found no header",
		"title\nalgorithm,game,run,scores": "line 2: the header lacks score",
		"algorithm,game,run,score,Score":   "two columns are called score",
		tableHeader + "a,pong,0,\"1,234\"": "line 2: the mark in the score 1,234 may set off decimals or thousands",
		tableHeader + "a,pong,0,1,5":       "line 2: 5 cells under a header of 4",
		tableHeader + "a,pong,0,inf":       `line 2: the score "inf" is not a number`,
		tableHeader + "a,pong,0,1e999":     "is not a number",
		tableHeader + ",pong,0,1":          "line 2: the algorithm is empty",
		tableHeader + "\xe9,pong,0,1":      "not UTF-8",
		tableHeader + "\n\"a,pong,0,1":     "line 3: extraneous or missing",

		"algorithm;game;run;score\na;pong;0;1.234":              "decimals or thousands",
		"algorithm;game;run;score\na;pong;0;1.5\na;pong;1;1,5":  "line 2 has a decimal point (1.5) and line 3 a decimal comma (1,5)",
		"algorithm,game,run,score,split\na,pong,0,1,evaluation": `the split "evaluation"`,
		tableHeader + "a,pong,0,1\na,Pong,0,2":                  "line 3: run 0 of a on atari:pong has a second score, unlike that at t.csv:2",
	} {
		if _, _, err := parsed(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestGameNames(t *testing.T) {
	for want, spellings := range map[string][]string{
		"atari:ms_pacman": {"ALE/MsPacman-v5", "MsPacmanNoFrameskip-v4", "Ms Pacman", "MS_PACMAN", "atari:ms_pacman"},
		"atari:up_n_down": {"UpNDown"},
		"starpilot":       {"StarPilot", "ｓｔａｒｐｉｌｏｔ"},
		"gym:CartPole-v1": {"gym:CartPole-v1"},
	} {
		for _, text := range spellings {
			if got := gameName(text); got != want {
				t.Errorf("%s is %s, want %s", text, got, want)
			}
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
	f.Fuzz(func(t *testing.T, text string) {
		var l loader
		if l.parseTable("t.csv", text) != nil {
			return
		}
		for _, run := range l.runs {
			if run.Label == "" || run.Game == "" || len(run.Final) == 0 || strings.ContainsAny(run.Label+run.Game+run.Seed, "\n\x1b") {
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
