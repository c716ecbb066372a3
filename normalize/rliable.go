package normalize

// rliableMinima are the easy minima in which rliable departs from Cobbe et al. (2020).
var rliableMinima = map[string]float64{"jumper": 1, "leaper": 1.5}

// MinMaxRliable is [MinMax] with the table of rliable and openai/train-procgen, whose easy minima
// are 1 for jumper and 1.5 for leaper instead of 3. Use it to compare with figures made by those.
func MinMaxRliable(game, mode string, score float64) float64 {
	low, high := minMax().lookup(mode, game)
	if other, ok := rliableMinima[game]; ok && mode == "easy" {
		low = other
	}
	return (score - low) / (high - low)
}
