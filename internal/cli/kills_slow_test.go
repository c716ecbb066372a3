//go:build libtorch && slow

package cli

import "testing"

func TestFiveHundredKillsLoseNothing(t *testing.T) { killTrials(t, 500) }
