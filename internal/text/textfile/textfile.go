// Package textfile reads files as people save them: with a byte order mark, in UTF-16, or compressed.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxBytes is the size of the largest file that is read whole.
const maxBytes = 16 << 20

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
func Decode(r io.Reader) ([]byte, error) { return ReadAll(NewReader(r)) }

// ReadAll is [io.ReadAll], but refuses more than 16 MB.
func ReadAll(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxBytes+1))
	if len(data) > maxBytes {
		return nil, errTooLarge
	}
	return data, err
}

// NewReader is [Decode] for a text of any size.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Open returns the contents of a file, unpacked if its name ends in .gz. An error names the file.
func Open(path string) (io.ReadCloser, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if !strings.EqualFold(filepath.Ext(path), ".gz") {
		return file, nil
	}
	unpacked, err := gzip.NewReader(file)
	if errors.Is(err, io.EOF) {
		err = errors.New("the file is empty")
	}
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return struct {
		io.Reader
		io.Closer
	}{unpacked, file}, nil
}

// With gives read the contents of a file, as [Open] returns them. An error names the file.
func With(path string, read func(io.Reader) error) error {
	contents, err := Open(path)
	if err != nil {
		return err
	}
	defer contents.Close()
	if err := read(contents); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// WithText is [With] for a small text, which it gives as UTF-8.
func WithText(path string, read func(text string) error) error {
	return With(path, func(contents io.Reader) error {
		data, err := Decode(contents)
		if err != nil {
			return err
		}
		return read(string(data))
	})
}
