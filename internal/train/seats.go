package train

import (
	"errors"
	"slices"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/environment"
)

// seats are a vector of games in which each place can change its task. A game is opened when it is first needed.
// Different places may be used at once.
type seats struct {
	*envwrap.Vector
	policy *policy
	tasks  []int                      // the one in use, by place
	idle   []map[int]*envwrap.Wrapped // by place, and then by task
}

// openSeats returns n places, at the first task.
func (p *policy) openSeats(n int) (_ *seats, err error) {
	s := &seats{policy: p, tasks: make([]int, n)}
	for range n {
		s.idle = append(s.idle, map[int]*envwrap.Wrapped{})
	}
	threads := p.threads
	if p.settings.Env.Family() != environment.Procgen { // calls into Python only wait, and those that wait together make a batch
		threads = nil
	}
	s.Vector, err = envwrap.NewVector(func() (envwrap.Env, error) { return s.open(0) }, s.wrapping(0), n, threads)
	return s, err
}

func (s *seats) open(task int) (envwrap.Env, error) {
	return s.policy.host.OpenEnv(s.policy.settings.Course.Tasks[task].Env)
}

func (s *seats) wrapping(task int) envwrap.Options {
	options := s.policy.settings.Course.Tasks[task].Env.Wrapping()
	options.FrameStack = s.policy.settings.stack
	return options
}

// use gives a place the game of a task.
func (s *seats) use(place, task int) error {
	if s.tasks[place] == task {
		return nil
	}
	game := s.idle[place][task]
	if game == nil {
		opened, err := s.open(task)
		if err != nil {
			return err
		}
		game = envwrap.Wrap(opened, s.wrapping(task))
	}
	delete(s.idle[place], task)
	s.idle[place][s.tasks[place]] = s.Replace(place, game)
	s.tasks[place] = task
	return nil
}

// useOnly gives every place the game of one task, and closes all others.
func (s *seats) useOnly(task int) error {
	for place := range s.Len() {
		if err := s.use(place, task); err != nil {
			return err
		}
	}
	return s.closeIdle(nil)
}

// closeIdle closes the games that are not in use, but for those of some tasks.
func (s *seats) closeIdle(keep []int) (err error) {
	for _, games := range s.idle {
		for task, game := range games {
			if !slices.Contains(keep, task) {
				err = errors.Join(err, game.Close())
				delete(games, task)
			}
		}
	}
	return err
}

// Close closes every game.
func (s *seats) Close() error { return errors.Join(s.closeIdle(nil), s.Vector.Close()) }
