package host

import (
	"os"
	"syscall"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/shirou/gopsutil/v4/mem"
	"github.com/shirou/gopsutil/v4/process"
)

// MemoryLimit returns the bytes that this process may use: the least of the machine's memory, its cgroup's
// limit and what ulimit -v leaves beside the addresses that are only reserved. It returns 0 if the system does not say.
func MemoryLimit() int {
	limit, _ := memlimit.FromSystem()
	if cgroup, err := memlimit.FromCgroup(); err == nil && (limit == 0 || cgroup < limit) {
		limit = cgroup
	}
	var space syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_AS, &space); err == nil {
		memory := ownMemory()
		limit = min(limit, space.Cur-min(memory.VMS-memory.RSS, space.Cur-1))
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
func ResidentBytes() int { return int(ownMemory().RSS) }

func ownMemory() process.MemoryInfoStat {
	self := process.Process{Pid: int32(os.Getpid())}
	memory, err := self.MemoryInfo()
	if err != nil {
		return process.MemoryInfoStat{}
	}
	return *memory
}
