package ratelimit

import (
	"time"

	"winnow/internal/llm"
)

// Check says what a call must send in the place of its document's request.
type Check int

// The kinds of check.
const (
	NoCheck Check = iota
	// TaskCheck is the task's request with no document.
	TaskCheck
	// PlainCheck has nothing of the task either.
	PlainCheck
)

// suspect is a response that blames its document, as an endpoint that is out of order may.
type suspect struct {
	// symptom is a bad reply's text, or "" if the response is void.
	symptom string
	// refusal is the model's words, if it refused.
	refusal string
	// failed says that it is a failure which names no fault of the document's.
	failed bool
	ticket ticket
	ended  time.Time
	// startedBefore is the number of the last call to start before it ended. A later one that is answered is a witness.
	startedBefore uint64
}

func symptomOf(r llm.Response) string {
	if r.IsNonAnswer() {
		return ""
	}
	return r.Reply
}

func (s suspect) void() bool { return s.symptom == "" }

// doubt tells documents that are at fault from an endpoint that blames them all. A few
// suspects are believed. Many in a row raise doubt: then no document is sent until
// a check has passed, and only one that fails again after that is believed.
type doubt struct {
	many int

	// streak is of the latest suspects, which have the same symptom.
	streak      streak
	symptom     string
	refusal     string
	lastSuspect time.Time

	raised, checking bool
	// raisedBy is the symptom that last raised doubt.
	raisedBy string
	// upTo is the number of the last call to start before the latest check.
	upTo uint64

	// latest and latestReply are of the latest-begun call that was answered.
	latest      uint64
	latestReply string
	// varied says that the model has given two different replies, so that one for all is a change.
	varied bool
	// vouchedFrom is the start of the latest call that showed the endpoint to be in order.
	vouchedFrom time.Time
	// answeredAt is when the latest answer arrived, and endedAt when any call last ended.
	answeredAt, endedAt time.Time
}

// answered takes a reply that is not void.
func (d *doubt) answered(now time.Time, t ticket, reply string) {
	d.varied = d.varied || d.latest > 0 && reply != d.latestReply
	if d.answeredAt = now; t.number > d.latest {
		d.latest, d.latestReply = t.number, reply
	}
	if !t.check && (d.raised || reply == d.symptom && reply != "") {
		return
	}
	if t.began.After(d.vouchedFrom) {
		d.vouchedFrom = t.began
	}
	if t.check || d.streak.brokenBy(t.number) {
		d.raised, d.streak = false, streak{}
	}
}

// add takes a suspect, while inFlight other calls are under way.
func (d *doubt) add(s suspect, inFlight int) {
	if d.covers(s) {
		return
	}
	if s.symptom != d.symptom {
		d.symptom, d.streak = s.symptom, streak{}
	}
	d.streak.extend(s.ticket.number)
	d.refusal, d.lastSuspect = s.refusal, s.ended
	if d.streak.reaches(d.many, inFlight) {
		d.raise()
	}
}

func (d *doubt) raise() { d.raised, d.raisedBy = true, d.symptom }

// covers reports whether a suspect's call was under way while the endpoint was in doubt.
func (d *doubt) covers(s suspect) bool { return d.raised || s.ticket.number <= d.upTo }

// rulesOut reports whether an outage cannot be the source of a suspect: it is a reply, and not the one that raised doubt.
func (d *doubt) rulesOut(s suspect) bool { return !s.void() && s.symptom != d.raisedBy }

// decide judges a suspect, if that can be done yet, while some calls are in flight and some wait to start.
func (d *doubt) decide(now time.Time, s suspect, inFlight, waiting int) (confirmed, decided bool) {
	// In an outage, the calls that follow fail in about the time that this one took.
	overdue := now.Sub(d.lastSuspect) >= vouching+2*s.ended.Sub(s.ticket.began)
	idle := inFlight == 0 && now.Sub(d.endedAt) >= linger
	switch {
	case d.covers(s):
		return d.rulesOut(s), true
	case d.latest > s.startedBefore && d.latestReply != s.symptom:
		return true, true
	case waiting > 0, !overdue && !idle:
		return false, false
	case s.failed:
		return false, true
	default:
		// No witness has come. After a spell with no answers, an outage may have begun unseen.
		afterASpell := !d.answeredAt.IsZero() && s.ticket.began.Sub(d.answeredAt) > linger
		return !s.void() || !afterASpell, true
	}
}

// wants returns the check that must pass before a call's own request is sent.
func (d *doubt) wants(c Call) Check {
	switch {
	case !d.raised && (c.DoubtedAt.IsZero() || d.vouchedFrom.After(c.DoubtedAt)):
		return NoCheck
	case d.symptom != "":
		return PlainCheck
	default:
		return TaskCheck
	}
}

// beginCheck holds back every other call until the check with this number has ended.
func (d *doubt) beginCheck(number uint64) { d.checking, d.upTo = true, number }

// leave takes the end of any call.
func (d *doubt) leave(now time.Time, t ticket) {
	d.endedAt, d.checking = now, d.checking && !t.check
}
