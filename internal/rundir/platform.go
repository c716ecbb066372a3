package rundir

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/klauspost/cpuid/v2"

	"github.com/dqn/dqn/internal/host"
	"github.com/dqn/dqn/logging"
)

// Platform is what, besides the settings, decides a run's numbers.
type Platform struct {
	Build          logging.Build `json:"build"`
	Versions       Versions      `json:"versions"`
	Device         string        `json:"device"`
	InstructionSet string        `json:"instruction_set"`
}

// Versions are those of the compiler and of the native parts.
type Versions struct {
	Go      string `json:"go"`
	Runtime string `json:"runtime"`
	Python  string `json:"python,omitempty"` // the packages that play Atari or Gymnasium
	// DQN is the revision of dqn inside a researcher's own program, whose Build is the researcher's.
	DQN string `json:"dqn,omitempty"`
}

// ThisPlatform describes the running binary and its machine.
func ThisPlatform(device string) Platform {
	p := Platform{
		Versions:       Versions{Go: runtime.Version(), Runtime: host.Pins(), DQN: host.BuiltWith()},
		Device:         device,
		InstructionSet: instructionSet(),
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, s := range info.Settings {
			switch s.Key {
			case "vcs.revision":
				p.Build.Revision = &s.Value
			case "vcs.modified":
				p.Build.Modified = new(s.Value == "true")
			}
		}
	}
	if p.Build.Modified == nil || *p.Build.Modified {
		p.Build.Code = executableDigest()
	}
	return p
}

// instructionSet names the processor's, with any variable that holds libtorch or its libraries to a narrower one.
func instructionSet() string {
	name := fmt.Sprintf("%s x86-64-v%d", cpuid.CPU.VendorString, cpuid.CPU.X64Level())
	for _, variable := range []string{"ATEN_CPU_CAPABILITY", "ONEDNN_MAX_CPU_ISA", "DNNL_MAX_CPU_ISA", "MKL_ENABLE_INSTRUCTIONS", "MKL_CBWR"} {
		if value := os.Getenv(variable); value != "" {
			name += " " + variable + "=" + value
		}
	}
	return name
}

// executableDigest returns the start of the running program's SHA-256, or "" if that cannot be read.
var executableDigest = sync.OnceValue(func() string {
	file, err := os.Open("/proc/self/exe") // which is still this program after a new build has taken its name
	if err != nil {
		return ""
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return ""
	}
	return fmt.Sprintf("%.6x", hash.Sum(nil))
})

// Revision returns the build in a few words.
func (p Platform) Revision() string {
	b, name := p.Build, "unknown revision"
	if b.Revision != nil {
		name = fmt.Sprintf("%.12s", *b.Revision)
	}
	if b.Modified != nil && *b.Modified {
		name += ", modified"
	}
	if b.Code != "" {
		name += ", code " + b.Code
	}
	return name
}

// Program is [Platform.Revision], with that of the dqn inside a researcher's own program.
func (p Platform) Program() string {
	if p.Versions.DQN != "" {
		return p.Revision() + " on dqn " + p.Versions.DQN
	}
	return p.Revision()
}

func (p Platform) String() string {
	return fmt.Sprintf("%s; %s; %s; %s; %s", p.Program(), p.Versions.Go, strings.TrimSpace(p.Versions.Runtime+" "+p.Versions.Python), p.Device, p.InstructionSet)
}
