package ratelimit

import (
	"time"

	"winnow/internal/llm"
)

// Check is a request with no document, which shows whether the endpoint works.
type Check int

// The kinds of check.
const (
	NoCheck Check = iota
	// TaskCheck is the task's request with no document.
	TaskCheck
	// PlainCheck has nothing of the task either.
	PlainCheck
)

// suspect is a response that would reject its document, but that a broken endpoint could also give.
type suspect struct {
	// reply is a bad reply's text. It is "" for a non-answer or a failure.
	reply, refusal string
	// failed says that it is a failure which names no fault of the document's.
	failed bool
	ticket ticket
	ended  time.Time
	// lastStarted is the number of the last call to start before it ended.
	lastStarted uint64
}

func newSuspect(now time.Time, r llm.Response, t ticket, lastStarted uint64) suspect {
	s := suspect{refusal: r.Refusal, ticket: t, ended: now, lastStarted: lastStarted}
	if !r.IsNonAnswer() {
		s.reply, s.failed = r.Reply, r.Failure != nil && r.Reply == ""
	}
	return s
}

// doubt tells documents that are at fault from an endpoint that blames them all, for example by answering
// "Down for maintenance" to each. A few suspects are believed. Many alike in a row raise doubt: then no
// document is sent until a check has passed, and only one that fails again after that is believed.
type doubt struct {
	threshold int

	// last is the latest suspect, and streak the run of those with the same reply.
	last   suspect
	streak streak

	raised, checking bool
	// raisedBy is the reply that last raised doubt.
	raisedBy string
	// lastCheck is the number of the latest check.
	lastCheck uint64

	// latest and latestReply are of the answered call that started last.
	latest      uint64
	latestReply string
	// varied says that the model has given two different replies, so the same reply to all would be a change.
	varied bool
	// workingAt is the start of the latest call that showed the endpoint to work.
	workingAt time.Time
	// answeredAt is when the latest answer arrived, and endedAt when any call last ended.
	answeredAt, endedAt time.Time
}

// answered takes any reply but a non-answer.
func (d *doubt) answered(now time.Time, t ticket, reply string) {
	d.varied = d.varied || d.latest > 0 && reply != d.latestReply
	if d.answeredAt = now; t.number > d.latest {
		d.latest, d.latestReply = t.number, reply
	}
	if !t.isCheck && (d.raised || reply == d.last.reply && reply != "") {
		return
	}
	if t.began.After(d.workingAt) {
		d.workingAt = t.began
	}
	if t.isCheck || d.streak.brokenBy(t.number) {
		d.raised, d.streak = false, streak{}
	}
}

// add takes a suspect, while inFlight other calls are under way.
func (d *doubt) add(s suspect, inFlight int) {
	if d.covers(s) {
		return
	}
	if s.reply != d.last.reply {
		d.streak = streak{}
	}
	d.last = s
	d.streak.extend(s.ticket.number)
	if d.streak.reaches(d.threshold, inFlight) {
		d.raise()
	}
}

func (d *doubt) raise() { d.raised, d.raisedBy = true, d.last.reply }

// covers reports whether a suspect's call was under way while the endpoint was in doubt.
func (d *doubt) covers(s suspect) bool { return d.raised || s.ticket.number <= d.lastCheck }

// unlikeOutage reports whether a suspect cannot come from the outage: it is a reply, and not the one that raised doubt.
func (d *doubt) unlikeOutage(s suspect) bool { return s.reply != "" && s.reply != d.raisedBy }

// decide judges a suspect, if that can be done yet, while some calls are in flight and some wait to start.
func (d *doubt) decide(now time.Time, s suspect, inFlight, waiting int) (confirmed, decided bool) {
	// In an outage, the calls that follow fail in about the time that this one took.
	overdue := now.Sub(d.last.ended) >= answerValidFor+2*s.ended.Sub(s.ticket.began)
	idle := inFlight == 0 && now.Sub(d.endedAt) >= nextDocumentWait
	switch {
	case d.covers(s):
		return d.unlikeOutage(s), true
	case d.latest > s.lastStarted && d.latestReply != s.reply: // a later call got another answer
		return true, true
	case waiting > 0, !overdue && !idle:
		return false, false
	case s.failed:
		return false, true
	default:
		// No later call has been answered. After a time with no answers, an outage may have begun unseen.
		afterSilence := !d.answeredAt.IsZero() && s.ticket.began.Sub(d.answeredAt) > nextDocumentWait
		return s.reply != "" || !afterSilence, true
	}
}

// wants returns the check that must pass before a call's own request is sent.
func (d *doubt) wants(c Call) Check {
	switch {
	case !d.raised && (c.DoubtedAt.IsZero() || d.workingAt.After(c.DoubtedAt)):
		return NoCheck
	case d.last.reply != "":
		return PlainCheck
	default:
		return TaskCheck
	}
}

// leave takes the end of any call.
func (d *doubt) leave(now time.Time, t ticket) {
	d.endedAt, d.checking = now, d.checking && !t.isCheck
}
