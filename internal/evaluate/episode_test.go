package evaluate

import (
	"testing"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/envwrap"
)

func TestAReturnCountsTheBonusesThatTheValuesExpect(t *testing.T) {
	var e Episode
	e.Add(agent.Decision{Value: 4, Bonus: 100}, 1, envwrap.Step{Frame: []byte{0}}, 0.5)
	e.Add(agent.Decision{Value: 2, Bonus: 4}, 2, envwrap.Step{End: envwrap.Terminal}, 0.5)
	if first, along := e.Trace.ValueGaps(0.5); first != 0 || along != 0 { // 4 = 1 + ½(4 + 2)
		t.Errorf("a perfect critic has the gaps %v and %v", first, along)
	}
}
