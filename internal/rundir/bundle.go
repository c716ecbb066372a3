package rundir

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

const (
	checkpointFormat = 2
	headerFile       = "checkpoint.json"
	sumsFile         = "SHA256SUMS" // as sha256sum -c reads it
	partialSuffix    = ".partial"   // of a folder that is still being written
)

// FramesFile is the one file of a checkpoint that may be as large as the memory. It is verified like the others, but
// left on disk for [Checkpoint.OpenFrames].
const FramesFile = "frames.s2"

// Files says how to write each file of a checkpoint, by name.
type Files map[string]func(io.Writer) error

// Holding returns files with the given contents.
func Holding(contents map[string][]byte) Files {
	files := Files{}
	for name, content := range contents {
		files[name] = func(w io.Writer) error {
			_, err := w.Write(content)
			return err
		}
	}
	return files
}

// Checkpoint is a folder of files that were written together, and that are verified together.
type Checkpoint struct {
	Format int      `json:"format"`
	Step   int      `json:"step"`
	Files  []string `json:"files"`
	// A checkpoint to resume from also says how long the log was, and which weights were best.
	Log  Mark   `json:"log,omitzero"`
	Best string `json:"best,omitempty"`

	Name    string            `json:"-"` // of its folder
	Content map[string][]byte `json:"-"` // by file, once read

	path string // of its folder, once read
}

// HasFrames reports whether the checkpoint has a [FramesFile].
func (c Checkpoint) HasFrames() bool { return slices.Contains(c.Files, FramesFile) }

// OpenFrames opens that file.
func (c Checkpoint) OpenFrames() (*os.File, error) { return os.Open(filepath.Join(c.path, FramesFile)) }

// write makes the checkpoint's folder appear whole or not at all.
func (c Checkpoint) write(parent string, files Files) (err error) {
	final := filepath.Join(parent, c.Name)
	partial := final + partialSuffix
	if err := os.RemoveAll(partial); err != nil {
		return err
	}
	if err := os.MkdirAll(partial, 0o777); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(partial)) }()

	c.Format, c.Files = checkpointFormat, slices.Sorted(maps.Keys(files))
	files = maps.Clone(files)
	files[headerFile] = func(w io.Writer) error { return json.NewEncoder(w).Encode(c) }
	var sums bytes.Buffer
	for _, name := range append(slices.Clone(c.Files), headerFile) {
		hash := sha256.New()
		if err := writeSynced(filepath.Join(partial, name), func(w io.Writer) error { return files[name](io.MultiWriter(w, hash)) }); err != nil {
			return err
		}
		sums.WriteString(sumLine(hash.Sum(nil), name))
	}
	if err := writeSynced(filepath.Join(partial, sumsFile), func(w io.Writer) error { _, err := sums.WriteTo(w); return err }); err != nil {
		return err
	}
	if err := syncDir(partial); err != nil {
		return err
	}
	if err := os.RemoveAll(final); err != nil {
		return err
	}
	if err := os.Rename(partial, final); err != nil {
		return err
	}
	return syncDir(parent)
}

func sumLine(sum []byte, name string) string { return fmt.Sprintf("%x  %s\n", sum, name) }

func writeSynced(path string, write func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer file.Close()
	buffered := bufio.NewWriter(file)
	if err := write(buffered); err != nil {
		return err
	}
	if err := buffered.Flush(); err != nil {
		return err
	}
	return file.Sync()
}

// readCheckpoint reads a checkpoint's folder and verifies every file in it, or only those that are named.
func readCheckpoint(path string, only ...string) (Checkpoint, error) {
	c := Checkpoint{Name: filepath.Base(path), Content: map[string][]byte{}, path: path}
	header, err := os.ReadFile(filepath.Join(path, headerFile))
	if err != nil {
		return c, err
	}
	if err := checkFormat(path, header, checkpointFormat); err != nil {
		return c, err
	}
	sums, err := os.ReadFile(filepath.Join(path, sumsFile))
	if err != nil {
		return c, err
	}
	verify := func(name string, sum []byte) error {
		if !bytes.Contains(sums, []byte(sumLine(sum, name))) {
			return fmt.Errorf("%s does not match its checksum", name)
		}
		return nil
	}
	headerSum := sha256.Sum256(header)
	if err := verify(headerFile, headerSum[:]); err != nil {
		return c, err
	}
	if err := json.Unmarshal(header, &c); err != nil {
		return c, err
	}
	for _, name := range c.Files {
		if len(only) > 0 && !slices.Contains(only, name) {
			continue
		}
		sum, err := c.load(name)
		if err != nil {
			return c, err
		}
		if err := verify(name, sum); err != nil {
			return c, err
		}
	}
	return c, nil
}

// load returns the SHA-256 of one of the checkpoint's files, and puts any but the frames into Content.
func (c Checkpoint) load(name string) (sum []byte, err error) {
	hash := sha256.New()
	if name != FramesFile {
		c.Content[name], err = os.ReadFile(filepath.Join(c.path, filepath.Base(name)))
		hash.Write(c.Content[name])
		return hash.Sum(nil), err
	}
	file, err := c.OpenFrames()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	_, err = io.Copy(hash, file)
	return hash.Sum(nil), err
}
