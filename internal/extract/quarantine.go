package extract

import "fmt"

// A worker's crash interrupts every call that it had in flight, so it proves nothing against
// any one document. A document that was in several crashes runs beside fewer and fewer others,
// and is rejected only if it crashes workers while it runs alone.
const (
	crashesBeforeFewOthers = 2
	crashesBeforeAlone     = 3
	crashesBeforeReject    = 5
)

// Quarantine limits how many other calls a worker may have in flight beside one.
type Quarantine int

// The levels of quarantine, from none to the strictest.
const (
	NoQuarantine Quarantine = iota
	WithFewOthers
	Alone
)

// crashesInARow counts the workers that have died during these calls since a call last completed.
func crashesInARow(attempts []Attempt) int {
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

func quarantineAfter(n int) Quarantine {
	switch {
	case n >= crashesBeforeAlone:
		return Alone
	case n >= crashesBeforeFewOthers:
		return WithFewOthers
	default:
		return NoQuarantine
	}
}

// crashesWorkers gives up on a document that has crashed workers while it ran alone. Otherwise it returns nil.
func crashesWorkers(attempts []Attempt) *giveUp {
	n := crashesInARow(attempts)
	if n < crashesBeforeReject {
		return nil
	}
	message := fmt.Sprintf("%d workers in a row died during this document's call, the last %d with no other call in flight",
		n, n-crashesBeforeAlone)
	return &giveUp{reason: Internal, message: message}
}

// QuarantineOfConversion applies the same rule to a file that was being converted in so many crashes.
func QuarantineOfConversion(crashes int) (Quarantine, *End) {
	if crashes >= crashesBeforeReject {
		return Alone, new(Reject(Unreadable, fmt.Sprintf("%d workers in a row died while they converted this file; it may need more memory than they have", crashes)))
	}
	return quarantineAfter(crashes), nil
}
