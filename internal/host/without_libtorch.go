//go:build !libtorch

package host

// InstalledGPUs returns no cards: a build without libtorch can use none, so it leaves NVIDIA's library out.
func InstalledGPUs() ([]GPU, error) { return nil, nil }
