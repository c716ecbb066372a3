package plasticity

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/setting"
)

// The values of --reset-method, and those of --reset-target.
const (
	resetWholeLayers, resetReDo = "whole", "redo"
	copyTarget, redrawTarget    = "copy", "redraw"
)

// Settings say when and how layers are redrawn.
type Settings struct {
	Every, Until     int
	At               []int
	AtStages         []int // the starts of the stages that ask for a reset; no setting of its own
	Method, Target   string
	Layers           []string
	Shrink           float64
	Shares           []string // each is PATTERN=SHARE
	KeepMoments      bool
	RestartRate      bool
	InjectAt         int // 0 for never
	DormantThreshold float64
}

// On reports whether there are resets. An injection is none.
func (r *Settings) On() bool { return r.Every > 0 || r.steps() != nil }

// steps returns those at which there is a reset, beside the periodic ones.
func (r *Settings) steps() []int { return slices.Concat(r.At, r.AtStages) }

// Declare declares the settings.
func (r *Settings) Declare(all *setting.Set) {
	first := len(all.All())
	all.Steps(&r.Every, "reset-every", "0", 0, "steps between resets, 0 for none")
	setting.List(all, &r.At, "reset-at", "N,…", "further steps at which to reset", setting.ParseStep)
	all.Steps(&r.Until, "reset-until", "0", 0, "no multiple of --reset-every past this step resets; 0 for no limit").
		When(func() bool { return r.Every > 0 }, "without --reset-every")

	set := all.When(r.On, "without --reset-every or --reset-at")
	setting.Choice(set, &r.Method, "reset-method", resetWholeLayers, []string{resetWholeLayers, resetReDo}, "redraw whole layers, or only their dormant units")
	setting.List(set, &r.Layers, "reset-layers", "NAME,…", "names, prefixes or globs of layers (default: head; under redo, all)",
		func(word string) (string, error) { return setting.Fold(word), nil })
	whole := set.When(func() bool { return r.Method == resetWholeLayers }, "with --reset-method redo")
	whole.Float(&r.Shrink, "reset-shrink", "0", setting.ZeroToBelowOne, "the share of the old weights to keep")
	setting.List(whole, &r.Shares, "reset-shrink-layers", "NAME=X,…", "further layers to reset, or other shares for some, as in trunk=0.5", func(word string) (string, error) {
		pattern, share, err := parseShare(word)
		return pattern + "=" + setting.Text(share), err
	})
	setting.Choice(whole, &r.Target, "reset-target", copyTarget, []string{copyTarget, redrawTarget},
		"the target network copies the online one, or is reset with a draw of its own")
	set.Bool(&r.KeepMoments, "reset-keep-moments", "false", "leave Adam's state as it is")
	for _, s := range all.All()[first:] {
		s.With(setting.ActsAtResets)
	}

	all.Steps(&r.InjectAt, "inject-at", "0", 0, "the step of a plasticity injection, which freezes the head and adds a new one; 0 for none")
	all.Bool(&r.RestartRate, "reset-learning-rate", "true", "a reset of whole layers, or an injection, starts the learning rate's schedule again").
		When(func() bool { return r.On() && r.Method == resetWholeLayers || r.InjectAt > 0 }, "without a reset of whole layers or an injection").
		When(func() bool {
			schedule := all.Lookup("learning-rate-schedule")
			return schedule != nil && !schedule.Is("constant")
		}, "without --learning-rate-schedule")
	all.Float(&r.DormantThreshold, "dormant-threshold", "0.1", setting.ZeroToBelowOne,
		"a unit is dormant up to this share of its layer's mean activity, in the log and for ReDo")
}

func parseShare(word string) (pattern string, share float64, err error) {
	pattern, number, _ := strings.Cut(setting.Fold(word), "=")
	if share, err = strconv.ParseFloat(number, 64); err != nil || !(share >= 0 && share < 1) {
		return "", 0, errors.New("must be a layer's name, =, and a share from 0 to below 1")
	}
	return pattern, share, nil
}

// Due reports whether a reset opens the vector step that follows a boundary.
func (r *Settings) Due(clock agent.Clock, boundary int) bool {
	return clock.Due(boundary, r.Every) && (r.Until == 0 || clock.Multiple(boundary, r.Every) <= r.Until) || clock.Reaches(boundary, r.steps()...)
}

// periodic returns the number of resets that --reset-every makes. None comes at the run's very end.
func (r *Settings) periodic(clock agent.Clock) int {
	if r.Every == 0 {
		return 0
	}
	latest := clock.End - clock.Stride
	if r.Until > 0 {
		latest = min(latest, r.Until)
	}
	return latest / r.Every
}

// AnyFrom reports whether a reset comes at a boundary or after it.
func (r *Settings) AnyFrom(clock agent.Clock, boundary int) bool {
	last := slices.Max(append([]int{r.periodic(clock) * r.Every}, r.steps()...))
	return last > 0 && clock.Boundary(last) >= boundary
}

// Gap returns [agent.Run.ResetGap]. Of the periodic resets it needs only the last two.
func (r *Settings) Gap(clock agent.Clock) (least int) {
	count := r.periodic(clock)
	steps := append(r.steps(), (count-1)*r.Every, count*r.Every, clock.End)
	steps = slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(steps, func(step int) bool { return step <= 0 || step > clock.End }))))
	for i := 1; i < len(steps) && r.Method == resetWholeLayers; i++ {
		if gap := steps[i] - steps[i-1]; i == 1 || gap < least {
			least = gap
		}
	}
	return least
}

// Prepare fills in the default layers, and checks the settings against the agent's network.
func (r *Settings) Prepare(plan agent.Plan, run agent.Run, warn func(string)) error {
	if r.InjectAt > 0 && !plan.Network.Injectable {
		return errors.New("--inject-at needs a network that kit.NetworkSettings laid out, and this agent's is another")
	}
	for flag, steps := range map[string][]int{"reset-at": r.At, "inject-at": {r.InjectAt}} {
		if last := slices.Max(append([]int{0}, steps...)); run.Boundary(last) >= run.End {
			warn(fmt.Sprintf("--%s %d never fires, since the run has ended by then", flag, last))
		}
	}
	if !r.On() {
		return nil
	}
	rollout := run.Stride * plan.Rollout
	if rollout > 0 && r.Method == resetWholeLayers && (r.Every%rollout != 0 || slices.ContainsFunc(r.steps(), func(step int) bool { return run.Boundary(step)%rollout != 0 })) {
		warn(fmt.Sprintf("a reset falls within a rollout, so the next update learns from what the old network played; reset at multiples of %d steps", rollout))
	}
	switch {
	case r.Target == redrawTarget && !plan.HasTarget:
		return errors.New("--reset-target redraw needs a target network, and this agent has none")
	case r.Layers != nil:
	case r.Method == resetReDo:
		r.Layers = []string{"*"}
	default:
		r.Layers = []string{"head"}
	}
	if _, err := r.of(plan.Network); err != nil {
		return err
	}
	if least := ProbeSize(plan.Network) + run.Actors*plan.Window; r.Method == resetReDo && plan.Capacity < least {
		return fmt.Errorf("--reset-method redo finds dormant units on a batch from the replay; --replay-capacity, or a rollout, must be at least %d", least)
	}
	if r.Every > 0 && r.periodic(run.Clock) == 0 {
		warn(fmt.Sprintf("--reset-every %d never fires: no multiple of it comes before the end, within --reset-until", r.Every))
	}
	return nil
}

// of returns the reset of a network.
func (r *Settings) of(net *nn.Network) (Reset, error) {
	reset := Reset{Network: net, Shrink: r.Shrink, Shares: map[int]float64{}, KeepMoments: r.KeepMoments, RedrawTarget: r.Target == redrawTarget}
	layers, err := net.Match(r.Layers)
	if err != nil {
		return reset, fmt.Errorf("--reset-layers: %w", err)
	}
	if r.Method == resetReDo {
		if reset.Layers = slices.DeleteFunc(layers, func(layer int) bool { return !net.Layers[layer].Recyclable() || net.Layers[layer].Part == nn.Auxiliary }); len(reset.Layers) == 0 {
			return reset, fmt.Errorf("--reset-layers %s: ReDo recycles no output layers, residual streams or auxiliary layers", setting.Text(r.Layers))
		}
		return reset, nil
	}
	for _, word := range r.Shares { // a later one overrules an earlier
		pattern, share, _ := parseShare(word) // checked when it was given
		named, err := net.Match([]string{pattern})
		if err != nil {
			return reset, fmt.Errorf("--reset-shrink-layers: %w", err)
		}
		for _, layer := range named {
			layers, reset.Shares[layer] = append(layers, layer), share
		}
	}
	slices.Sort(layers)
	reset.Layers = slices.Compact(layers)
	return reset, nil
}
