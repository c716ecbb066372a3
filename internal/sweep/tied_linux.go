package sweep

import "syscall"

// tied makes a child checkpoint and end even when the sweep is killed outright. In a group of its
// own it hears of Ctrl-C only from the sweep, which therefore never takes that stop for a failure.
func tied() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
}
