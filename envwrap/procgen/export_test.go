package procgen

import (
	"sync"

	"github.com/dqn/dqn/envwrap"
)

var alone sync.Map // by scenery: a function that loads a library with no other

// NewWithOnlyItsScenery is New as it is for the first game in a process.
func NewWithOnlyItsScenery(config Config) (envwrap.Env, error) {
	own := games[config.Game].scenery
	load, _ := alone.LoadOrStore(own, sync.OnceValues(func() (*library, error) { return loadLibrary([]scenery{own}, true) }))
	library, err := load.(func() (*library, error))()
	return &env{config: config, library: library}, err
}
