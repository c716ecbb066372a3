package archive

import (
	"archive/tar"
	"archive/zip"
	"errors"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/setting"
)

// container is a file that holds others. They have no owner, and all have the time fileTime, so the same runs
// give the same bytes.
type container interface {
	add(name string, data []byte) error
	io.Closer
}

var fileTime = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// formatOf returns the container that a file's name asks for, and the folder that it unpacks to.
func formatOf(path string) (open func(io.Writer) container, top string, err error) {
	name := filepath.Base(path)
	for extension, open := range map[string]func(io.Writer) container{".zip": newZip, ".tar.gz": newTar, ".tgz": newTar} {
		if strings.HasSuffix(strings.ToLower(name), extension) {
			return open, rundir.SafeName(name[:len(name)-len(extension)]), nil
		}
	}
	return nil, "", setting.Errorf("--out %s: the name must end in .zip or .tar.gz", path)
}

type zipFile struct{ *zip.Writer }

func newZip(w io.Writer) container { return zipFile{zip.NewWriter(w)} }

func (z zipFile) add(name string, data []byte) error {
	header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: fileTime}
	header.SetMode(0o644)
	w, err := z.CreateHeader(header)
	if err == nil {
		_, err = w.Write(data)
	}
	return err
}

type tarFile struct {
	files      *tar.Writer
	compressor *gzip.Writer
}

func newTar(w io.Writer) container {
	compressor := gzip.NewWriter(w)
	return tarFile{tar.NewWriter(compressor), compressor}
}

func (t tarFile) add(name string, data []byte) error {
	err := t.files.WriteHeader(&tar.Header{Name: name, Size: int64(len(data)), Mode: 0o644, ModTime: fileTime})
	if err == nil {
		_, err = t.files.Write(data)
	}
	return err
}

func (t tarFile) Close() error { return errors.Join(t.files.Close(), t.compressor.Close()) }
