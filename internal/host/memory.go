package host

import (
	"os"
	"syscall"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/shirou/gopsutil/v4/mem"
	"github.com/shirou/gopsutil/v4/process"
)

// MemoryLimit returns the bytes that this process may use: the least of the machine's memory, its cgroup's
// limit and that of ulimit -v. It returns 0 if the system does not say.
func MemoryLimit() int {
	limit, _ := memlimit.FromSystem()
	if cgroup, err := memlimit.FromCgroup(); err == nil && (limit == 0 || cgroup < limit) {
		limit = cgroup
	}
	var space syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_AS, &space); err == nil {
		limit = min(limit, space.Cur)
	}
	return int(limit)
}

// AvailableMemory returns [MemoryLimit], or the bytes that other programs leave free if those are fewer.
func AvailableMemory() int {
	memory, err := mem.VirtualMemory()
	if err != nil {
		return MemoryLimit()
	}
	return min(MemoryLimit(), int(memory.Available))
}

// ResidentBytes returns this process's resident memory, or 0 if the system does not say.
func ResidentBytes() int {
	self := process.Process{Pid: int32(os.Getpid())}
	memory, err := self.MemoryInfo()
	if err != nil {
		return 0
	}
	return int(memory.RSS)
}
