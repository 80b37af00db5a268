package extract

import "fmt"

// A worker's death interrupts every call that it had in flight, so it proves
// nothing against any one document. Suspects are given less and less company,
// and only one that takes its worker down while alone is rejected.
const (
	crashesBeforeFew   = 2
	crashesBeforeAlone = 3
	crashesBeforeEnd   = 5
)

// Quarantine is how many other calls a worker may have in flight beside one.
type Quarantine int

// The kinds of company, from the usual down.
const (
	NoQuarantine Quarantine = iota
	WithFewOthers
	Alone
)

// crashes counts the workers that have died during the job's calls since one last came back.
func crashes(attempts []Attempt) int {
	n := 0
	for _, a := range attempts {
		switch {
		case a.Outcome != Interrupted:
			n = 0
		case a.WorkerDied:
			n++
		}
	}
	return n
}

func companyFor(attempts []Attempt) Quarantine {
	switch n := crashes(attempts); {
	case n >= crashesBeforeAlone:
		return Alone
	case n >= crashesBeforeFew:
		return WithFewOthers
	default:
		return NoQuarantine
	}
}

func (j job) killsWorkers() (End, bool) {
	n := crashes(j.attempts)
	if n < crashesBeforeEnd {
		return End{}, false
	}
	message := fmt.Sprintf("%d workers in a row died during this document's call, the last %d with no other call in flight",
		n, n-crashesBeforeAlone)
	return j.reject(giveUp{reason: Internal, message: message}), true
}
