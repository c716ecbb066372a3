package procgen

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// copyToMemory copies a file for the life of the process, and returns the copy's path. A temporary folder would not do,
// since many clusters forbid running code from there.
func copyToMemory(path string) (string, error) {
	source, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer source.Close()
	descriptor, err := unix.MemfdCreate("libenv.so", unix.MFD_CLOEXEC)
	if err != nil {
		return "", err
	}
	copyPath := fmt.Sprintf("/proc/self/fd/%d", descriptor)
	file, err := os.OpenFile(copyPath, os.O_WRONLY, 0)
	if err == nil {
		_, err = file.ReadFrom(source)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return "", errors.Join(err, unix.Close(descriptor))
	}
	return copyPath, nil
}
