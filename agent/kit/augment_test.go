package kit

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/envwrap"
)

const side = 32

// ramp returns an image whose pixels hold their own row, column and frame, counted from 1.
func ramp(stack int) image {
	im := image{Spec: envwrap.Spec{Height: side, Width: side, Channels: 3, Stack: stack}}
	for i := range stack * side * side {
		im.bytes = append(im.bytes, byte(1+i/side%side), byte(1+i%side), byte(1+i/side/side))
	}
	return im
}

func TestACropShiftsEveryFrameAlikeAndRepeatsTheEdge(t *testing.T) {
	rng, shifts := rand.New(rand.NewPCG(1, 1)), map[[2]int]bool{}
	for range 1000 {
		im := ramp(2)
		crop(4)(im, rng)
		centre := im.pixel(0, 16, 16)
		dy, dx := int(centre[0])-17, int(centre[1])-17
		shifts[[2]int{dy, dx}] = true
		for i := range 2 * side * side {
			want := []byte{byte(min(max(1+i/side%side+dy, 1), side)), byte(min(max(1+i%side+dx, 1), side)), byte(1 + i/side/side)}
			if got := im.bytes[3*i:][:3]; !bytes.Equal(got, want) || max(dy, -dy, dx, -dx) > 4 {
				t.Fatalf("shifted by %d, %d, pixel %d is %v, want %v", dy, dx, i, got, want)
			}
		}
	}
	if len(shifts) != 81 {
		t.Errorf("%d of the 81 shifts came up", len(shifts))
	}
}

func TestFlipsAndTurnsGiveExactlyTheirSymmetries(t *testing.T) {
	for name, c := range map[string]struct {
		transform
		want []string
	}{"flip": {flip, []string{"abcd", "badc"}}, "rotate": {rotate, []string{"abcd", "bdac", "cadb", "dcba"}}} {
		rng := rand.New(rand.NewPCG(2, 2))
		var got []string
		for range 50 {
			im := image{envwrap.Spec{Height: 2, Width: 2, Channels: 1, Stack: 1}, []byte("abcd")}
			c.transform(im, rng)
			got = append(got, string(im.bytes))
		}
		if slices.Sort(got); !slices.Equal(slices.Compact(got), c.want) {
			t.Errorf("%s gives %q", name, got)
		}
	}
}

func TestACutOutIsOneBoxOfSevenToTwentyOnePixelsASide(t *testing.T) {
	rng, sides := rand.New(rand.NewPCG(3, 3)), map[int]bool{}
	for range 200 {
		im := ramp(1)
		cutout(false)(im, rng)
		rows, columns := map[int]bool{}, map[int]bool{}
		for i := range side * side {
			if im.bytes[3*i] == 0 {
				rows[i/side], columns[i%side] = true, true
			}
		}
		if bytes.Count(im.bytes, []byte{0}) != 3*len(rows)*len(columns) {
			t.Fatal("the black pixels are no box")
		}
		sides[len(rows)], sides[len(columns)] = true, true
	}
	if len(sides) != 15 || !sides[7] || !sides[21] {
		t.Errorf("the sides are %v", sides)
	}
}

func TestGreyByHand(t *testing.T) {
	im := image{envwrap.Spec{Height: 1, Width: 3, Channels: 3, Stack: 1}, []byte{255, 0, 0, 0, 255, 0, 0, 0, 255}}
	if grey(im, nil); !bytes.Equal(im.bytes, []byte{76, 76, 76, 150, 150, 150, 29, 29, 29}) {
		t.Errorf("got %v", im.bytes)
	}
}

func TestJitterScalesAnEvenGreyOnlyByItsBrightness(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	var values []byte
	for range 500 {
		im := image{envwrap.Spec{Height: 1, Width: 1, Channels: 3, Stack: 1}, []byte{100, 100, 100}}
		jitter(im, rng)
		if slices.Min(im.bytes) != slices.Max(im.bytes) {
			t.Fatalf("grey became %v", im.bytes)
		}
		values = append(values, im.bytes[0])
	}
	if slices.Min(values) != 60 || slices.Max(values) != 140 {
		t.Errorf("100 became %d to %d", slices.Min(values), slices.Max(values))
	}
}

func TestEachArmChangesOnlyTheSecondViewWithFreshParameters(t *testing.T) {
	for arm := range arms {
		augmenter := NewAugmenter(Augmentation{method: byBandit}, agent.Run{
			Spec: ramp(1).Spec, Rand: func(string, ...int) *rand.Rand { return rand.New(rand.NewPCG(5, 5)) },
		})
		augmenter.bandit.Arm = arm
		transforms, results := augmenter.Transforms(0, 0), map[string]bool{string(ramp(1).bytes): true}
		for range 10 {
			first, second := ramp(1).bytes, ramp(1).bytes
			transforms.Apply(0, first)
			transforms.Apply(1, second)
			if results[string(second)] = true; !bytes.Equal(first, ramp(1).bytes) {
				t.Fatalf("%s changed the first view", arms[arm].name)
			}
		}
		if least := map[string]int{"grey": 2, "flip": 2, "rotate": 3}[arms[arm].name]; len(results) < least || least == 0 && len(results) < 10 {
			t.Errorf("%s gave %d different images", arms[arm].name, len(results))
		}
	}
}

func TestTheBanditTriesEveryArmAndThenFollowsItsBound(t *testing.T) {
	b := newBandit()
	if b.endPeriod(); b.Arm != 0 || b.Counts[0] != 0 {
		t.Fatal("a period without an episode counted")
	}
	worth := []float64{0, 0, 1, 0, 0, 0.95, 0, 0}
	var played []int
	for range 11 {
		played = append(played, b.Arm)
		b.Period.Add(worth[b.Arm] - 1)
		b.Period.Add(worth[b.Arm] + 1)
		b.endPeriod()
	}
	// At 9 periods arm 2 has 1 + 0.1·√(ln 9 / 2) = 1.105 against arm 5's 1.098; at 10, 1.088 against 1.102.
	if !slices.Equal(played, []int{0, 1, 2, 3, 4, 5, 6, 7, 2, 2, 5}) {
		t.Errorf("it played %v", played)
	}
	for range 100 {
		b.Period.Add(math.Pi)
		b.endPeriod()
	}
	if longest := slices.MaxFunc(b.Credits, func(a, b []float64) int { return len(a) - len(b) }); len(longest) != 10 {
		t.Errorf("it remembers %d credits", len(longest))
	}
}
