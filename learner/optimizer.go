package learner

import "github.com/dqn/dqn/setting"

// Optimizer describes how a gradient moves the weights: clipping as in torch.nn.utils.clip_grad_norm_,
// and then a step of Adam (Kingma and Ba 2015) or RAdam (Liu et al. 2020), with PyTorch's β = (0.9, 0.999), or of RMSProp.
// Muon takes the place of Adam for the hidden layers' weights. TensorFlow's forms of Adam and RMSProp put ε elsewhere
// than PyTorch's, so settings that were tuned with one do not suit the other.
type Optimizer struct {
	Name            string // a value of --optimizer; empty for Adam
	Rate            Rate
	Epsilon         float64
	MaxGradientNorm float64 // 0: no clipping
	MuonFactor      float64 // multiplies the rate of the weights that Muon moves
}

// The names of the optimisers.
const (
	adam    = "adam"
	radam   = "radam"
	rmsprop = "rmsprop"
	muon    = "muon"

	adamTF    = "adam-tf"
	rmspropTF = "rmsprop-tf"
)

const beta1, beta2 = 0.9, 0.999

// Declare declares the optimiser's settings.
func (o *Optimizer) Declare(set *setting.Set) {
	setting.Choice(set, &o.Name, "optimizer", adam, []string{adam, radam, rmsprop, muon, adamTF, rmspropTF},
		"Adam, its rectified form, RMSProp, Muon for the hidden layers' weights, or TensorFlow's form of Adam or RMSProp").With(setting.OwnsMoments)
	set.Float(&o.MuonFactor, "muon-factor", "1", setting.Positive, "multiplies --learning-rate for the weights that Muon moves").
		When(func() bool { return o.Name == muon }, "without --optimizer muon")
	o.Rate.declare(set)
	set.Float(&o.Epsilon, "adam-epsilon", "1.5e-4", setting.Positive, "the optimiser's ε")
	set.Float(&o.MaxGradientNorm, "max-grad-norm", "10", setting.NonNegative, "clip the global gradient norm here, 0 for never")
}
