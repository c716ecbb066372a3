package crew

import "syscall"

// yield offers the core to any other thread that is ready to run, such as a Python worker's.
func yield() { _, _, _ = syscall.RawSyscall(syscall.SYS_SCHED_YIELD, 0, 0, 0) }
