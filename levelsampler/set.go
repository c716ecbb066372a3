package levelsampler

// Set is a list of distinct levels.
type Set struct {
	first, count int
	listed       []int
	indices      map[int]int // of the listed levels
	parts        []part      // of a union
}

// part is the levels of one task.
type part struct {
	task   int
	levels Set
}

// Range returns the levels first … first + count − 1. It takes no memory, however many they are.
func Range(first, count int) Set { return Set{first: first, count: count} }

// List returns the given levels in their order, without repeats.
func List(levels []int) Set {
	s := Set{indices: map[int]int{}}
	for _, level := range levels {
		if _, repeated := s.indices[level]; !repeated {
			s.indices[level] = s.count
			s.listed = append(s.listed, level)
			s.count++
		}
	}
	return s
}

// Union returns the [Key] of each level of some distinct tasks, one task after another.
func Union(tasks []int, levelsOf func(task int) Set) Set {
	var s Set
	for _, task := range tasks {
		levels := levelsOf(task)
		s.parts, s.count = append(s.parts, part{task, levels}), s.count+levels.Len()
	}
	return s
}

// Len returns the number of levels.
func (s Set) Len() int { return s.count }

// At returns the i-th level, for 0 ≤ i < Len.
func (s Set) At(i int) int {
	for _, p := range s.parts {
		if i < p.levels.Len() {
			return Key(p.task, p.levels.At(i))
		}
		i -= p.levels.Len()
	}
	if s.listed != nil {
		return s.listed[i]
	}
	return s.first + i
}

// Has reports whether a level is in the set.
func (s Set) Has(level int) bool {
	_, ok := s.index(level)
	return ok
}

// index returns the position of a level, and whether it is in the set.
func (s Set) index(level int) (int, bool) {
	switch {
	case s.parts != nil:
		return s.indexInUnion(level)
	case s.listed != nil:
		i, ok := s.indices[level]
		return i, ok
	}
	return level - s.first, level >= s.first && level-s.first < s.count
}

func (s Set) indexInUnion(key int) (int, bool) {
	task, level := SplitKey(key)
	before := 0
	for _, p := range s.parts {
		if p.task == task {
			i, ok := p.levels.index(level)
			return before + i, ok
		}
		before += p.levels.Len()
	}
	return 0, false
}

// Block cuts the set into consecutive blocks of size levels, wrapping round at its end, and returns
// block k, counted from 0. A block holds no level twice, so it is shorter than size if the set is.
func (s Set) Block(k, size int) []int {
	block := make([]int, min(size, s.count))
	for i := range block {
		block[i] = s.At((k*len(block) + i) % s.count)
	}
	return block
}
