package setting

import (
	"fmt"
	"strings"
	"testing"
)

func TestCounts(t *testing.T) {
	for text, want := range map[string]int{"25M": 25e6, "200k": 2e5, "25e6": 25e6, "1_000_000": 1e6, "1.1M": 11e5, "2.5E3": 2500, "  7  ": 7, "50.0": 50, "1.250M": 125e4, "50000.000": 5e4} {
		if got, err := ParseCount(text, 0, MaxCount); got != want || err != nil {
			t.Errorf("%q is %d, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "1.5", "1e999", "-1", "1,000", "50.000", "1.000.000", "0x10", "1__0", "1e3k", "NaN", "9007199254740993"} {
		if got, err := ParseCount(text, 0, MaxCount); err == nil {
			t.Errorf("%q is %d", text, got)
		}
	}
}

func TestOnlyWhatActsAndIsNotAbsentIsStored(t *testing.T) {
	var steps, period, width int
	var on bool
	set := NewSet(&steps)
	set.Int(&steps, "steps", "1k", 1, MaxCount, "")
	set.Bool(&on, "on", "false", "").Absent("false")
	set.When(func() bool { return on }, "without --on").Steps(&period, "period", "10%", 0, "").In(Measuring)
	set.Int(&width, "width", "1", 1, 9, "").Absent("1").ImpliedWhen(func() bool { return on }, "2")
	for text, want := range map[string]string{"no": "map[steps:1000]", "yes": "map[on:true period:100 steps:1000 width:2]"} {
		set.SetDefaults(map[string]string{"on": text})
		for _, s := range set.All() {
			if err := s.Assign(s.DefaultText()); err != nil {
				t.Fatal(err)
			}
		}
		if got := fmt.Sprint(set.Stored(Learning, Measuring)); got != want || set.Stored(Learning)["period"] != nil {
			t.Errorf("with on=%s, got %s", text, got)
		}
	}
}

func TestMistakesOfDeclarationAreFound(t *testing.T) {
	for want, declare := range map[string]func(*Set){
		"two settings are called --rate": func(s *Set) { s.Bool(new(bool), "rate", "true", "") },
		"lower-case letters":             func(s *Set) { s.Bool(new(bool), "my_flag", "true", "") },
		`--clip, "0", must be above 0`:   func(s *Set) { s.Float(new(float64), "clip", "0", Positive, "") },
	} {
		set := NewSet(new(int))
		set.Float(new(float64), "rate", "1", Positive, "")
		declare(set)
		if err := set.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
