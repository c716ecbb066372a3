package levelsampler

import (
	"math"
	"slices"
	"testing"
)

func twoTasks(tasks ...int) Set {
	return Union(tasks, func(task int) Set { return []Set{Range(5, 2), List([]int{9, math.MaxInt32, 5})}[task] })
}

func TestAUnionListsEachTasksLevelsByKey(t *testing.T) {
	set := twoTasks(1, 0)
	var got [][2]int
	for i, key := range set.Block(0, 99) {
		task, level := SplitKey(key)
		if at, ok := set.index(key); !ok || at != i {
			t.Errorf("key %d is found at %d, %v", i, at, ok)
		}
		got = append(got, [2]int{task, level})
	}
	if want := [][2]int{{1, 9}, {1, math.MaxInt32}, {1, 5}, {0, 5}, {0, 6}}; !slices.Equal(got, want) || set.Has(Key(0, 9)) || set.Has(Key(2, 5)) {
		t.Errorf("got %v, want %v and no others", got, want)
	}
}

func TestLevelReplayComparesTasksWhateverTheScaleOfTheirScores(t *testing.T) {
	for _, scale := range []float64{1, 1000} {
		s, err := New(Config{Levels: twoTasks(0, 1), Strategy: Prioritized, Alpha: 1, Transform: Power, Temperature: 1})
		if err != nil {
			t.Fatal(err)
		}
		trace := &Trace{Values: []float64{0}, Rewards: []float64{0}, Terminals: []bool{true}}
		for key, score := range map[int]float64{5: 1, 6: 3, Key(1, 5): scale, Key(1, 9): scale, Key(1, math.MaxInt32): 4 * scale} {
			s.Finish(key, 0, trace, score)
		}
		check := func(want ...float64) {
			t.Helper()
			if got := s.Probabilities().Tracked; !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-3 }) {
				t.Errorf("at a scale of %v the chances are %v, want %v", scale, got, want)
			}
		}
		check(0.1, 0.3, 0.1, 0.1, 0.4)
		s.SetLevels(twoTasks(0), false)
		check(0.25, 0.75, 0, 0, 0)
		s.SetLevels(twoTasks(0, 1), false)
		check(0.1, 0.3, 0.1, 0.1, 0.4)
	}
}
