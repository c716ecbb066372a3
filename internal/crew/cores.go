package crew

import "runtime"

// cores is read before OnCores can change it. Go's own default honours the process's affinity and its cgroup's limit.
var cores = runtime.GOMAXPROCS(0)

// Cores returns how many cores the process may use.
func Cores() int { return cores }

// OnCores returns a crew for work that is mostly in C. It has no more threads than there are cores, since those would only
// wait for each other.
//
// It also gives Go's scheduler one slot more than that. With none idle, Go takes the slot away from every call into C that
// lasts 20 µs, and wakes another thread to look for work. That costs a fifth of a run's speed.
func OnCores(threads int) *Crew {
	runtime.GOMAXPROCS(cores + 1)
	return New(min(threads, cores))
}
