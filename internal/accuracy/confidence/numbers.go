package confidence

import (
	"math"
	"math/rand/v2"
)

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func toNumber(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// mean leaves out what is unknown, and is 0 for no numbers.
func mean(numbers []float64) float64 {
	sum, n := 0.0, 0.0
	for _, x := range numbers {
		if !math.IsNaN(x) {
			sum, n = sum+x, n+1
		}
	}
	return sum / max(n, 1)
}

// highest is at least 0.
func highest(numbers []float64) (most float64) {
	for _, x := range numbers {
		most = max(most, x)
	}
	return most
}

// shuffled shuffles a list in the same way each time.
func shuffled[T any](items []T) []T {
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}
