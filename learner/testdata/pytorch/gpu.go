//go:build gpu

package pytorch

func init() { onGPU = true }
