package cli

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/report/figure"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/internal/text/table"
	"github.com/dqn/dqn/setting"
)

// mostOnSheet is the most levels that a sheet shows.
const mostOnSheet = 64

func sheetFormat(path string) string {
	return strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
}

func checkSheet(path string) error {
	if path != "" && !slices.Contains(figure.Formats(), sheetFormat(path)) {
		return setting.Errorf("--sheet %s must end in .png, .pdf or .svg", path)
	}
	return checkReportOutput("--sheet", path, nil)
}

// writeSheet draws the levels of a table's rows, if a path is given.
func (c *call) writeSheet(path, run string, t *table.Table, given []config.Assignment) error {
	if path == "" {
		return nil
	}
	if len(t.Rows) > mostOnSheet {
		return setting.Errorf("--sheet shows at most %d levels, and the run has %d; choose some with --top", mostOnSheet, len(t.Rows))
	}
	if info, err := os.Stat(run); err == nil && !info.IsDir() { // the log was named
		run = filepath.Dir(run)
	}
	manifest, err := rundir.ReadManifest(run)
	if err != nil {
		return fmt.Errorf("--sheet: %w", err)
	}
	tasks, err := c.catalog.ForEvaluation(run, manifest, given, func(string) {})
	if err != nil {
		return err
	}
	pictures := make([]figure.Picture, len(t.Rows))
	cell := func(row int, column string) any { return t.Rows[row][slices.Index(t.Columns, column)] }
	if !slices.Contains(t.Columns, "task") { // the others are only evaluated
		tasks = tasks[:1]
	}
	for _, task := range tasks {
		var levels []int
		var own []*figure.Picture
		for i := range t.Rows {
			title := fmt.Sprintf("level %d: return %s", cell(i, "level"), table.Rounded(cell(i, "return_mean")))
			if slices.Contains(t.Columns, "task") {
				if cell(i, "task") != task.Task.Name {
					continue
				}
				title = task.Task.Name + ", " + title
			}
			pictures[i].Title = title
			levels, own = append(levels, cell(i, "level").(int)), append(own, &pictures[i])
		}
		if err := addViews(own, task.Env, levels); err != nil {
			return fmt.Errorf("--sheet: %w", err)
		}
	}
	return writeFile(path, func(w io.Writer) error { return figure.Sheet(pictures).Write(w, sheetFormat(path)) })
}

// addViews gives each level's picture its first frame.
func addViews(pictures []*figure.Picture, env environment.Settings, levels []int) error {
	// The games that scroll show the agent only its surroundings. Without centring they show the whole level.
	views := []environment.Settings{env}
	if env.Family() == environment.Procgen && env.CenterAgent {
		env.CenterAgent = false
		views = append(views, env)
	}
	for _, view := range views {
		frames, err := firstFrames(&view, levels)
		if err != nil {
			return err
		}
		for i, frame := range frames {
			if len(pictures[i].Views) == 0 || !slices.Equal(frame.Pix, pictures[i].Views[0].(*image.RGBA).Pix) {
				pictures[i].Views = append(pictures[i].Views, frame)
			}
		}
	}
	return nil
}

// firstFrames returns the picture with which each level begins.
func firstFrames(settings *environment.Settings, levels []int) (frames []*image.RGBA, err error) {
	env, err := settings.OpenFilm()
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, env.Close()) }()
	spec := env.Spec()
	for _, level := range levels {
		frame, err := env.Start(level)
		if err != nil {
			return nil, err
		}
		picture := image.NewRGBA(image.Rect(0, 0, spec.Width, spec.Height))
		for i := range spec.Width * spec.Height {
			pixel := frame[i*spec.Channels:] // grey, or red, green and blue
			picture.SetRGBA(i%spec.Width, i/spec.Width, color.RGBA{pixel[0], pixel[spec.Channels/2], pixel[spec.Channels-1], 255})
		}
		frames = append(frames, picture)
	}
	return frames, nil
}
