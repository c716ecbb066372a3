//go:build libtorch

package gym_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/envwrap/gym"
)

func floats(values ...float32) []byte { return must(binary.Append(nil, binary.LittleEndian, values)) }

// habit returns an environment of testdata/habits.py, with arguments as pairs of a key and a value.
func habit(id string, args ...any) gym.Config {
	config := gym.Config{ID: "testdata.habits:" + id, Args: map[string]any{}, Observations: gym.Auto}
	for pair := range slices.Chunk(args, 2) {
		config.Args[pair[0].(string)] = pair[1]
	}
	return config
}

func changed(config gym.Config, change func(*gym.Config)) gym.Config {
	change(&config)
	return config
}

func showing(kind string) gym.Config { return habit("Spaces-v0", "observation", kind) }
func taking(kind string) gym.Config  { return habit("Spaces-v0", "action", kind) }

type firstFrame struct {
	Spec  envwrap.Spec
	Frame []byte
	Error string
}

func firstFrames(t *testing.T, configs map[string]gym.Config) (results map[string]firstFrame) {
	if err := json.Unmarshal([]byte(python("testdata/first_frames.py", string(must(json.Marshal(configs))))), &results); err != nil {
		t.Fatal(err)
	}
	return results
}

func TestHowEachObservationIsRead(t *testing.T) {
	t.Parallel()
	plainly := func(c *gym.Config) { c.Observations = gym.Plain }
	cases := map[string]struct {
		config gym.Config
		shape  string // with an f for floats
		start  []byte
	}{
		"doubles":           {showing("doubles"), "1×1×2f", floats(0.5, -2)},
		"a choice from 10":  {showing("offset"), "1×1×3f", floats(0, 0, 1)},
		"grey, plainly":     {changed(showing("grey"), plainly), "5×6×1", []byte{0, 1, 2, 3}},
		"channels first":    {changed(showing("channels-first"), plainly), "5×6×3", []byte{0, 30, 60, 1}},
		"loose types":       {showing("loose"), "1×1×11f", floats(0, 0, 1, 0, 1, 1, 0, 3, 4, 1, 0)},
		"text is left out":  {showing("text"), "1×1×2f", floats(0, 1)},
		"bits":              {showing("bits"), "5×6×1", []byte{0, 255, 0}},
		"bits, unscaled":    {changed(showing("bits"), func(c *gym.Config) { c.Observations = "" }), "5×6×1", []byte{0, 1, 0}},
		"bits, flattened":   {changed(showing("bits"), func(c *gym.Config) { c.Observations = gym.AsVector }), "1×1×30f", floats(0, 1, 0)},
		"a chosen white":    {changed(showing("codes"), func(c *gym.Config) { c.PixelMax = 5 }), "5×6×3", []byte{0, 51, 102, 153, 204, 255, 255}},
		"int64 for bytes":   {showing("wide-integers"), "5×6×1", []byte{0, 1, 2}},
		"a chosen layout":   {changed(showing("board"), func(c *gym.Config) { c.ImageLayout = gym.ChannelsLast }), "4×4×16", []byte{0, 1, 2}},
		"nine planes first": {showing("planes"), "20×28×9", []byte{0, 560 % 251, 1120 % 251}},
		"nine planes last":  {showing("planes-last"), "20×28×9", []byte{0, 1, 2}},
		"planes of a board": {showing("many-planes"), "8×8×17", []byte{0, 64, 128}},
		"a one-hot board":   {showing("one-hot-board"), "7×7×20", []byte{0, 1, 2}},
		"planes, plainly":   {changed(showing("planes"), func(c *gym.Config) { c.ImageLayout = gym.PlainLayout }), "9×20×28", []byte{0, 1, 2}},
		"a grid of bools":   {showing("grid"), "10×10×4f", floats(0, 1, 0)},
		"a grid, plainly":   {changed(showing("grid"), plainly), "1×1×400f", floats(0, 1, 0)},
		"a grid as image":   {changed(showing("grid"), func(c *gym.Config) { c.Observations = gym.AsImage }), "10×10×4", []byte{0, 255, 0}},
		"a float picture":   {showing("floats"), "32×32×3", []byte{0, 204, 255, 0}},
		"a stack":           {showing("stack"), "16×16×6", []byte{0, 1, 2, 768 % 251, 769 % 251, 770 % 251, 3}},
		"a stack, plainly":  {changed(showing("stack"), plainly), "1×1×1536f", floats(0, 1, 2, 3)},
		"pictures and more": {showing("cameras"), "32×32×6", []byte{0, 0, 0, 255, 51, 51, 1, 0, 0, 255, 51, 51, 2, 1}},
	}
	configs := map[string]gym.Config{}
	for name, c := range cases {
		configs[name] = c.config
	}
	results := firstFrames(t, configs)
	for name, want := range cases {
		got := results[name]
		shape := fmt.Sprintf("%d×%d×%d", got.Spec.Height, got.Spec.Width, got.Spec.Channels)
		if got.Spec.Float {
			shape += "f"
		}
		if shape != want.shape || len(got.Frame) != got.Spec.FrameBytes() || !bytes.HasPrefix(got.Frame, want.start) {
			t.Errorf("%s: got %s, %d and %q", name, shape, got.Frame[:min(len(got.Frame), 50)], got.Error)
		}
	}
}

// reporting has the environment report the action that it received.
func reporting(c *gym.Config) { c.InfoKeys = []string{"a", "b", "c"} }

func TestCombinedActionsAreNumberedWithTheLastDimensionFastest(t *testing.T) {
	for kind, c := range map[string]struct {
		count, action int
		want          string
	}{
		"offset": {2, 1, "map[a:6]"},
		"multi":  {6, 5, "map[a:6 b:2]"},
		"binary": {8, 3, "map[a:0 b:1 c:1]"},
		"nested": {12, 7, "map[a:2 b:-1 c:1]"},
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			env := open(t, changed(taking(kind), reporting))
			must(env.Start(0))
			if step := must(env.Step(c.action)); env.Spec().Actions != c.count || fmt.Sprint(step.Info) != c.want || step.Reward != 0.5 {
				t.Errorf("got %d actions and %+v", env.Spec().Actions, step)
			}
		})
	}
}

func TestVectorsReachTheirBoxes(t *testing.T) {
	for kind, c := range map[string]struct {
		action       []float32
		bounds, want string
	}{
		"box":      {[]float32{0.3, -2.5}, "[0.1 -3] [0.3 7]", "map[a:0.3 b:-2.5]"}, // as a float32, 0.3 is above its bound
		"boxes":    {[]float32{0.25, -1, -9}, "[0 -2 -2] [1 0 0]", "map[a:0.25 b:-1 c:-2]"},
		"infinite": {[]float32{4, -4}, "[0 -5] [5 1]", "map[a:4 b:-4]"},
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			config := changed(taking(kind), reporting)
			config.ActionLimit = 5
			pool := gym.NewPool(config)
			env := must(pool.Open()).(envwrap.Continuous)
			defer env.Close()
			must(env.Start(0))
			if _, err := env.StepVector(append([]float32{float32(math.NaN())}, c.action[1:]...)); err == nil {
				t.Error("NaN was taken")
			}
			if bounds, step := fmt.Sprint(env.Bounds()), must(env.StepVector(c.action)); bounds != c.bounds || fmt.Sprint(step.Info) != c.want {
				t.Errorf("got %s and %+v", bounds, step)
			}
			if err := envwrap.Conform(pool.Open, []int{0, 1}, 30); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestMasksTravelInTheFrame(t *testing.T) {
	for name, c := range map[string]struct {
		config gym.Config
		want   string // the legal actions after action 2
	}{
		"in the info":    {habit("Jobs-v0"), "[0 1 3]"},
		"from a method":  {habit("Jobs-v0", "by", "method"), "[0 1 3]"},
		"by dimension":   {habit("Spaces-v0", "action", "multi", "mask", [][]int{{1, 1}, {0, 1, 1}}), "[1 2 4 5]"},
		"beside a board": {habit("Spaces-v0", "observation", "bits", "action", "binary", "mask", []int{1, 0, 1, 1, 1, 0}), "[0 2]"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			env := open(t, changed(c.config, func(c *gym.Config) { c.Mask = true }))
			must(env.Start(0))
			var legal []int
			for action, ok := range env.Spec().Legal(must(env.Step(2)).Frame) {
				if ok {
					legal = append(legal, action)
				}
			}
			if fmt.Sprint(legal) != c.want {
				t.Errorf("got %v", legal)
			}
		})
	}
}

func TestWhatCannotBePlayedIsRefusedWithTheWayOut(t *testing.T) {
	wrapped := func(wrappers string) gym.Config { return gym.Config{ID: "CartPole-v1", Wrappers: wrappers} }
	t.Parallel()
	configs := map[string]gym.Config{
		"observation (Sentence) is no fixed count of numbers; encode it with --env-wrappers": showing("only-text"),

		"or give --pixel-max 1":                showing("fractions"),
		"values from 0 to 29, outside":         showing("out-of-bounds"),
		"flatten all with --observations":      showing("crowded"),
		"was -1, which is not in its space":    showing("no-such-choice"),
		"an observation that is not finite":    showing("nan"),
		"has 2 numbers, where its space has 3": showing("misshapen"),
		"give --image-layout channels-first":   showing("either-end"),
		"its reset takes no options":           changed(habit("NoSeed-v0"), func(c *gym.Config) { c.ResetOptions = map[string]any{"a": 1} }),
		"--action-limit X":                     taking("infinite"),
		"have over 65536 options":              taking("integers"),
		"neither discrete nor continuous":      taking("text"),
		"add {} as a fifth":                    habit("NoInfo-v0"),
		"write gym:testdata.habits.FUNCTION:L": habit("Later-v0"),
		"Please use `Taxi-v4`":                 {ID: "Taxi-v3"},
		"retired; use Hopper-v5":               {ID: "Hopper-v3"},
		"`dqn envs install jax`":               {ID: "phys2d/CartPole-v1"},
		"must be Python literals":              wrapped("TransformReward(lambda r: r)"),
		"no wrapper is Flatten;":               wrapped("Flatten"),
	}
	results := firstFrames(t, configs)
	for want := range configs {
		if got := results[want].Error; !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
