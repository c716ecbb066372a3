package config

import (
	"slices"
	"strings"
	"testing"
)

func TestLevelsFilesAsPeopleSaveThem(t *testing.T) {
	for _, content := range []string{
		"7\n300\n2147483646\n",
		"\ufeff7\r\n\r\n300\r\n2147483646",
		"7\r300\r2147483646\r",
		"# hard ones\n7  # the first\n\n300\n2147483646\n",
		"level\n7\n300\n2147483646\n",
		"My levels for run 3\n7\n300\n2147483646\n",
		"7, 300,2147483646,\n",
		"7;300\n2147483646",
		"7 300\t2147483646",
		"[7, 300, 2147483646]",
		"\"seed\"\n\"7\"\n\"300\"\n\"2147483646\"\n\"\"\n",
		",level\n0,7\n1,300\n2,2147483646\n",
		"Export;;\n;;\nseed;Level;return\n1;7;0.5\n1;300;2\n1;2147483646;9\n",
		"return;level\n0,5;7\n2,25;300\n9;2147483646\n",
		"7.0\n3.000000000000000000e+02\n2147483646.0\n",
	} {
		c, _, err := resolve("--levels-file " + file(t, "levels.txt", content))
		if err != nil || !slices.Equal(c.Levels, []int{7, 300, 2147483646}) {
			t.Errorf("%q: got %v, %v", content, c, err)
		}
	}
}

func TestBadLevelsAreRefusedWithTheirLine(t *testing.T) {
	for content, want := range map[string]string{
		"1\n2\nthree\n":      `line 3: "three" is not a level`,
		"level\nabc\n1\n":    `line 2: "abc" is not a level`,
		"12x\n1\n":           `line 1: "12x" is not a level`,
		"1\r\n\r\n-4\r\n":    `line 3: "-4" is not a level`,
		"1\n2.5\n":           `line 2: "2.5" is not a level`,
		"2147483647":         "line 1: \"2147483647\" is not a level, a whole number from 0 to 2147483646",
		"5\n1,000\n":         "line 2: \"000\" looks like a number with a thousands separator",
		"5\n1.250\n":         "thousands separator",
		"1\n1000000007\n":    "line 2: \"1000000007\" overlaps the validation levels",
		"2000999999":         "overlaps the test levels",
		"a,b\n1,2\n":         "line 1: the header has several columns",
		"x,level\n1,2\n3,\n": "line 3 has no level in column 2",
		"# nothing\n":        "there are no levels",
		"\"1\n":              "line 1: its quotation marks",
	} {
		if _, err := parseLevels(content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}

func TestTrainingNeverOverlapsTheEvaluationLists(t *testing.T) {
	for line, ok := range map[string]bool{
		"--start-level 999999999 --num-levels 1":       true,
		"--start-level 999999999 --num-levels 2":       false,
		"--start-level 1000999999 --num-levels 1":      false,
		"--start-level 1001000000 --num-levels 999M":   true,
		"--start-level 1001000001 --num-levels 999M":   false,
		"--start-level 2147483640 --num-levels 7":      true,
		"--start-level 2147483640 --num-levels 8":      false,
		"--start-level 999999999 --num-levels 0":       true,
		"--start-level 1001000000 --num-levels 0":      false,
		"--start-level 0 --num-levels 2147483646":      false,
		"--levels 999999999,1001000000,2001000000,0,1": true,
	} {
		if _, _, err := resolve(line); (err == nil) != ok {
			t.Errorf("%s: %v", line, err)
		}
	}
}

func TestOnlyTheSequentialSamplerKeepsAListsOrder(t *testing.T) {
	sorted, kept := mustResolve(t, "--levels 9,2,5").Levels, mustResolve(t, "--levels 9,2,5 --level-sampler sequential").Levels
	if !slices.Equal(sorted, []int{2, 5, 9}) || !slices.Equal(kept, []int{9, 2, 5}) {
		t.Errorf("got %v and %v", sorted, kept)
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
		if again, err := parseLevels(Text(levels)); err != nil || !slices.Equal(again, levels) {
			t.Errorf("%v reads back as %v, %v", levels, again, err)
		}
	})
}
