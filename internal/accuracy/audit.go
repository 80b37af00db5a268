package accuracy

import "slices"

// An audit turns the verdicts on a random sample of a batch's documents into an estimate
// for the records that models have given in that batch. A sample stands for the rest only
// while both are treated alike. If only the records that were judged wrong are replayed,
// the sample gets better and the batch does not.

// Treatment is how a document came by its latest outcome.
type Treatment struct {
	// Times counts how often it has been done, over all its revisions.
	Times       int64
	Version     string
	ReplayModel string
}

// Sampled is a document that has been judged.
type Sampled struct {
	Treatment
	// Right is the verdict on its latest record from a model or, if there is none, its latest verdict.
	Right bool
	// EverWrong says that one of its records was judged wrong.
	EverWrong bool
	// Changed says that it has another record by now, which is still to be judged.
	Changed bool
	// NoRecord says that it was done again, and the models gave no record.
	NoRecord bool
	// IsAhead says that a record which was drawn before it still waits for a verdict.
	IsAhead bool
}

// Unsampled is the records that have one treatment and were never judged.
type Unsampled struct {
	Treatment
	// Missed counts those that the sample would hold, had they been there when it was drawn.
	Missed int
}

// Tally is the sample's count. Right over Judged estimates the share of the models' records that is right.
type Tally struct {
	Judged, Right int
	// Changed counts the documents that have a new record. Their earlier verdict counts until that is judged.
	Changed int
	// Missed counts the records that came after the sample was drawn, and must be judged for it to cover them.
	Missed int
	// RightSinceRedone counts the documents that are right by now and still count as wrong,
	// because the rest of the batch was not done again in the same way.
	RightSinceRedone int
	// Ahead counts the verdicts that do not count yet, since an earlier record has none. Hard records
	// take longer and are more often wrong, so the verdicts that come first would flatter the batch.
	Ahead int
}

// Count tallies a sample.
func Count(sample []Sampled, rest []Unsampled) Tally {
	var t Tally
	for _, u := range rest {
		t.Missed += u.Missed
	}
	for _, d := range sample {
		if d.IsAhead {
			t.Ahead++
			continue
		}
		staysWrong := d.EverWrong && slices.ContainsFunc(rest, d.isFavouredOver)
		if d.NoRecord && !staysWrong {
			continue
		}
		t.Judged++
		if d.Changed {
			t.Changed++
		}
		switch {
		case !d.Right:
		case !staysWrong:
			t.Right++
		case !d.NoRecord:
			t.RightSinceRedone++
		}
	}
	return t
}

// DependsOnRest reports whether how the document counts depends on how the records outside the sample were treated.
func (d Sampled) DependsOnRest() bool { return d.EverWrong && (d.Right || d.NoRecord) }

// isFavouredOver reports whether a document was done more often, or in another way, than some records outside the sample.
func (d Sampled) isFavouredOver(u Unsampled) bool {
	return d.Times > u.Times || d.Version != u.Version || d.ReplayModel != u.ReplayModel
}
