package config

import "fmt"

// validate checks what no setting can check alone.
func (r *resolver) validate() error {
	if least := r.BatchSize + r.NumEnvs*(r.MultiStep+1); r.ReplayCapacity < least {
		return fmt.Errorf("--replay-capacity %d cannot hold a batch of %d and the open windows of %d actors; it must be at least %d",
			r.ReplayCapacity, r.BatchSize, r.NumEnvs, least)
	}
	if r.TotalSteps() <= r.Boundary(r.WarmupSteps) {
		r.warn("the run ends within its warm-up of %d steps, so it learns nothing; lower --warmup-steps", r.WarmupSteps)
	}
	if r.timeLimit == 0 && r.MaxEpisodeSteps == 0 {
		r.MaxEpisodeSteps = StandardTimeLimit
	}
	if r.timeLimit > 0 && r.MaxEpisodeSteps >= r.timeLimit {
		r.warn("--max-episode-steps %d has no effect: %s ends its episodes after %d steps", r.MaxEpisodeSteps, r.Env, r.timeLimit)
		r.MaxEpisodeSteps = 0
	}
	if err := r.validateAgent(); err != nil {
		return err
	}
	if err := r.validateLevels(); err != nil {
		return err
	}
	net, err := r.Network(r.spec)
	if err != nil {
		return err
	}
	r.prepareEnvironment()
	return r.validateResets(net)
}
