package replay

// blockSteps is the number of steps whose actions share an allocation.
const blockSteps = 256

// vectorStore holds one actor's continuous actions, by the numbers of their steps. No block is used twice, so a slice
// that it has handed out never changes.
type vectorStore struct {
	dims   int              // 0 where actions are discrete, and then it holds nothing
	blocks queue[[]float32] // block i has the steps from i × blockSteps
}

// put stores the action of the step after the last, or of any step if it is the first.
func (s *vectorStore) put(number int, vector []float32) {
	if s.dims == 0 {
		return
	}
	block := number / blockSteps
	if s.blocks.len() == 0 {
		s.blocks.first, s.blocks.end = block, block
	}
	if block == s.blocks.end {
		s.blocks.push(make([]float32, blockSteps*s.dims))
	}
	copy(s.at(number), vector)
}

// at returns a step's action, or nil where actions are discrete.
func (s *vectorStore) at(number int) []float32 {
	if s.dims == 0 {
		return nil
	}
	block := *s.blocks.at(number / blockSteps)
	return block[number%blockSteps*s.dims:][:s.dims:s.dims]
}

// keepFrom drops the blocks that end before a step.
func (s *vectorStore) keepFrom(number int) { s.blocks.first = min(number/blockSteps, s.blocks.end) }

func (s *vectorStore) bytes() int { return s.blocks.len() * blockSteps * s.dims * 4 }
