package rundir

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"strings"
	"testing"
)

// A test's binary has no revision, as a program outside a repository has none.
func TestABuildWithoutARevisionIsKnownByItsDigest(t *testing.T) {
	program, err := os.ReadFile(os.Args[0])
	if err != nil {
		t.Fatal(err)
	}
	sum := sha256.Sum256(program)
	if p, want := ThisPlatform("cpu"), hex.EncodeToString(sum[:6]); p.Build.Code != want || !strings.Contains(p.String(), want) {
		t.Errorf("the platform is %v, and the program's digest %s", p, want)
	}
}

func TestThePlatformHasWhatNarrowsTheInstructionSet(t *testing.T) {
	for _, variable := range []string{"ATEN_CPU_CAPABILITY", "ONEDNN_MAX_CPU_ISA", "MKL_ENABLE_INSTRUCTIONS"} {
		t.Setenv(variable, "")
		before := ThisPlatform("cpu").String()
		t.Setenv(variable, "avx2")
		if after := ThisPlatform("cpu").String(); after == before || !strings.Contains(after, variable+"=avx2") {
			t.Errorf("with %s the platform is %s", variable, after)
		}
	}
}
