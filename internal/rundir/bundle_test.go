package rundir

import (
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyTheFilesThatAreNamedAreReadAndMustBeWhole(t *testing.T) {
	parent := t.TempDir()
	files := Holding(map[string][]byte{"weights": []byte("w"), "moments": []byte("m"), FramesFile: []byte("f")})
	if err := (Checkpoint{Name: "one"}).write(parent, files); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(parent, "one")
	if err := os.WriteFile(filepath.Join(path, FramesFile), []byte("damaged"), 0o666); err != nil {
		t.Fatal(err)
	}
	if c, err := readCheckpoint(path, "weights", "absent"); err != nil || len(c.Content) != 1 || string(c.Content["weights"]) != "w" {
		t.Errorf("the weights alone gave %q and %v", c.Content, err)
	}
	if _, err := readCheckpoint(path, "weights", FramesFile); err == nil {
		t.Error("a damaged file passed although it was named")
	}
	if _, err := readCheckpoint(path); err == nil {
		t.Error("a damaged checkpoint passed for whole")
	}
}
