package network

import "fmt"

type design struct {
	trunk        func(*builder)
	headWidth    int
	sharedHidden bool // both dueling streams read one hidden layer
}

var designs = map[string]design{
	"small":  {smallTrunk, 256, true},
	"nature": {natureTrunk, 512, false},
	"impala": {impalaTrunk, 512, false},
	"mlp":    {mlpTrunk, 128, false},
}

// mlpTrunk is for vectors. It would flatten an image.
func mlpTrunk(b *builder) { b.dense("trunk.linear", 128, xavier).relu() }

// smallTrunk is sized to learn Procgen on a laptop.
func smallTrunk(b *builder) {
	b.conv("trunk.conv1", 16, window{4, 4, 0}, reluOrthogonal).relu()
	b.conv("trunk.conv2", 32, window{3, 2, 1}, reluOrthogonal).relu()
	b.conv("trunk.conv3", 32, window{3, 1, 1}, reluOrthogonal).relu()
}

// natureTrunk is that of Mnih et al. (2015).
func natureTrunk(b *builder) {
	b.conv("trunk.conv1", 32, window{8, 4, 0}, xavier).relu()
	b.conv("trunk.conv2", 64, window{4, 2, 0}, xavier).relu()
	b.conv("trunk.conv3", 64, window{3, 1, 0}, xavier).relu()
}

// impalaTrunk is that of Espeholt et al. (2018), as the Procgen papers use it.
func impalaTrunk(b *builder) {
	same := window{3, 1, 1}
	for stage, channels := range []int{16, 32, 32} {
		name := fmt.Sprintf("trunk.stage%d", stage+1)
		b.conv(name+".conv", channels, same, xavier).maxPool(window{3, 2, 1})
		for _, block := range []string{".block1", ".block2"} {
			b.residual(func() {
				b.relu().conv(name+block+".conv1", channels, same, xavier)
				b.relu().conv(name+block+".conv2", channels, same, xavier)
			})
		}
	}
	b.relu()
}
