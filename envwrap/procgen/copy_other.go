//go:build !linux

package procgen

import "errors"

func copyToMemory(string) (string, error) { return "", errors.ErrUnsupported }
