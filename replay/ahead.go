package replay

// Ahead returns the k-th step after a transition's first, which is itself at k = 0, and decodes the observation that
// followed that step into next. After a terminal step, next is zeros. It may be nil if not wanted.
//
// If that step has not been played yet, or lies past a terminal step or the episode's end, ok is false and next is
// left alone. The step has no Score and no Frame, and its Vector must not be changed.
func (b *Buffer) Ahead(id ID, k int, next []byte) (step Step, ok bool) {
	a := &b.actors[id.actor]
	if id.number+k >= a.records.end {
		return Step{}, false
	}
	for number := id.number; number < id.number+k; number++ {
		if r := a.records.at(number); r.terminal || r.end {
			return Step{}, false
		}
	}
	r := a.records.at(id.number + k)
	if r.terminal {
		clear(next)
	} else if next != nil {
		c := b.borrowCodec()
		defer b.codecs.Put(c)
		e := a.episodes.at(r.episode)
		a.readStack(e, id.number+k+1-e.firstRecord, next, b.config.Stack, c)
	}
	return Step{Action: int(r.action), Vector: a.vectors.at(id.number + k), Reward: r.reward, Terminal: r.terminal, End: r.end}, true
}
