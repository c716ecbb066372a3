// Package textfile reads the small files that people write: settings, specs, lists and tables.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the size of the largest text that is read.
const MaxBytes = 16 << 20

var errTooLarge = errors.New("larger than the limit of 16 MB")

// Read reads a file with [Decode].
func Read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := Decode(file)
	if errors.Is(err, errTooLarge) {
		err = fmt.Errorf("%s is %w", path, err)
	}
	return data, err
}

// Decode returns a text as UTF-8 without a byte order mark.
func Decode(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(NewReader(r), MaxBytes+1))
	if len(data) > MaxBytes {
		return nil, errTooLarge
	}
	return data, err
}

// NewReader is [Decode] for a text of any size.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}
