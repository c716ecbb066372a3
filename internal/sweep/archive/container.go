package archive

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zip"

	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/setting"
)

// container is a file that holds others. They have no owner, and all have the time fileTime, so the same runs
// give the same bytes.
type container interface {
	add(name string, data []byte) error
	// addStream adds what a function writes, without holding it in memory.
	addStream(name string, write func(io.Writer) error) error
	io.Closer
}

// opener begins a container, which may use a folder for scratch.
type opener func(w io.Writer, scratch string) container

var fileTime = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// formatOf returns the container that a file's name asks for, and the folder that it unpacks to.
func formatOf(path string) (open opener, top string, err error) {
	name := filepath.Base(path)
	for extension, open := range map[string]opener{".zip": newZip, ".tar.gz": newTar, ".tgz": newTar} {
		if strings.HasSuffix(strings.ToLower(name), extension) {
			return open, rundir.SafeName(name[:len(name)-len(extension)]), nil
		}
	}
	return nil, "", setting.Errorf("--out %s: the name must end in .zip or .tar.gz", path)
}

type zipFile struct{ *zip.Writer }

func newZip(w io.Writer, _ string) container { return zipFile{zip.NewWriter(w)} }

func (z zipFile) add(name string, data []byte) error {
	return z.addStream(name, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

func (z zipFile) addStream(name string, write func(io.Writer) error) error {
	header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: fileTime}
	header.SetMode(0o644)
	w, err := z.CreateHeader(header)
	if err != nil {
		return err
	}
	return write(w)
}

type tarFile struct {
	files      *tar.Writer
	compressor *gzip.Writer
	scratch    string
}

func newTar(w io.Writer, scratch string) container {
	compressor := gzip.NewWriter(w)
	return tarFile{files: tar.NewWriter(compressor), compressor: compressor, scratch: scratch}
}

func (t tarFile) add(name string, data []byte) error {
	return t.copy(name, int64(len(data)), bytes.NewReader(data))
}

// addStream writes to a scratch file first, since a tar file gives each size before the contents.
func (t tarFile) addStream(name string, write func(io.Writer) error) error {
	file, err := os.CreateTemp(t.scratch, ".dqn-archive-")
	if err != nil {
		return err
	}
	defer file.Close()
	if err := os.Remove(file.Name()); err != nil { // so that nothing is left, however the process ends
		return err
	}
	if err := write(file); err != nil {
		return err
	}
	size, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	return t.copy(name, size, io.NewSectionReader(file, 0, size))
}

func (t tarFile) copy(name string, size int64, contents io.Reader) error {
	if err := t.files.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o644, ModTime: fileTime}); err != nil {
		return err
	}
	_, err := io.Copy(t.files, contents)
	return err
}

func (t tarFile) Close() error { return errors.Join(t.files.Close(), t.compressor.Close()) }
