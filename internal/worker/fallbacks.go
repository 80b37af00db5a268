package worker

import "sync/atomic"

// FallbackRateIsHigh reports whether so many records came from fallback models
// that the first model, or its prompt, needs a look.
func FallbackRateIsHigh(fallbacks, succeeded int64) bool {
	const enoughToJudge, highPercent = 20, 20
	return succeeded >= enoughToJudge && fallbacks*100 > succeeded*highPercent
}

// fallbackRate notices the first time that a batch's fallback rate is high.
type fallbackRate struct {
	succeeded, fallbacks atomic.Int64
	noticed              atomic.Bool
}

func (r *fallbackRate) add(fallback bool) (turnedHigh bool) {
	succeeded := r.succeeded.Add(1)
	return fallback && FallbackRateIsHigh(r.fallbacks.Add(1), succeeded) && r.noticed.CompareAndSwap(false, true)
}
