package levelsampler

// Key returns one number for a level of one of a run's tasks, so that whatever goes by level can go by both. The
// levels of task 0 are their own keys.
func Key(task, level int) int { return task<<levelBits | level }

// SplitKey is the inverse of [Key].
func SplitKey(key int) (task, level int) { return key >> levelBits, key & (1<<levelBits - 1) }

const levelBits = 32
