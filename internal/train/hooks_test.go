package train_test

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/levelsampler"
	"github.com/dqn/dqn/setting"
)

// counter is a hook that remembers how often it has run, and changes a weight by that.
type counter struct{ calls int }

func (*counter) Every() int { return 70 }

func (c *counter) Run(ctx context.Context, _ int, a agent.Agent) (map[string]float64, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	c.calls++
	state := must(a.Model().State())
	state.Online[0] += float32(c.calls)
	return map[string]float64{"calls": float64(c.calls), "undefined": math.NaN()}, a.Model().Restore(state)
}

func (c *counter) Save(files agent.Files) error { return files.PutJSON("calls", 1, c.calls) }
func (c *counter) Load(files agent.Files) error { return files.GetJSON("calls", 1, &c.calls) }

func extendedLab(t *testing.T) *lab {
	l := newLab(t)
	l.extensions = agent.Extensions{
		Hooks: []agent.Component[agent.Hook]{{Name: "counter", Declare: func(*setting.Set) func(agent.Run) (agent.Hook, error) {
			return func(agent.Run) (agent.Hook, error) { return &counter{}, nil }
		}}},
		LevelScores: []agent.Component[agent.LevelScore]{
			agent.Plain("length", func(episode *levelsampler.Trace) float64 { return float64(len(episode.Values)) }),
			agent.Plain("broken", func(*levelsampler.Trace) float64 { return math.NaN() }),
		},
	}
	return l
}

func TestAHookAndALevelScoreActAndResumeExactly(t *testing.T) {
	const settings = "hooks=counter level-sampler=plr plr-score=length checkpoint-every=90"
	l, unbroken := extendedLab(t), extendedLab(t).train(settings)
	l.brokenUp(settings, 50, rand.New(rand.NewPCG(3, 0)))
	l.equalsRun(unbroken)
	l.equal("the hook's steps", column(l.rows("hook=counter"), "step"), []int{72, 140, 212, 280, 352, 420, 492, 560})
	l.equal("its calls", column(l.rows("hook"), "calls"), []int{1, 2, 3, 4, 5, 6, 7, 8})
	for _, r := range l.rows("level") {
		if r.int("episodes") > 0 && r.int("score") != variedLength(r.int("level")) {
			t.Errorf("the score is not the episode's length in %v", r)
		}
	}
}

func TestComponentsThatAreNotChosenChangeNothing(t *testing.T) {
	extendedLab(t).train("").equalsRun(newLab(t).train(""))
}

func TestAResumeNamesTheComponentThatThisProgramLacks(t *testing.T) {
	for settings, want := range map[string]string{"hooks=counter": "hooks counter has nothing to choose from in this program", "level-sampler=plr plr-score=length": "plr-score length must be one of"} {
		l := extendedLab(t).stopAt(100, settings)
		l.extensions = agent.Extensions{}
		l.expect(l.resume(""), want)
	}
}

func TestALevelScoreThatIsNotANumberStopsTheRun(t *testing.T) {
	l := extendedLab(t)
	l.expect(l.start("level-sampler=plr plr-score=broken"), "--plr-score broken gave an episode on level")
}

func TestRepeatedActionsStillCountTheGamesOwnSteps(t *testing.T) {
	l := newLab(t).train("action-repeat=3 log-every=300")
	l.equal("the steps of the train rows", column(l.rows("train"), "step"), []int{300, 600})
	l.equal("the updates, one every 8 steps after step 48", column(l.rows("train"), "updates"), []int{31, 69})
	played := 0
	for _, r := range l.rows("episode") {
		l.equal("the length", r.int("length"), variedLength(r.int("level")))
		if r["phase"] == "train" {
			played += r.int("length")
		}
	}
	if played > 600 || played < 400 {
		t.Errorf("the episodes that ended have %d steps", played)
	}
}
