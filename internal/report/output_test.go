package report_test

import (
	"bytes"
	"encoding/base64"
	"encoding/csv"
	"encoding/xml"
	"errors"
	"fmt"
	"image/png"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dqn/dqn/internal/report"
	"github.com/dqn/dqn/internal/report/figure"
	"github.com/dqn/dqn/internal/report/page"
	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/logging"
)

const hostile = `=1+1 <script>alert("é")</script> $(x) ../../y|[a](b)`

// study has two games, two seeds and two groups, of which one has a hostile name and a reset.
func study(t *testing.T) *report.Report {
	var logs []*runLog
	for i := range 8 {
		x := logging.Num(float64(i))
		l := finished([]string{"maze", "coinrun"}[i%2], i/2%2, settings{"multi-step": i / 4}, 5+x.Float()/2).eval(400, final, train, 9).
			curve(5, 6, 6+x.Float()/3, 8).add(100, &logging.Plasticity{DormantRatio: x}).
			add(400, &logging.Level{Level: 7, ReturnMean: x, ValueGapMean: x, SampleShare: logging.Num(1)})
		if i < 4 {
			l.add(200, &logging.Reset{}).add(200, &logging.Layer{Net: "q", Layer: "head", DormantRatio: x, WeightMagnitude: x})
		}
		logs = append(logs, l)
	}
	runs := saved(t, logs...)
	for _, run := range runs {
		run.Saved = []source.Saved{{Split: test, Step: 400, Level: source.WholeSplit}}
	}
	for _, run := range runs[:4] {
		run.Label = hostile
	}
	return analysed(t, defaults(), runs)
}

func written(t *testing.T, write func(io.Writer) error) string {
	var out strings.Builder
	must(t, write(&out))
	return out.String()
}

// svgText parses an SVG file, which must have no script, and returns its text.
func svgText(t *testing.T, svg []byte) (text string) {
	for decoder := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return text
		}
		must(t, err)
		switch token := token.(type) {
		case xml.CharData:
			text += string(token)
		case xml.StartElement:
			if token.Name.Local == "script" {
				t.Error("an SVG file has a script")
			}
		}
	}
}

func TestAHostileNameStaysTextInThePage(t *testing.T) {
	r := study(t)
	html := written(t, func(w io.Writer) error { return page.Write(w, r, figure.All(r, figure.Options{})) })
	if strings.Contains(html, "<script") || !strings.Contains(html, "&lt;script&gt;alert(") || strings.Contains(html, "http:") {
		t.Error("the page has a script or an address, or lacks the name")
	}
	images := regexp.MustCompile(`src="data:image/svg&#43;xml;base64,([^"]*)"`).FindAllStringSubmatch(html, -1)
	if len(images) != 12 {
		t.Fatalf("%d figures, want 12", len(images))
	}
	for i, image := range images {
		svg, err := base64.StdEncoding.DecodeString(strings.ReplaceAll(image[1], "&#43;", "+"))
		must(t, err)
		if !strings.Contains(svgText(t, svg), hostile) {
			t.Errorf("figure %d lacks the name", i)
		}
	}
}

func TestAHostileNameStaysTextInTablesAndFolders(t *testing.T) {
	r := study(t)
	for _, name := range append(report.SectionNames(), report.AllSections) {
		if name == report.EffectsTable || name == "published" || name == report.SeriesTable || name == report.ForgettingTable { // these have other groups, or none
			continue
		}
		rows, err := csv.NewReader(strings.NewReader(written(t, func(w io.Writer) error { return r.Write(w, "csv", name) }))).ReadAll()
		must(t, err)
		cells := slices.Concat(rows...)
		if !slices.Contains(cells, "'"+hostile) || slices.ContainsFunc(cells, func(c string) bool { return strings.HasPrefix(c, "=") }) {
			t.Errorf("the CSV of %s has a formula, or lacks the name", name)
		}
	}
	markdown := written(t, func(w io.Writer) error { return r.Write(w, "markdown", report.AllSections) })
	if strings.Contains(markdown, "<") || !strings.Contains(markdown, `\$(x) ../../y\|\[a](b)`) {
		t.Errorf("the Markdown is live:\n%s", markdown)
	}

	must(t, r.WriteTensorBoard("events"))
	files := 0
	must(t, filepath.WalkDir("events", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files++
			if !regexp.MustCompile(`^events/\w[\w=.+-]*/(maze|coinrun)/seed-[01]/events\.out\.tfevents\.dqn$`).MatchString(path) {
				t.Errorf("wrote %s", path)
			}
		}
		return err
	}))
	if files != 8 {
		t.Errorf("%d event files, want 8", files)
	}
}

func TestEachSplitsConfusionIsExportedApart(t *testing.T) {
	l := finished("maze", 1, nil, 6).add(100, &logging.Confusion{Split: train, F1: logging.Num(0.5)}).add(100, &logging.Confusion{Split: test, F1: logging.Num(0.25)})
	must(t, analysed(t, defaults(), saved(t, l)).WriteTensorBoard("events"))
	file, err := os.ReadFile("events/dqn/maze/seed-1/confusion-test/events.out.tfevents.dqn")
	must(t, err)
	got := map[string][]float64{}
	_, err = logging.ReadTensorBoard(bytes.NewReader(file), func(tag string, _ int, value float64) { got[tag] = append(got[tag], value) })
	if !slices.Equal(got["confusion/f1"], []float64{0.25}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestFiguresMarkResetsAndComeInEveryFormat(t *testing.T) {
	figures := figure.All(study(t), figure.Options{})
	curves := figures[slices.IndexFunc(figures, func(f *figure.Figure) bool { return f.Name == "curves" })]
	as := func(format string) string {
		return written(t, func(w io.Writer) error { return curves.Write(w, format) })
	}
	if dotted := strings.Count(as(figure.SVG), "stroke-dasharray:1,2"); dotted != 3 {
		t.Errorf("%d resets are marked, want one on each game and one in the legend", dotted)
	}
	if image, err := png.Decode(strings.NewReader(as(figure.PNG))); err != nil || image.Bounds().Dx() < 2000 {
		t.Errorf("the PNG file is small or unreadable: %v", err)
	}
	if pdf := as(figure.PDF); !strings.HasPrefix(pdf, "%PDF-") || !strings.HasSuffix(pdf, "%%EOF\n") {
		t.Error("the PDF file is not whole")
	}
}

func TestFiguresKeepTheirWidthTheirLooksAndTheirLetters(t *testing.T) {
	r := study(t)
	r.Groups[1].Name = "τ=0.5 中"
	figures := figure.All(r, figure.Options{Width: 234, Smooth: 3})
	for _, f := range figures {
		svg := written(t, func(w io.Writer) error { return f.Write(w, figure.SVG) })
		if !strings.Contains(svg, `<svg width="234pt"`) {
			t.Errorf("%s is not 234 points wide: %.200s", f.Name, svg)
		}
		// The second group's lines, which are the thickest that have dashes, are orange and dashed in every figure.
		for _, line := range regexp.MustCompile(`stroke:(#\w+);stroke-width:1.3;stroke-dasharray:([\d.,]+)`).FindAllStringSubmatch(svg, -1) {
			if line[1] != "#D55E00" || line[2] != "5,2" {
				t.Errorf("%s has %s", f.Name, line[0])
			}
		}
		if f.Name == "curves" && (!strings.Contains(svg, "stroke-width:1.3;stroke-dasharray:5,2") || !strings.Contains(svgText(t, []byte(svg)), "one seed")) {
			t.Error("the curves lack a dashed line, or the legend lacks the seeds' lines")
		}
	}
	if got := figure.Undrawable(figures, figure.PDF) + "," + figure.Undrawable(figures, figure.SVG); got != "中," {
		t.Errorf("%q cannot be drawn", got)
	}
	pdf := func() string { return written(t, func(w io.Writer) error { return figures[0].Write(w, figure.PDF) }) }
	if first := pdf(); !strings.Contains(first, "/FontFile2") || first != pdf() {
		t.Error("the PDF file embeds no font, or differs from one drawing to the next")
	}
}

func TestFiguresOfNextToNothing(t *testing.T) {
	for want, l := range map[string]*runLog{
		"[]":                                 start("maze", 1, nil),
		"[intervals profiles scores]":        finished("maze", 1, nil, 5),
		"[intervals profiles curves scores]": start("maze", 1, nil).curve(0),
	} {
		var names []string
		for _, f := range figure.All(analysed(t, defaults(), saved(t, l)), figure.Options{}) {
			names = append(names, f.Name)
			if svg := written(t, func(w io.Writer) error { return f.Write(w, figure.SVG) }); strings.Contains(svg, "NaN") || strings.Contains(svg, "Inf") {
				t.Errorf("%s draws at an undefined place", f.Name)
			}
		}
		if fmt.Sprint(names) != want {
			t.Errorf("got %v, want %s", names, want)
		}
	}
}

func TestIntervalsLeaveOutPanelsThatSayNothing(t *testing.T) {
	panels := func(logs ...*runLog) (median, gap bool) {
		intervals := figure.All(analysed(t, defaults(), saved(t, logs...)), figure.Options{})[0]
		text := svgText(t, []byte(written(t, func(w io.Writer) error { return intervals.Write(w, figure.SVG) })))
		return strings.Contains(text, "Median"), strings.Contains(text, "Optimality gap")
	}
	if median, gap := panels(finished("maze", 1, nil, 10), finished("coinrun", 1, nil, 10)); median || gap {
		t.Errorf("two solved games: median %v, gap %v", median, gap)
	}
	if median, gap := panels(finished("maze", 1, nil, 10), finished("coinrun", 1, nil, 10), finished("heist", 1, nil, 6)); !median || !gap {
		t.Errorf("three games, one unsolved: median %v, gap %v", median, gap)
	}
}

func TestManyGroupsAreNotDroppedSilently(t *testing.T) {
	var logs []*runLog
	for i := range 13 {
		logs = append(logs, finished("maze", 1, settings{"trial": 100 + i}, float64(i)))
	}
	r := analysed(t, defaults(), saved(t, logs...))
	text := svgText(t, []byte(written(t, func(w io.Writer) error { return figure.All(r, figure.Options{})[0].Write(w, figure.SVG) })))
	if strings.Contains(text, "trial=100") || !strings.Contains(text, "trial=101") || !strings.Contains(text, "only 12 of the 13 groups") {
		t.Errorf("the worst group is not the one left out: %s", text)
	}
	warns(t, r, "only the 12 groups of 13", "13 groups are too many to compare in pairs")
}
