package host

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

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

// GoEnvironment returns the variables with which go commands build against the runtime. The cgo flags are
// the Makefile's to the letter, since Go compiles gotch again whenever they differ.
func GoEnvironment(revision string) ([]string, error) {
	dir, err := Dir()
	if err != nil {
		return nil, err
	}
	torch := filepath.Join(dir, "torch")
	if _, err := os.Stat(filepath.Join(torch, "include")); err != nil {
		return nil, fmt.Errorf("the runtime in %s has no C++ headers; run `make install` again", dir)
	}
	const here = "github.com/dqn/dqn/internal/host"
	return []string{
		Variable + "=" + dir,
		"CGO_ENABLED=1",
		fmt.Sprintf("CGO_CXXFLAGS=-O2 -g -gtoggle -w '-I%[1]s/include' '-I%[1]s/include/torch/csrc/api/include' -include '%[2]s/gotch/compat.h'", torch, dir),
		fmt.Sprintf("CGO_LDFLAGS='-L%[2]s/gotch' '-L%[1]s/lib' '-Wl,-rpath,%[1]s/lib'", torch, dir),
		fmt.Sprintf(`GOFLAGS=%s -tags=libtorch '-ldflags=-X "%[2]s.builtWithRuntime=%s" -X "%[2]s.builtWithRevision=%[4]s"'`, os.Getenv("GOFLAGS"), here, dir, revision),
	}, nil
}
