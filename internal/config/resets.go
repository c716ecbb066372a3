package config

import (
	"fmt"
	"slices"

	"github.com/dqn/dqn/internal/agent"
	"github.com/dqn/dqn/internal/network"
)

// The methods of resetting.
const (
	ResetWhole = "whole"
	ResetReDo  = "redo"
)

func (c *Config) resets() bool { return c.ResetEvery > 0 }

// Reset describes the run's resets on its network.
func (c *Config) Reset(net *network.Network) (agent.Reset, error) {
	layers, err := net.Match(c.ResetLayers)
	if err != nil {
		return agent.Reset{}, fmt.Errorf("--reset-layers: %w", err)
	}
	if c.ResetMethod == ResetReDo {
		layers = slices.DeleteFunc(layers, func(layer int) bool { return !agent.Recyclable(net.Layers[layer]) })
		if len(layers) == 0 {
			return agent.Reset{}, fmt.Errorf("--reset-layers %s: ReDo recycles neither output layers nor residual streams", Text(c.ResetLayers))
		}
	}
	return agent.Reset{Network: net, Layers: layers, Shrink: c.ResetShrink, KeepMoments: c.ResetKeepMoments}, nil
}

func (r *resolver) validateResets(net *network.Network) error {
	if !r.resets() {
		return nil
	}
	if r.ResetLayers == nil {
		r.ResetLayers = map[string][]string{ResetWhole: {"head"}, ResetReDo: {"*"}}[r.ResetMethod]
	}
	if _, err := r.Reset(net); err != nil {
		return err
	}
	if least := agent.ProbeSize(net) + r.NumEnvs*r.MultiStep; r.ResetMethod == ResetReDo && r.ReplayCapacity < least {
		return fmt.Errorf("--reset-method redo finds dormant units on a batch from the replay; --replay-capacity must be at least %d", least)
	}

	latest := r.TotalSteps() - r.NumEnvs // none fires at the end
	if r.ResetUntil > 0 {
		latest = min(latest, r.ResetUntil)
	}
	resets := latest / r.ResetEvery
	if resets == 0 {
		r.warn("--reset-every %d never fires: no multiple of it comes before the end, within --reset-until", r.ResetEvery)
		return nil
	}
	gap := r.TotalSteps() - resets*r.ResetEvery
	if resets > 1 {
		gap = min(gap, r.ResetEvery)
	}
	// Values travel n steps of the game with each copy of the target.
	reach := float64(r.MultiStep) * float64(gap) * r.TargetTau / float64(r.TargetEvery)
	if horizon := 1 / (1 - r.Gamma); r.ResetMethod == ResetWhole && reach < horizon {
		r.warn("the head cannot recover from a reset: in %d steps values travel %.0f steps of a horizon of %.0f; "+
			"reset less often, set --reset-until, or lower --target-every", gap, reach, horizon)
	}
	return nil
}
