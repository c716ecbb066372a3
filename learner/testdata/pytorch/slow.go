//go:build slow

package pytorch

func init() { afresh = true }
