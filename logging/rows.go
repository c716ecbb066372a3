// Package logging is the format of a run's metrics.jsonl: its rows, a writer and a reader.
// docs/log.md defines every field.
package logging

// Format is the version of the log. New fields and row types do not change it.
const Format = 1

// Row is a pointer to one of the row types.
type Row interface {
	// Head returns the fields that every row has.
	Head() *Header
	rowType() string
}

// Header begins every row. Only Run and Time differ between two runs of one command.
type Header struct {
	Type string `json:"type"`
	Run  string `json:"run"`
	// Env is the game of a row that is about one task. Otherwise it lists the games that the run trains on.
	Env string `json:"env"`
	// Task names the task that the row is about, in a run that has several.
	Task string  `json:"task,omitempty"`
	Seed int     `json:"seed"`
	Step int     `json:"step"` // environment steps
	Time float64 `json:"time"` // seconds that the run has been running
}

// Head implements [Row].
func (h *Header) Head() *Header { return h }

// The splits of the levels.
const (
	SplitTrain      = "train"
	SplitValidation = "validation"
	SplitTest       = "test"
)

// The phases of an episode.
const (
	PhaseTrain = "train"
	PhaseEval  = "eval"
)

// What sets off an evaluation.
const (
	TriggerPeriodic    = "periodic"
	TriggerBaseline    = "baseline" // only in Confusion rows, of the random policy's episodes before any learning
	TriggerFinal       = "final"
	TriggerBeforeReset = "before-reset"
	TriggerAfterReset  = "after-reset"
	TriggerStage       = "stage" // the end of a stage that another follows
	TriggerSaved       = "saved" // a later command, which played saved weights
)

// Config is the first row. Another follows when a run is extended or loses its replay, and the
// last one holds.
type Config struct {
	Header
	Format   int            `json:"format"`
	Build    Build          `json:"build"`
	Settings map[string]any `json:"settings"` // the learning settings, by flag name
	// ReplayEmptiedAt lists the steps at which the run went on without its replay.
	ReplayEmptiedAt []int `json:"replay_emptied_at,omitempty"`
	// Repetition, if it is there, says that the levels are a few episodes over and over, so that no split is unseen.
	Repetition string `json:"repetition,omitempty"`
	// Name is the run's --name, or its variant's in a sweep.
	Name string `json:"name,omitempty"`
	// Parents lists the runs that this one came from, the earliest first.
	Parents []Parent `json:"parents,omitempty"`
	// Tasks and Stages are there if the run has more than one of either. Only the stages that it reaches are listed.
	Tasks  []Task  `json:"tasks,omitempty"`
	Stages []Stage `json:"stages,omitempty"`
}

// Task is a game with its settings and its training levels.
type Task struct {
	Name string `json:"name"` // the same in every run that has this task
	Env  string `json:"env"`
	// Settings are those in which a run's tasks may differ. They replace the run's own, which are its first task's.
	Settings   map[string]any `json:"settings"`
	Repetition string         `json:"repetition,omitempty"`
}

// Stage is a stretch of a run, which lasts until the next begins.
type Stage struct {
	Start        int       `json:"start"`
	Tasks        []string  `json:"tasks"` // that it trains on
	Weights      []float64 `json:"weights"`
	Reset        bool      `json:"reset,omitempty"`
	ClearsReplay bool      `json:"clears_replay,omitempty"`
}

// What ends a run early. Each is the name of a setting.
const (
	EndedAtReturn   = "end-at-return"
	EndedByPatience = "end-patience"
)

// EarlyEnd says that the run ends at this step, before its --steps. The final evaluation follows.
type EarlyEnd struct {
	Header
	Cause string `json:"cause"`
	Score Number `json:"score"` // on validation
}

// What a run took from its parent.
const (
	TookEverything = "everything" // it is a branch, whose log begins with a copy of the parent's rows
	TookWeights    = "weights"    // it began at step 0, with the parent's weights
)

// Parent is a run that another came from.
type Parent struct {
	Run  string `json:"run"`
	Env  string `json:"env"`
	Step int    `json:"step"` // the parent's step at which it was taken
	Took string `json:"took"`
	// Settings holds the parent's values of the learning settings in which the two differ.
	Settings map[string]any `json:"settings"`
}

// Build identifies the code of a binary. Revision and Modified are null if it was built outside a checkout.
type Build struct {
	Revision *string `json:"revision"`
	Modified *bool   `json:"modified"`
	// Code is a digest of the executable, where no unmodified revision says what is in it.
	Code string `json:"code,omitempty"`
}

// Normalized is a return on the published scales.
type Normalized struct {
	PPO    Number `json:"ppo_normalized"`
	MinMax Number `json:"minmax_normalized"`
	Human  Number `json:"human_normalized"`
}

// Episode is one finished episode.
type Episode struct {
	Header
	Phase   string  `json:"phase"`
	Trigger string  `json:"trigger,omitempty"`
	Split   string  `json:"split"`
	Level   int     `json:"level"`
	Length  int     `json:"length"`
	End     string  `json:"end"`
	Return  float64 `json:"return"` // raw
	Normalized
	// These four are in the units of the rewards that the learner sees.
	StartValue       Number `json:"start_value"`
	DiscountedReturn Number `json:"discounted_return"`
	ValueGap         Number `json:"value_gap"`       // at the first frame
	ValueGapAlong    Number `json:"value_gap_along"` // the mean over all frames
	// Info holds what the game itself reported at the last step, or is nil.
	Info Fields `json:"info,omitempty"`
}

// Lost is a training episode that was cut short, because its game failed or could not be brought back after a resume.
// It has no [Episode] row, and its return counts nowhere.
type Lost struct {
	Header
	Level  int `json:"level"`
	Length int `json:"length"`
}

// Eval sums up one split of an evaluation.
type Eval struct {
	Header
	Split        string `json:"split"`
	Trigger      string `json:"trigger"`
	Episodes     int    `json:"episodes"`
	ReturnMean   Number `json:"return_mean"`
	ReturnMedian Number `json:"return_median"`
	ReturnStd    Number `json:"return_std"`
	ReturnMin    Number `json:"return_min"`
	ReturnMax    Number `json:"return_max"`
	LengthMean   Number `json:"length_mean"`
	Normalized
	TDError           Number `json:"td_error"`
	ValueGapMean      Number `json:"value_gap_mean"`
	ValueGapAlongMean Number `json:"value_gap_along_mean"`
	ReturnSmoothed    Number `json:"return_smoothed"`    // on periodic validation
	Best              *bool  `json:"best"`               // on periodic validation
	GeneralizationGap Number `json:"generalization_gap"` // on test
	// Info holds the means of the episodes' Info.
	Info Fields `json:"info,omitempty"`
}

// Confusion is how well a world model predicted which steps of one split of an evaluation were terminal.
type Confusion struct {
	Header
	Split          string `json:"split"`
	Trigger        string `json:"trigger"`
	Samples        int    `json:"samples"` // steps, of which the next four are shares
	TruePositives  Number `json:"tp"`
	FalsePositives Number `json:"fp"`
	FalseNegatives Number `json:"fn"`
	TrueNegatives  Number `json:"tn"`
	Accuracy       Number `json:"accuracy"`
	Precision      Number `json:"precision"`
	Recall         Number `json:"recall"`
	F1             Number `json:"f1"`
}

// Baseline is a uniformly random policy's result on a split.
type Baseline struct {
	Header
	Split      string `json:"split"`
	Episodes   int    `json:"episodes"`
	ReturnMean Number `json:"return_mean"`
}

// Constant is the result on a split of always taking one action: the one that did best on validation levels.
type Constant struct {
	Header
	Split      string `json:"split"`
	Action     int    `json:"action"`
	Episodes   int    `json:"episodes"`
	ReturnMean Number `json:"return_mean"`
}

// Train sums up the training since the last such row. Its counts run from the start.
type Train struct {
	Header
	Updates      int    `json:"updates"`
	TargetCopies int    `json:"target_copies"`
	Episodes     int    `json:"episodes"`
	Epsilon      Number `json:"epsilon"`
	Loss         Number `json:"loss"`
	GradNorm     Number `json:"grad_norm"`
	QMean        Number `json:"q_mean"`
	AdvantageMax Number `json:"advantage_max"`
	AdvantageMin Number `json:"advantage_min"`
	ReturnMean   Number `json:"return_mean"` // of the last 100 episodes

	RewardScale   Number `json:"reward_scale"`
	RewardMean    Number `json:"reward_mean"`
	RewardStd     Number `json:"reward_std"`
	RewardMin     Number `json:"reward_min"`
	RewardMax     Number `json:"reward_max"`
	RewardNonzero Number `json:"reward_nonzero"`

	ActionEntropy  Number `json:"action_entropy"`
	ActionTopShare Number `json:"action_top_share"`
	GreedyShare    Number `json:"greedy_share"`

	// Each of the rest is there only with the option that it shows at work.
	Uncertainty    Number `json:"uncertainty,omitzero"`
	RepeatShare    Number `json:"repeat_share,omitzero"`
	UnstickShare   Number `json:"unstick_share,omitzero"`
	NoiseMagnitude Number `json:"noise_magnitude,omitzero"`
	Beta           Number `json:"beta,omitzero"`
	WeightMean     Number `json:"importance_weight_mean,omitzero"`
	Arm            string `json:"arm,omitempty"`
	ArmCounts      []int  `json:"arm_counts,omitempty"`

	// Extra holds the agent's own fields.
	Extra Fields `json:"-"`
}

// Hook is what one call of a researcher's hook measured.
type Hook struct {
	Header
	Name  string `json:"hook"`
	Extra Fields `json:"-"`
}

// Level is one training level's record so far.
type Level struct {
	Header
	Level             int    `json:"level"`
	Split             string `json:"split,omitempty"` // only where saved weights played it
	Episodes          int    `json:"episodes"`
	ReturnMean        Number `json:"return_mean"`
	ReturnLast        Number `json:"return_last"`
	ValueGapMean      Number `json:"value_gap_mean"`
	ValueGapAlongMean Number `json:"value_gap_along_mean"`
	Score             Number `json:"score"`
	Probability       Number `json:"probability"`
	ReplayShare       Number `json:"replay_share"`
	SampleShare       Number `json:"sample_share"`
}

// Sampler sums up the choice of levels.
type Sampler struct {
	Header
	Entropy                   Number `json:"entropy"`
	SeenFraction              Number `json:"seen_fraction"`
	SampleReturnCorrelation   Number `json:"sample_return_correlation"`
	SampleValueGapCorrelation Number `json:"sample_value_gap_correlation"`
}

// Plasticity measures the network's ability to go on learning.
type Plasticity struct {
	Header
	DormantRatio    Number `json:"dormant_ratio"`
	DeadFraction    Number `json:"dead_fraction"`
	WeightMagnitude Number `json:"weight_magnitude"`
	FeatureRank     Number `json:"feature_rank"`
	WeightRank      Number `json:"weight_rank"`

	// Where a critic is a network of its own, these describe it, and those above describe the actor.
	CriticDormantRatio    Number `json:"critic_dormant_ratio,omitzero"`
	CriticDeadFraction    Number `json:"critic_dead_fraction,omitzero"`
	CriticWeightMagnitude Number `json:"critic_weight_magnitude,omitzero"`
	CriticFeatureRank     Number `json:"critic_feature_rank,omitzero"`
	CriticWeightRank      Number `json:"critic_weight_rank,omitzero"`
	// And these describe a second critic.
	Critic2DormantRatio    Number `json:"critic2_dormant_ratio,omitzero"`
	Critic2DeadFraction    Number `json:"critic2_dead_fraction,omitzero"`
	Critic2WeightMagnitude Number `json:"critic2_weight_magnitude,omitzero"`
	Critic2FeatureRank     Number `json:"critic2_feature_rank,omitzero"`
	Critic2WeightRank      Number `json:"critic2_weight_rank,omitzero"`

	// UnitsReplaced counts those that continual backprop has replaced so far.
	UnitsReplaced Number `json:"units_replaced,omitzero"`
}

// Layer measures one layer's ability to go on learning. A row for each layer follows a Plasticity row.
type Layer struct {
	Header
	Net             string `json:"net"`   // such as q, actor or critic
	Layer           string `json:"layer"` // its name in the saved weights
	DormantRatio    Number `json:"dormant_ratio"`
	DeadFraction    Number `json:"dead_fraction"`
	WeightMagnitude Number `json:"weight_magnitude"`
	GradNorm        Number `json:"grad_norm"`
	// Distance is the Euclidean distance of its weights from those at the run's start.
	Distance Number `json:"distance"`
}

// Reset is one reset of layers.
type Reset struct {
	Header
	Layers             []string `json:"layers"`
	Units              int      `json:"units"` // how many were redrawn
	WeightNormBefore   Number   `json:"weight_norm_before"`
	WeightNormAfter    Number   `json:"weight_norm_after"`
	DormantRatioBefore Number   `json:"dormant_ratio_before"`
	DormantRatioAfter  Number   `json:"dormant_ratio_after"`
	// Injection says that it was a plasticity injection, whose Layers are the new head's.
	Injection bool `json:"injection,omitempty"`
}

// Perf is the cost of the training since the last such row. It differs from run to run.
type Perf struct {
	Header
	StepsPerSecond  Number  `json:"steps_per_second"`
	ActSeconds      float64 `json:"act_seconds"`
	SimulateSeconds float64 `json:"simulate_seconds"`
	SampleSeconds   float64 `json:"sample_seconds"`
	LearnSeconds    float64 `json:"learn_seconds"`
	ReplayBytes     int     `json:"replay_bytes"`
	ReplaySize      int     `json:"replay_size"`
	RSSBytes        Number  `json:"rss_bytes"`
}

func (*Config) rowType() string     { return "config" }
func (*EarlyEnd) rowType() string   { return "early-end" }
func (*Episode) rowType() string    { return "episode" }
func (*Eval) rowType() string       { return "eval" }
func (*Lost) rowType() string       { return "lost" }
func (*Confusion) rowType() string  { return "confusion" }
func (*Baseline) rowType() string   { return "baseline" }
func (*Constant) rowType() string   { return "constant" }
func (*Train) rowType() string      { return "train" }
func (*Hook) rowType() string       { return "hook" }
func (*Level) rowType() string      { return "level" }
func (*Sampler) rowType() string    { return "sampler" }
func (*Plasticity) rowType() string { return "plasticity" }
func (*Layer) rowType() string      { return "layer" }
func (*Reset) rowType() string      { return "reset" }
func (*Perf) rowType() string       { return "perf" }

func blankRows() []Row {
	return []Row{&Config{}, &EarlyEnd{}, &Episode{}, &Lost{}, &Eval{}, &Confusion{}, &Baseline{}, &Constant{}, &Train{}, &Hook{}, &Level{}, &Sampler{}, &Plasticity{}, &Layer{}, &Reset{}, &Perf{}}
}
