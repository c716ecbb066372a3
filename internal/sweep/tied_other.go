//go:build !linux

package sweep

import "syscall"

// tied has nothing to do: only Linux trains, and elsewhere a sweep is only planned.
func tied() *syscall.SysProcAttr { return nil }
