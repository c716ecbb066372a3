package report_test

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/plot/vg"

	"github.com/dqn/dqn/internal/report"
	"github.com/dqn/dqn/internal/report/figure"
	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/logging"
)

// drawn returns one of some figures as SVG.
func drawn(t *testing.T, figures []*figure.Figure, name string) string {
	t.Helper()
	i := slices.IndexFunc(figures, func(f *figure.Figure) bool { return f.Name == name })
	if i < 0 {
		t.Fatalf("there is no figure %s", name)
	}
	return written(t, func(w io.Writer) error { return figures[i].Write(w, figure.SVG) })
}

var placedText = regexp.MustCompile(`<text textLength="([\d.]+)"[^>]* x="([-\d.]+)" y="([-\d.]+)"[^>]*>([-\d.kM]+)<`)

func TestTickLabelsKeepApart(t *testing.T) {
	for _, spread := range []float64{5, 3.3, 2.2, 1.1, 0.37, 0.0123} {
		var logs []*runLog
		for i := range 12 {
			logs = append(logs, finished([]string{"maze", "coinrun", "heist"}[i%3], i/3%2, settings{"multi-step": i / 6}, 5+spread*float64(i)/11))
		}
		r := analysed(t, defaults(), saved(t, logs...))
		for _, width := range []vg.Length{234, 396, 468} {
			labels := placedText.FindAllStringSubmatch(drawn(t, figure.All(r, figure.Options{Width: width}), "intervals"), -1)
			if len(labels) < 8 {
				t.Fatalf("%d labels on four panels", len(labels))
			}
			number := func(text string) float64 {
				x, err := strconv.ParseFloat(text, 64)
				must(t, err)
				return x
			}
			for i, next := range labels[1:] {
				before, least := labels[i], 4.0
				if number(next[4]) <= number(before[4]) { // it begins another panel
					least = 12
				}
				if before[3] == next[3] && number(next[2])-number(before[2])-number(before[1]) < least {
					t.Errorf("at %v points, %s runs into %s", width, before[4], next[4])
				}
			}
		}
	}
}

func TestAMetricsAxisHasItsWholeName(t *testing.T) {
	const metric = "eval-before-reset/validation/value_gap_along_mean"
	runs, options := saved(t, finished("maze", 1, nil, 6), finished("heist", 1, nil, 6), finished("coinrun", 1, nil, 6)), defaults()
	options.Metrics = []string{metric}
	for _, run := range runs {
		for step := range 10_000 {
			run.Metrics[metric] = append(run.Metrics[metric], source.Point{Step: step, Value: float64(step % 7)})
		}
	}
	svg := drawn(t, figure.All(analysed(t, options, runs), figure.Options{Width: 396}), "series-eval-before-reset-validation-value-gap-along-mean")
	if text := strings.Join(strings.Fields(svgText(t, []byte(svg))), ""); !strings.Contains(text, metric) {
		t.Errorf("the text is %s", text)
	}
	if points := strings.Count(svg, "L"); points < 5900 || points > 6300 {
		t.Errorf("three long curves have %d points, want about 2,000 each", points)
	}
}

// The second run ranks the levels the other way, and has gaps ten times the size.
func TestGapMapsShareOneScaleAroundZeroAndOneOrder(t *testing.T) {
	run := func(changed settings, returns, gaps []float64) *runLog {
		l := finished("maze", 1, changed, 6)
		for level := range returns {
			l.add(400, &logging.Level{Level: level, Episodes: 1, ReturnMean: logging.Num(returns[level]), ValueGapMean: logging.Num(gaps[level])})
		}
		return l
	}
	r := analysed(t, defaults(), saved(t, run(nil, []float64{9, 5, 1}, []float64{-1, 0, 1}), run(settings{"multi-step": 10}, []float64{1, 2, 3}, []float64{-1, 0, 10})))
	must(t, r.Ask(report.LevelsTable))
	var maps []image.Image
	for _, found := range regexp.MustCompile(`base64,([^"]+)"`).FindAllStringSubmatch(drawn(t, figure.All(r, figure.Options{}), "level-gaps"), -1) {
		data, err := base64.StdEncoding.DecodeString(found[1])
		must(t, err)
		picture, err := png.Decode(bytes.NewReader(data))
		must(t, err)
		if picture.Bounds().Dx() > 100 { // the others are the scales
			maps = append(maps, picture)
		}
	}
	// blueness is blue minus red, in a panel's row.
	blueness := func(panel, row int) int {
		red, _, blue, _ := maps[panel].At(0, (2*row+1)*maps[panel].Bounds().Dy()/6).RGBA()
		return int(blue>>8) - int(red>>8)
	}
	if blueness(0, 0) != blueness(1, 0) || blueness(0, 0) >= 0 || max(blueness(0, 1), -blueness(0, 1)) > 1 || blueness(0, 2) <= 0 || blueness(1, 2) < 3*blueness(0, 2) {
		t.Errorf("the rows are %d, %d, %d and %d, %d, %d", blueness(0, 0), blueness(0, 1), blueness(0, 2), blueness(1, 0), blueness(1, 1), blueness(1, 2))
	}
}

func TestSeedsCanBeHiddenAndGamesAndAxesRenamed(t *testing.T) {
	runs, options := saved(t, finished("maze", 1, nil, 6).curve(5, 6), finished("maze", 2, nil, 8).curve(6, 8), finished("heist", 1, nil, 10).curve(5, 10)), defaults()
	options.GameRenames = []string{"Maze:Labyrinth"}
	r := analysed(t, options, runs)
	hasGroups(t, r, "dqn: 3, 0.7")
	figures := figure.All(r, figure.Options{HideSeeds: true})
	must(t, figure.RenameAxes(figures, []string{"test return:Score"}))
	text := svgText(t, []byte(drawn(t, figures, "curves"))) + printed(t, r, "latex", report.ScoresTable)
	if strings.Count(text, "Labyrinth") != 2 || !strings.Contains(text, "Score") || strings.Contains(text, "test return") || strings.Contains(text, "one seed") {
		t.Error(text)
	}
	if svg := drawn(t, figures, "aggregate-curve"); strings.Contains(svg, "NaN") {
		t.Error("a renamed game has lost its scale")
	}
	refuses(t, figure.RenameAxes(figures, []string{"reward:Score"}), `no axis has the label "reward"; the labels are [`)
	options.GameRenames = []string{"maze:heist"}
	_, err := report.New(runs, nil, options)
	refuses(t, err, "two games one name")
}

func TestTablesHaveRandomPlaysScore(t *testing.T) {
	run := func(seed int, random float64) *runLog {
		return finished("maze", seed, nil, 8).add(0, &logging.Baseline{Split: test, ReturnMean: logging.Num(random)})
	}
	r := analysed(t, defaults(), saved(t, run(1, 2), run(2, 3)))
	hasRows(t, r, report.ScoresTable, "maze,8,0,2.5")
	near(t, "random play", r.Groups[0].PerGame[0].Random.Float(), 2.5, 0)
	if latex := printed(t, r, "latex", report.ScoresTable); !strings.Contains(latex, `maze & 8.00 $\pm$ 0.00 & 2.50 \\`) {
		t.Error(latex)
	}
}
