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

// outageDetector finds an outage that looks like bad documents, as when an endpoint answers
// "Down for maintenance" to each. A few suspects count against their documents. After many alike
// in a row it suspects an outage: then no document is sent until a check has passed, and only
// one that fails again after that counts as at fault.
type outageDetector struct {
	threshold int

	// last is the latest suspect, and alike counts those in a row with the same reply.
	last  suspect
	alike consecutiveFailures

	// suspected says that an outage is suspected, and checking that a check is in flight.
	suspected, checking bool
	// outageReply is the reply of the outage that was last suspected.
	outageReply string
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
func (o *outageDetector) answered(now time.Time, t ticket, reply string) {
	o.varied = o.varied || o.latest > 0 && reply != o.latestReply
	if o.answeredAt = now; t.number > o.latest {
		o.latest, o.latestReply = t.number, reply
	}
	if !t.isCheck && (o.suspected || reply == o.last.reply && reply != "") {
		return
	}
	if t.began.After(o.workingAt) {
		o.workingAt = t.began
	}
	if t.isCheck || o.alike.brokenBy(t.number) {
		o.suspected, o.alike = false, consecutiveFailures{}
	}
}

// add takes a suspect, while inFlight other calls are under way.
func (o *outageDetector) add(s suspect, inFlight int) {
	if o.covers(s) {
		return
	}
	if s.reply != o.last.reply {
		o.alike = consecutiveFailures{}
	}
	o.last = s
	o.alike.extend(s.ticket.number)
	if o.alike.reaches(o.threshold, inFlight) {
		o.suspectOutage()
	}
}

func (o *outageDetector) suspectOutage() { o.suspected, o.outageReply = true, o.last.reply }

// covers reports whether a suspect's call was under way while an outage was suspected.
func (o *outageDetector) covers(s suspect) bool { return o.suspected || s.ticket.number <= o.lastCheck }

// unlikeOutage reports whether a suspect cannot come from the outage: it is a reply, and not the outage's.
func (o *outageDetector) unlikeOutage(s suspect) bool {
	return s.reply != "" && s.reply != o.outageReply
}

// decide judges a suspect, if that can be done yet, while some calls are in flight and some wait to start.
func (o *outageDetector) decide(now time.Time, s suspect, inFlight, waiting int) (confirmed, decided bool) {
	// In an outage, the calls that follow fail in about the time that this one took.
	overdue := now.Sub(o.last.ended) >= answerValidFor+2*s.ended.Sub(s.ticket.began)
	idle := inFlight == 0 && now.Sub(o.endedAt) >= nextDocumentWait
	switch {
	case o.covers(s):
		return o.unlikeOutage(s), true
	case o.latest > s.lastStarted && o.latestReply != s.reply: // a later call got another answer
		return true, true
	case waiting > 0, !overdue && !idle:
		return false, false
	case s.failed:
		return false, true
	default:
		// No later call has been answered. After a time with no answers, an outage may have begun unseen.
		afterSilence := !o.answeredAt.IsZero() && s.ticket.began.Sub(o.answeredAt) > nextDocumentWait
		return s.reply != "" || !afterSilence, true
	}
}

// wants returns the check that must pass before a call's own request is sent.
func (o *outageDetector) wants(c Call) Check {
	switch {
	case !o.suspected && (c.UnconfirmedAt.IsZero() || o.workingAt.After(c.UnconfirmedAt)):
		return NoCheck
	case o.last.reply != "":
		return PlainCheck
	default:
		return TaskCheck
	}
}

// leave takes the end of any call.
func (o *outageDetector) leave(now time.Time, t ticket) {
	o.endedAt, o.checking = now, o.checking && !t.isCheck
}
