//go:build !libtorch

package agent

// Open returns [ErrNoLibtorch].
func Open(Config) (Learner, error) { return nil, ErrNoLibtorch }

// Inspect returns [ErrNoLibtorch].
func Inspect(string) (library, device string, err error) { return "", "", ErrNoLibtorch }
