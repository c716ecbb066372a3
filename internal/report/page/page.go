// Package page writes a report as one HTML file that loads nothing else and runs no script.
package page

import (
	"bytes"
	_ "embed" // for the template
	"encoding/base64"
	"html/template"
	"io"

	"github.com/dqn/dqn/internal/report"
	"github.com/dqn/dqn/internal/report/figure"
	"github.com/dqn/dqn/internal/text/table"
)

//go:embed page.html
var layout string

// Write writes the page.
func Write(w io.Writer, r *report.Report, figures []*figure.Figure) error {
	page, err := template.New("page").Funcs(template.FuncMap{"cell": table.Rounded, "image": image}).Parse(layout)
	if err != nil {
		return err
	}
	return page.Execute(w, struct {
		*report.Report
		Figures []*figure.Figure
	}{r, figures})
}

// image returns a figure as a data URL for an img element. Unlike inline SVG, an image cannot run
// scripts or restyle the page.
func image(f *figure.Figure) (template.URL, error) {
	var svg bytes.Buffer
	err := f.Write(&svg, figure.SVG)
	return template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(svg.Bytes())), err
}
