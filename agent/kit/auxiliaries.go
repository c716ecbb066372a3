package kit

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/envwrap"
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
	constructors agent.Constructors[agent.AuxiliaryLoss]
}

// Declare declares the settings.
func (a *AuxiliarySettings) Declare(set *setting.Set, parts agent.Extensions) {
	names := agent.Names(parts.Losses)
	setting.List(set, &a.names, "auxiliary", "NAME,…", "further losses that shape the features: "+cmp.Or(strings.Join(names, ", "), "none"),
		func(word string) (string, error) { return setting.ParseChoice(word, names) })
	a.constructors = agent.DeclareAll(set, "auxiliary", parts.Losses, func(name string) bool { return slices.Contains(a.names, name) })
}

// Plan lays out a network with the layers of the chosen losses, and puts both into a plan. It returns the losses.
func (a *AuxiliarySettings) Plan(run agent.Run, layout nn.Config, plan *agent.Plan) (_ *Auxiliaries, err error) {
	all := &Auxiliaries{names: a.names, spec: run.Spec, meter: Meter{}}
	for i, name := range a.names {
		if slices.Index(a.names, name) != i {
			return nil, fmt.Errorf("--auxiliary names %s twice", name)
		}
		loss, err := a.constructors[name](run)
		if err != nil {
			return nil, fmt.Errorf("--auxiliary %s: %w", name, err)
		}
		all.losses = append(all.losses, loss)
		for _, field := range loss.Fields() {
			if slices.ContainsFunc(all.measured, func(other agent.Field) bool { return other.Name == field.Name }) {
				return nil, fmt.Errorf("--auxiliary %s: more than one measurement is called %s", name, field.Name)
			}
			all.measured = append(all.measured, field)
		}
		if predictor, ok := loss.(agent.EndPredictor); ok && all.predictor == nil {
			all.predictor = predictor
		}
	}
	layout.Extend = func(b *nn.Builder) {
		for _, loss := range all.losses {
			all.steps = max(all.steps, loss.Build(b))
		}
	}
	if all.losses != nil {
		plan.Auxiliaries, plan.PredictsEnds = all, all.predictor != nil
	}
	plan.Network, err = nn.New(layout)
	return all, err
}

// Auxiliaries are a run's auxiliary losses, of which there may be none. An agent calls Attach before it opens its
// learner, Fill for each sample, Loss within its own loss, and Measure after each update. The loop does the rest.
type Auxiliaries struct {
	// Scale is that of the agent's actions, in which the losses read them too.
	Scale ActionScale

	names     []string
	losses    []agent.AuxiliaryLoss
	measured  []agent.Field
	predictor agent.EndPredictor // the first of the losses that is one, or nil
	spec      envwrap.Spec
	steps     int

	tables []stepTables
	meter  Meter
}

// stepTables hold one step of every sample's sequence.
type stepTables struct {
	next             *learner.Table[byte]
	actions, numbers *learner.Table[float32]
}

// The columns of a step's table of numbers.
const rewardColumn, playedColumn, continuesColumn, columns = 0, 1, 2, 3

// hasLosses reports whether there is a loss.
func (a *Auxiliaries) hasLosses() bool { return a != nil && a.losses != nil }

func encodeAction(row []float32, action int, vector []float32) {
	clear(row)
	if vector == nil {
		row[action] = 1
	}
	copy(row, vector)
}

// Attach adds to a learner's configuration the tables, the reports and the prediction that the losses need.
func (a *Auxiliaries) Attach(config *learner.Config) {
	if !a.hasLosses() {
		return
	}
	inputs := &config.Objective.Inputs
	a.tables = nil
	for range a.steps {
		a.tables = append(a.tables, stepTables{next: inputs.Observations(), actions: inputs.Floats(agent.ActionSize(a.spec)), numbers: inputs.Floats(columns)})
	}
	for _, field := range a.measured {
		config.Objective.Reports = append(config.Objective.Reports, totalReport(field), countReport(field))
	}
	if a.predictor != nil {
		config.Prediction = learner.Forward{
			Actors: config.Forward.Actors, Players: config.Forward.Players, Compute: a.predictor.PredictEnd, Results: 1, Draws: agent.ActionSize(a.spec),
		}
	}
}

// Fill writes the i-th sample's rows, from the steps that followed a transition. The transforms change
// each of their observations into its first view.
func (a *Auxiliaries) Fill(i int, buffer agent.Replay, id replay.ID, transforms Transforms) {
	if !a.hasLosses() {
		return
	}
	for k, tables := range a.tables {
		next, numbers := tables.next.Row(i), tables.numbers.Row(i)
		step, played := buffer.Ahead(id, k, next)
		encodeAction(tables.actions.Row(i), step.Action, a.Scale.FromGame(step.Vector))
		clear(numbers)
		if !played {
			clear(next)
			continue
		}
		numbers[rewardColumn], numbers[playedColumn] = step.Reward, 1
		if !step.Terminal {
			numbers[continuesColumn] = 1
			transforms.Apply(0, next)
		}
	}
}

// Loss returns a shard's losses with the auxiliary losses added, and adds their measurements to its reports. Features
// are the trained trunk's for the observations, so only a shard that trains the trunk calls this.
func (a *Auxiliaries) Loss(s tensor.Scope, nets learner.Nets, shard learner.Shard, observations, features, losses tensor.Tensor,
	reports learner.Reports) tensor.Tensor {
	if !a.hasLosses() {
		return losses
	}
	batch := agent.Sequences{Observations: observations, Features: features, Member: shard.Batch}
	for _, t := range a.tables {
		numbers := t.numbers.Of(shard)
		batch.Steps = append(batch.Steps, agent.SequenceStep{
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
		addReports(s, reports, flag, loss.Fields(), measured, samples)
	}
	return losses
}

// totalReport and countReport name a measurement's two reports: the values that count, and their counts.
func totalReport(field agent.Field) string { return "total of " + field.Name }
func countReport(field agent.Field) string { return "count of " + field.Name }

// addReports checks a loss's measurements, and adds them to the reports.
func addReports(s tensor.Scope, reports learner.Reports, flag string, fields []agent.Field, measured []agent.Measurement, samples int) {
	if len(measured) != len(fields) {
		panic(tensor.Failure(fmt.Sprintf("%s: Loss must return a measurement for each of its %d Fields, and returned %d", flag, len(fields), len(measured))))
	}
	for i, m := range measured {
		tensor.RequireColumn(m.Values, samples, flag+": Values of "+fields[i].Name)
		if m.Counts == nil {
			m.Counts = s.AddScalar(s.MulScalar(s.Detach(m.Values), 0), 1)
		}
		tensor.RequireColumn(m.Counts, samples, flag+": Counts of "+fields[i].Name)
		reports[totalReport(fields[i])], reports[countReport(fields[i])] = s.Mul(m.Values, m.Counts), m.Counts
	}
}

// Measure adds an update that trained the auxiliary layers to the meter. Only the first samples count.
func (a *Auxiliaries) Measure(net *nn.Network, update learner.Update, samples int) {
	if !a.hasLosses() {
		return
	}
	for _, field := range a.measured {
		values, counts := update.Reports[totalReport(field)], update.Reports[countReport(field)]
		a.meter.addTotal(field.Name, sum(values[:samples]), sum(counts[:samples]))
	}
	for _, name := range a.names {
		norm := 0.0
		for i, t := range net.Tensors {
			if net.NetOf(net.Layers[t.Layer]) == name {
				norm = math.Hypot(norm, float64(update.TensorNorms[i]))
			}
		}
		a.meter.Add(gradientField(name), norm)
	}
}

func gradientField(loss string) string { return strings.ReplaceAll(loss, "-", "_") + "_grad_norm" }

// Report implements [agent.Auxiliaries].
func (a *Auxiliaries) Report(row *logging.Train) {
	a.meter.Report(row, a.measured)
	for _, name := range a.names {
		row.Extra[gradientField(name)] = a.meter.Mean(gradientField(name))
	}
	clear(a.meter)
}

// PredictEnds implements [agent.Auxiliaries]. The model is the learner that the losses were attached to.
func (a *Auxiliaries) PredictEnds(model learner.Model, actors []agent.Actor, decisions []agent.Decision) ([]bool, error) {
	logits, err := model.Predict(Observations(actors), func(i int, row []float32) {
		encodeAction(row, decisions[i].Action, a.Scale.FromGame(decisions[i].Vector))
	})
	ends := make([]bool, len(logits))
	for i, logit := range logits {
		ends[i] = logit[0] > 0
	}
	return ends, err
}

const meterFile, meterVersion = "meter", 2

// Save implements [agent.Stateful].
func (a *Auxiliaries) Save(files agent.Files) error {
	return files.PutJSON(meterFile, meterVersion, a.meter)
}

// Load implements [agent.Stateful].
func (a *Auxiliaries) Load(files agent.Files) error {
	return files.GetJSON(meterFile, meterVersion, &a.meter)
}
