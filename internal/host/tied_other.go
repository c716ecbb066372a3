//go:build !linux

package host

import "syscall"

// Tied only gives a child a group of its own: the rest needs Linux, and only Linux trains.
func Tied(syscall.Signal) *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
