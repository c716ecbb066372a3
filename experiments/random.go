package experiments

import (
	"crypto/sha256"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/dqn/dqn/internal/text/yamlfile"
)

// maxWhole is the limit up to which a float64 holds every whole number.
const maxWhole = 1<<53 - 1

// search is a seeded random search.
type search struct {
	trials, seed int
	draws        []draw
}

// draw is a setting that the search varies, with its distribution.
type draw struct {
	key    string
	line   int
	sample sampler
}

// sampler draws a setting's Values.
type sampler func(*rand.Rand) []string

// trial draws one trial's settings. Each has a generator of its own, seeded by the search's seed, the
// trial's number and the key, so that adding a trial or a key changes no other value.
func (s search) trial(number int) []Setting {
	list := make([]Setting, len(s.draws))
	for i, d := range s.draws {
		stream := rand.NewChaCha8(sha256.Sum256(fmt.Appendf(nil, "%d %d %s", s.seed, number, d.key)))
		list[i] = Setting{d.key, d.sample(rand.New(stream)), d.line}
	}
	return list
}

func parseSearch(section entry) (s search, err error) {
	list, err := keysOf(section)
	if err != nil || len(list) == 0 {
		return s, err
	}
	for _, e := range list {
		switch e.Key {
		case "trials":
			s.trials, err = wholeNumber(e, 1)
		case "seed":
			s.seed, err = wholeNumber(e, 0)
		default:
			d := draw{key: e.Key, line: e.Line}
			d.sample, err = parseDistribution(e)
			s.draws = append(s.draws, d)
		}
		if err != nil {
			return s, err
		}
	}
	if s.trials == 0 || len(s.draws) == 0 {
		return s, section.Errorf("needs trials and a setting to draw, as in {trials: 8, gamma: {uniform: [0.9, 0.999]}}")
	}
	return s, nil
}

func parseDistribution(e entry) (sample sampler, err error) {
	if e.Value.Kind == yaml.ScalarNode && !yamlfile.IsNull(e.Value) {
		return nil, &UnknownKeyError{e.Line, e.Key, []string{"trials", "seed", "a setting with its distribution"}}
	}
	list, err := keysOf(e)
	if err != nil || len(list) != 1 {
		return nil, e.Errorf("needs one distribution, as in {uniform: [0, 1]} or {choice: [1, 3, 5]}")
	}
	err = readKeys(list, map[string]func(entry) error{
		"choice":      storeIn(&sample, choice),
		"normal":      storeIn(&sample, normal),
		"uniform":     storeIn(&sample, interval{}.parse),
		"log-uniform": storeIn(&sample, interval{log: true}.parse),
		"int":         storeIn(&sample, interval{whole: true}.parse),
		"log-int":     storeIn(&sample, interval{log: true, whole: true}.parse),
	})
	return sample, err
}

func choice(e entry) (sampler, error) {
	options, err := alternatives(e)
	return func(rng *rand.Rand) []string { return options[rng.IntN(len(options))].Values }, err
}

func normal(e entry) (sampler, error) {
	mean, deviation, ok := twoNumbers(e)
	if !ok || deviation <= 0 {
		return nil, e.Errorf("must be [mean, standard deviation], with the deviation above 0")
	}
	return func(rng *rand.Rand) []string {
		return []string{formatReal(rounded(mean+deviation*rng.NormFloat64(), deviation))}
	}, nil
}

// interval is a distribution between two ends, both included, that is uniform in the value or in
// its logarithm.
type interval struct{ log, whole bool }

func (v interval) parse(e entry) (sampler, error) {
	low, high, ok := twoNumbers(e)
	switch {
	case !ok || low >= high:
		return nil, e.Errorf("must be [low, high], two numbers of which the first is less")
	case v.log && low <= 0:
		return nil, e.Errorf("must start above 0")
	case v.whole && slices.ContainsFunc(e.Value.Content, hasThousandsPoint):
		return nil, e.Errorf(thousandsAdvice)
	case v.whole && (low != math.Trunc(low) || high != math.Trunc(high)):
		return nil, e.Errorf("must have whole numbers at both ends")
	}
	return func(rng *rand.Rand) []string {
		if v.whole {
			x := math.Floor(v.between(low, high+1, rng))
			return []string{strconv.FormatInt(int64(clamp(x, low, high)), 10)}
		}
		x := rounded(v.between(low, high, rng), high-low)
		return []string{formatReal(clamp(x, low, high))}
	}, nil
}

func clamp(x, low, high float64) float64 { return min(max(x, low), high) }

func (v interval) between(low, high float64, rng *rand.Rand) float64 {
	if v.log {
		return math.Exp(interval{}.between(math.Log(low), math.Log(high), rng))
	}
	return low + (high-low)*rng.Float64()
}

// rounded keeps six significant digits, and more where the spread is small beside the value. Short
// values can be copied into a paper, and hide the last bit, in which processors differ.
func rounded(x, spread float64) float64 {
	extra := min(max(math.Ceil(math.Log10(math.Abs(x)/spread)), 0), 11)
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 6+int(extra), 64), 64)
	return x
}

func formatReal(x float64) string { return strconv.FormatFloat(x, 'g', -1, 64) }

var countSuffixes = strings.NewReplacer("k", "e3", "m", "e6", "g", "e9", "_", "")

// number reads 0.5, 1e-4, 250k or 1_000_000.
func number(text string) (float64, bool) {
	x, err := strconv.ParseFloat(countSuffixes.Replace(strings.ToLower(strings.TrimSpace(text))), 64)
	return x, err == nil && math.Abs(x) <= maxWhole
}

func twoNumbers(e entry) (first, second float64, ok bool) {
	texts, err := yamlfile.Scalars(e)
	if err != nil || len(texts) != 2 {
		return 0, 0, false
	}
	first, firstOK := number(texts[0])
	second, secondOK := number(texts[1])
	return first, second, firstOK && secondOK
}

var thousandsPoint = regexp.MustCompile(`^[+-]?[1-9]\d{0,2}(\.\d{3})+$`)

const thousandsAdvice = "has a point that may separate thousands; write whole numbers as in 50000 or 50k"

// hasThousandsPoint reports whether a value is like 50.000, which is fifty to some and fifty thousand to others.
func hasThousandsPoint(node *yaml.Node) bool { return thousandsPoint.MatchString(node.Value) }

func wholeNumber(e entry, least int) (int, error) {
	if hasThousandsPoint(e.Value) {
		return 0, e.Errorf(thousandsAdvice)
	}
	x, ok := number(e.Value.Value)
	if !ok || x != math.Trunc(x) || x < float64(least) {
		return 0, e.Errorf("must be a whole number, at least %d", least)
	}
	return int(x), nil
}
