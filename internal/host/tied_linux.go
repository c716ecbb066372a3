package host

import "syscall"

// Tied has a child get the signal when the thread that started it ends, even by SIGKILL. In a group
// of its own, it does not hear of Ctrl-C before its parent does.
func Tied(signal syscall.Signal) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: signal}
}
