package ratelimit

import (
	"math"
	"time"

	"golang.org/x/time/rate"
)

const (
	// slack is how much unused time a bucket keeps, to make up for late timers. With
	// headroom, it lets no second hold more than one second's worth of the limit.
	slack = 10 * time.Millisecond
	// creditSpan bounds the burst that refunds can add up to.
	creditSpan = 500 * time.Millisecond
	// unitsPerToken scales amounts for the limiter, which counts in integers.
	unitsPerToken = 1000
	// recheck bounds a wait, because a learned pace rises while a call waits.
	recheck = 100 * time.Millisecond
)

// unlimited is the rate of a limit that is not known.
const unlimited = math.MaxFloat64

// bucket is a token bucket that runs on debt: a call may start when nothing is
// owed and is then charged in full, so no call is too large for it.
type bucket struct {
	perSecond float64
	limiter   *rate.Limiter // nil while unlimited
	// credit holds refunds, which a rate.Limiter cannot take.
	credit float64
}

func (b *bucket) setRate(now time.Time, perSecond float64) {
	if perSecond == b.perSecond && b.limiter != nil {
		return
	}
	b.perSecond = perSecond
	if perSecond == unlimited {
		b.limiter, b.credit = nil, 0
		return
	}
	if b.limiter == nil {
		b.limiter = rate.NewLimiter(0, 0)
	}
	b.limiter.SetLimitAt(now, rate.Limit(perSecond*unitsPerToken))
	b.limiter.SetBurstAt(now, int(perSecond*unitsPerToken*slack.Seconds()))
}

// delay is how long until nothing is owed, or until it is worth asking again.
func (b *bucket) delay(now time.Time) time.Duration {
	switch {
	case b.limiter == nil:
		return 0
	case b.perSecond == 0:
		return never
	}
	debt := max(0, -b.limiter.TokensAt(now)/unitsPerToken)
	b.credit = min(b.credit, debt+b.perSecond*creditSpan.Seconds())
	seconds := min((debt-b.credit)/b.perSecond, recheck.Seconds())
	return max(0, time.Duration(seconds*float64(time.Second)))
}

// restart forgets the past and starts from the given debt.
func (b *bucket) restart(now time.Time, debt float64) {
	b.limiter, b.credit = nil, 0
	b.setRate(now, b.perSecond)
	b.charge(now, debt)
}

// charge takes an amount from the bucket, or gives it back if it is negative.
func (b *bucket) charge(now time.Time, amount float64) {
	if b.limiter == nil {
		return
	}
	b.credit -= amount
	if b.credit >= 0 {
		return
	}
	units := int(math.Round(-b.credit * unitsPerToken))
	b.credit = 0
	// A limiter refuses to reserve more than its burst, so lift that for an instant.
	burst := b.limiter.Burst()
	b.limiter.SetBurstAt(now, max(burst, units))
	b.limiter.ReserveN(now, units)
	b.limiter.SetBurstAt(now, burst)
}
