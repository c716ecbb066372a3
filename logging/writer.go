package logging

import (
	"encoding/json"
	"io"
)

// Writer writes rows as JSON lines. Each reaches the underlying writer whole, in one call.
type Writer struct{ encoder *json.Encoder }

// NewWriter returns a writer of rows.
func NewWriter(w io.Writer) *Writer {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return &Writer{encoder}
}

// Write sets the row's Type and writes it.
func (w *Writer) Write(row Row) error {
	row.Head().Type = row.rowType()
	return w.encoder.Encode(row)
}
