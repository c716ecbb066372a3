package agent

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/stats"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/replay"
	"github.com/dqn/dqn/setting"
	"github.com/dqn/dqn/tensor"
)

// AuxiliarySettings are --auxiliary, and the settings of its choices.
type AuxiliarySettings struct {
	names        []string
	constructors Constructors[AuxiliaryLoss]
}

// Declare declares the settings.
func (a *AuxiliarySettings) Declare(set *setting.Set, parts Extensions) {
	names := Names(parts.Losses)
	setting.List(set, &a.names, "auxiliary", "NAME,…", "further losses that shape the features: "+cmp.Or(strings.Join(names, ", "), "none"),
		func(word string) (string, error) { return setting.ParseChoice(word, names) })
	a.constructors = DeclareAll(set, "auxiliary", parts.Losses, func(name string) bool { return slices.Contains(a.names, name) })
}

// New returns the chosen losses, and has a network that is about to be laid out make room for them.
func (a *AuxiliarySettings) New(run Run, layout *nn.Config) (*Auxiliaries, error) {
	all := &Auxiliaries{names: a.names, spec: run.Spec, meter: map[string]weightedSum{}}
	for i, name := range a.names {
		if slices.Index(a.names, name) != i {
			return nil, fmt.Errorf("--auxiliary names %s twice", name)
		}
		loss, err := a.constructors[name](run)
		if err != nil {
			return nil, fmt.Errorf("--auxiliary %s: %w", name, err)
		}
		all.losses, all.measured = append(all.losses, loss), append(all.measured, loss.Fields()...)
	}
	layout.Extend = func(b *nn.Builder) {
		for _, loss := range all.losses {
			all.steps = max(all.steps, loss.Build(b))
		}
	}
	return all, nil
}

// Auxiliaries are a run's auxiliary losses, of which there may be none. An agent calls Attach before it opens its
// learner, Fill for each sample, Loss within its own loss, and Measure after each update. The loop does the rest.
type Auxiliaries struct {
	names    []string
	losses   []AuxiliaryLoss
	measured []Field
	spec     envwrap.Spec
	steps    int

	tables      []stepTables
	firstReport int
	meter       map[string]weightedSum
}

// stepTables hold one step of every sample's sequence.
type stepTables struct {
	next             *learner.Table[byte]
	actions, numbers *learner.Table[float32]
}

// The columns of a step's table of numbers.
const rewardColumn, playedColumn, continuesColumn, columns = 0, 1, 2, 3

type weightedSum struct {
	Sum    float64 `json:"sum"`
	Weight float64 `json:"weight"`
}

// Any reports whether there is a loss.
func (a *Auxiliaries) Any() bool { return a != nil && a.losses != nil }

// ActionSize returns the length of an action as a network reads it: one-hot, or the vector itself.
func ActionSize(spec envwrap.Spec) int { return spec.Actions + spec.ActionDims }

func encodeAction(row []float32, action int, vector []float32) {
	if clear(row); vector == nil {
		row[action] = 1
	}
	copy(row, vector)
}

// Attach adds to a learner's configuration the tables, the reports and the prediction that the losses need.
func (a *Auxiliaries) Attach(config *learner.Config) {
	if !a.Any() {
		return
	}
	inputs := &config.Objective.Inputs
	a.tables, a.firstReport = nil, config.Objective.Reports
	for range a.steps {
		a.tables = append(a.tables, stepTables{inputs.Observations(), inputs.Floats(ActionSize(a.spec)), inputs.Floats(columns)})
	}
	config.Objective.Reports += 2 * len(a.measured)
	if predictor := a.predictor(); predictor != nil {
		config.Prediction = learner.Forward{Actors: config.Forward.Actors, Compute: predictor.PredictEnd, Results: 1, Draws: ActionSize(a.spec)}
	}
}

// Fill writes the i-th sample's rows, from the steps that followed a transition. If augment is not nil, it changes
// each of their observations.
func (a *Auxiliaries) Fill(i int, buffer Replay, id replay.ID, augment func(observation []byte)) {
	for k := 0; a.Any() && k < len(a.tables); k++ {
		next, numbers := a.tables[k].next.Row(i), a.tables[k].numbers.Row(i)
		step, played := buffer.Ahead(id, k, next)
		encodeAction(a.tables[k].actions.Row(i), step.Action, step.Vector)
		if clear(numbers); !played {
			clear(next)
			continue
		}
		numbers[rewardColumn], numbers[playedColumn] = step.Reward, 1
		if !step.Terminal {
			numbers[continuesColumn] = 1
			if augment != nil {
				augment(next)
			}
		}
	}
}

// Loss returns a shard's losses and reports with those of the auxiliary losses added. Features are the trained
// trunk's for the observations, or nil if the shard does not train that; then nothing is added to the losses.
func (a *Auxiliaries) Loss(s tensor.Scope, nets learner.Nets, shard learner.Shard, observations, features, losses tensor.Tensor,
	reports []tensor.Tensor) (tensor.Tensor, []tensor.Tensor) {
	if !a.Any() {
		return losses, reports
	}
	if features == nil {
		return losses, append(reports, slices.Repeat([]tensor.Tensor{s.MulScalar(s.Detach(losses), 0)}, 2*len(a.measured))...)
	}
	batch := Sequences{Observations: observations, Features: features, Member: shard.Batch}
	for _, t := range a.tables {
		numbers := t.numbers.Of(shard)
		batch.Steps = append(batch.Steps, SequenceStep{
			Actions: t.actions.Of(shard), Next: t.next.Of(shard), Rewards: s.Narrow(numbers, 1, rewardColumn, 1),
			Played: s.Narrow(numbers, 1, playedColumn, 1), Continues: s.Narrow(numbers, 1, continuesColumn, 1),
		})
	}
	samples := losses.Shape()[0]
	for i, loss := range a.losses {
		own, measured := loss.Loss(s, nets, batch)
		flag := "--auxiliary " + a.names[i]
		tensor.RequireColumn(own, samples, flag+": the loss")
		losses = s.Add(losses, own)
		reports = append(reports, reportsOf(s, flag, loss.Fields(), measured, samples)...)
	}
	return losses, reports
}

// reportsOf returns two reports for each of a loss's measurements: the values that count, and their counts.
func reportsOf(s tensor.Scope, flag string, fields []Field, measured []Measurement, samples int) (reports []tensor.Tensor) {
	if len(measured) != len(fields) {
		panic(tensor.Failure(fmt.Sprintf("%s: Loss must return a measurement for each of its %d Fields, and returned %d", flag, len(fields), len(measured))))
	}
	for i, m := range measured {
		tensor.RequireColumn(m.Values, samples, flag+": Values of "+fields[i].Name)
		if m.Counts == nil {
			m.Counts = s.AddScalar(s.MulScalar(s.Detach(m.Values), 0), 1)
		}
		tensor.RequireColumn(m.Counts, samples, flag+": Counts of "+fields[i].Name)
		reports = append(reports, s.Mul(m.Values, m.Counts), m.Counts)
	}
	return reports
}

// Measure adds an update that trained the auxiliary layers to the meter. Only the first samples count.
func (a *Auxiliaries) Measure(net *nn.Network, update learner.Update, samples int) {
	if !a.Any() {
		return
	}
	add := func(field string, value, weight float64) {
		a.meter[field] = weightedSum{a.meter[field].Sum + value, a.meter[field].Weight + weight}
	}
	for k, field := range a.measured {
		values, counts := update.Reports[a.firstReport+2*k], update.Reports[a.firstReport+2*k+1]
		for i := range samples {
			add(field.Name, float64(values[i]), float64(counts[i]))
		}
	}
	for _, name := range a.names {
		norm := 0.0
		for i, t := range net.Tensors {
			if net.NetOf(net.Layers[t.Layer]) == name {
				norm = math.Hypot(norm, float64(update.TensorNorms[i]))
			}
		}
		add(gradientField(name), norm, 1)
	}
}

func gradientField(loss string) string { return strings.ReplaceAll(loss, "-", "_") + "_grad_norm" }

// Report adds the means since the last train row to one, and clears the meter.
func (a *Auxiliaries) Report(row *logging.Train) {
	if !a.Any() {
		return
	}
	if row.Extra == nil {
		row.Extra = logging.Fields{}
	}
	report := func(field string) {
		row.Extra[field] = logging.Num(stats.Ratio(a.meter[field].Sum, a.meter[field].Weight))
	}
	for _, field := range a.measured {
		report(field.Name)
	}
	for _, name := range a.names {
		report(gradientField(name))
	}
	clear(a.meter)
}

func (a *Auxiliaries) predictor() EndPredictor {
	for i := 0; a.Any() && i < len(a.losses); i++ {
		if predictor, ok := a.losses[i].(EndPredictor); ok {
			return predictor
		}
	}
	return nil
}

// PredictsEnds reports whether one of the losses is an [EndPredictor].
func (a *Auxiliaries) PredictsEnds() bool { return a.predictor() != nil }

// PredictEnds returns whether each actor's action is more likely than not to be terminal. The model is the learner
// that the losses were attached to.
func (a *Auxiliaries) PredictEnds(model learner.Model, actors []Actor, decisions []Decision) ([]bool, error) {
	predictor, ok := model.(interface {
		Predict([][]byte, learner.Draw) ([][]float32, error)
	})
	if !ok {
		return nil, fmt.Errorf("the agent's model, a %T, cannot run a prediction", model)
	}
	logits, err := predictor.Predict(Observations(actors), func(i int, row []float32) { encodeAction(row, decisions[i].Action, decisions[i].Vector) })
	ends := make([]bool, len(logits))
	for i, logit := range logits {
		ends[i] = logit[0] > 0
	}
	return ends, err
}

const meterFile, meterVersion = "meter", 1

// Save implements [Stateful].
func (a *Auxiliaries) Save(files Files) error { return files.PutJSON(meterFile, meterVersion, a.meter) }

// Load implements [Stateful].
func (a *Auxiliaries) Load(files Files) error {
	return files.GetJSON(meterFile, meterVersion, &a.meter)
}
