package host

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// cgoFlags sets cgo's variables, one to a line as a shell would, for the Makefile too. Go compiles gotch
// again whenever they differ by a letter.
//
//go:embed cgo.txt
var cgoFlags string

// `dqn go` sets these in a researcher's program, with the linker's -X.
var (
	builtWithRuntime  string // the runtime of the dqn that built it
	builtWithRevision string // that dqn's revision, since the program's own is the researcher's
)

// BuiltWith returns the revision of the dqn whose `go` command built this program, or "".
func BuiltWith() string { return builtWithRevision }

// Source returns the folder of dqn's Go module: the copy in an installed runtime, or else the checkout
// that this program was compiled from.
func Source() (string, error) {
	dir, err := Dir()
	if err != nil {
		return "", err
	}
	_, thisFile, _, _ := runtime.Caller(0)
	for _, source := range []string{filepath.Join(dir, "src"), filepath.Join(thisFile, "..", "..", "..")} {
		if _, err := os.Stat(filepath.Join(source, "go.mod")); err == nil {
			return source, nil
		}
	}
	return "", fmt.Errorf("dqn's source is not in %s; run `make install` again", dir)
}

// GoEnvironment returns the variables with which go commands build against the runtime. With -mod=mod, a
// program takes up the modules that a later dqn needs.
func GoEnvironment(revision string) ([]string, error) {
	dir, err := Dir()
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(filepath.Join(dir, "torch", "include")); err != nil {
		return nil, fmt.Errorf("the runtime in %s has no C++ headers; run `make install` again", dir)
	}
	const here = "github.com/dqn/dqn/internal/host"
	variables := []string{
		Variable + "=" + dir,
		"CGO_ENABLED=1",
		fmt.Sprintf(`GOFLAGS=-mod=mod %s -tags=libtorch '-ldflags=-extldflags=-Wl,-z,lazy -X "%[2]s.builtWithRuntime=%s" -X "%[2]s.builtWithRevision=%[4]s"'`, os.Getenv("GOFLAGS"), here, dir, revision),
	}
	expand := strings.NewReplacer("@RUNTIME@", dir, `"`, "", "\n", "")
	for line := range strings.Lines(cgoFlags) {
		variables = append(variables, expand.Replace(line))
	}
	return variables, nil
}
