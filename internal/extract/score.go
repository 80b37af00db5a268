package extract

// Score is what a calibration makes of a record.
type Score struct {
	Calibration int32
	// Confidence is the probability that each value is right, by its path.
	Confidence map[string]float64
}

// A Scorer gives a job's record its score, or nil if no calibration holds for it. It does no I/O.
type Scorer interface{ Score(End) *Score }
