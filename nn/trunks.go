package nn

import "fmt"

// Trunk is the part of a network that turns an observation into features, with the kind of head that suits it.
type Trunk struct {
	Build        func(*Builder)
	HeadWidth    int  // the units of a head's hidden layer
	SharedHidden bool // both dueling streams read one hidden layer
	LayerNorm    bool // is on, whatever Config says
	GELU         bool // is the activation function, in the head too, instead of ReLU
}

// Trunks returns the built-in trunks, by name.
func Trunks() map[string]Trunk {
	return map[string]Trunk{
		"mlp":            MLP(128),
		"small":          {Build: smallTrunk, HeadWidth: 256, SharedHidden: true},
		"pooled":         {Build: func(b *Builder) { pooledStages(b, false) }, HeadWidth: 256, SharedHidden: true},
		"pooled-context": {Build: func(b *Builder) { pooledStages(b, true) }, HeadWidth: 256, SharedHidden: true},
		"grid":           {Build: gridTrunk, HeadWidth: 128, SharedHidden: true},
		"nature":         {Build: natureTrunk, HeadWidth: 512},
		"dopamine":       {Build: dopamineTrunk, HeadWidth: 512, SharedHidden: true},
		"hadamax":        {Build: hadamaxTrunk, HeadWidth: 512, LayerNorm: true, GELU: true},
		"impala":         {Build: func(b *Builder) { impalaStages(b, Xavier) }, HeadWidth: 512},
		// Trumpp et al. (2025) average over all positions, so that a feature counts wherever it appears.
		"impoola": {Build: func(b *Builder) { impalaStages(b, Uniform).AveragePool() }, HeadWidth: 256},
		// Clark et al. (2025), in Beyond the Rainbow, pool to 6×6 whatever the frame's size.
		"btr": {Build: func(b *Builder) { impalaStages(b, Uniform).MaxPoolTo(6) }, HeadWidth: 512},
		// Schwarzer et al. (2023), in Bigger, Better, Faster, use it at a width of 4.
		"bbf": {Build: func(b *Builder) { impalaStages(b, Xavier) }, HeadWidth: 2048, SharedHidden: true},
	}
}

// MLP returns the trunk for vectors, which is one layer of some units. It would flatten an image.
func MLP(units int) Trunk {
	return Trunk{Build: func(b *Builder) { b.Dense("linear", units, Xavier).Activate() }, HeadWidth: units}
}

// smallTrunk is the cheapest for images. Its first stride skips over small sprites.
func smallTrunk(b *Builder) {
	b.Conv("conv1", 16, Window{4, 4, 0}, ReLUOrthogonal).Activate()
	b.Conv("conv2", 32, Window{3, 2, 1}, ReLUOrthogonal).Activate()
	b.Conv("conv3", 32, Window{3, 1, 1}, ReLUOrthogonal).Activate()
}

// gridTrunk is for boards of a few cells a side. It has no stride, so it sees every cell.
func gridTrunk(b *Builder) { b.Conv("conv", 16, Window{3, 1, 1}, ReLUOrthogonal).Activate() }

// pooledStages shrinks the image by pooling, which keeps small sprites, and ends in each channel's maximum,
// so that what it learns in one place holds in all. That forgets where things are, and its convolutions see
// only their neighbourhood. So with context, each position is also told where it is, and what lies in its row
// and its column, along which most things in these games move.
func pooledStages(b *Builder, context bool) {
	b.Affine(4, -1.4) // about zero mean and unit variance, on Procgen
	b.Conv("conv1", 16, Window{4, 2, 0}, ReLUOrthogonal).MaxPool(Window{2, 2, 1}).ActivatePlainly()
	b.Conv("conv2", 32, Window{3, 1, 1}, ReLUOrthogonal).MaxPool(Window{2, 2, 0}).ActivatePlainly()
	b.Conv("conv3", 32, Window{3, 1, 1}, ReLUOrthogonal)
	if context {
		b.PositionBias().ActivatePlainly().LineContext("context", Xavier)
	}
	b.ActivatePlainly()
	b.Conv("conv4", 128, Window{1, 1, 0}, ReLUOrthogonal).MaxPoolTo(1).Activate()
}

// natureTrunk is that of Mnih et al. (2015).
func natureTrunk(b *Builder) {
	b.Conv("conv1", 32, Window{8, 4, 0}, Xavier).Activate()
	b.Conv("conv2", 64, Window{4, 2, 0}, Xavier).Activate()
	b.Conv("conv3", 64, Window{3, 1, 0}, Xavier).Activate()
}

// dopamineTrunk is nature as Dopamine has it (Castro et al. 2018). Its convolutions are padded, so an Atari frame
// gives 11×11 positions instead of 7×7.
func dopamineTrunk(b *Builder) {
	b.Conv("conv1", 32, b.padSame(8, 4, 0), Xavier).Activate()
	b.Conv("conv2", 64, b.padSame(4, 2, 0), Xavier).Activate()
	b.Conv("conv3", 64, b.padSame(3, 1, 0), Xavier).Activate()
}

// hadamaxTrunk is that of Kooi et al. (2025). A block multiplies two convolutions of one input, and
// then pools where nature's would stride.
func hadamaxTrunk(b *Builder) {
	for i, block := range []struct{ channels, kernel, pool, stride int }{{32, 8, 4, 4}, {64, 4, 2, 2}, {64, 3, 3, 1}} {
		factor := func(name string) func() {
			return func() {
				b.SameConv(fmt.Sprintf("block%d.%s", i+1, name), block.channels, block.kernel, XavierNormal).Activate()
			}
		}
		b.Product(factor("conv1"), factor("conv2")).SameMaxPool(block.pool, block.stride)
	}
}

// impalaStages is the trunk of Espeholt et al. (2018), as the Procgen papers use it.
func impalaStages(b *Builder, init Init) *Builder {
	same := Window{3, 1, 1}
	for stage, channels := range []int{16, 32, 32} {
		name := fmt.Sprintf("stage%d", stage+1)
		b.Conv(name+".conv", channels, same, init).MaxPool(Window{3, 2, 1})
		for _, block := range []string{".block1", ".block2"} {
			b.Residual(func() {
				b.Activate().Conv(name+block+".conv1", channels, same, init)
				b.Activate().Conv(name+block+".conv2", channels, same, init)
			})
		}
	}
	return b.Activate()
}
