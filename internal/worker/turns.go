package worker

import (
	"maps"
	"slices"
	"time"

	"winnow/internal/store"
)

const (
	// maxFeeds bounds the batches that a worker pulls at once, and so its consumers.
	maxFeeds = 128
	// turnLength is how long a batch is pulled while others wait for its place.
	turnLength = 2 * time.Second
	// feedIdleLife is how long an empty batch keeps a place that no other needs.
	feedIdleLife = 5 * time.Second
)

// line is the batches that wait for a turn: by task, and the one that has waited longest first.
type line map[string][]*watched

func lineUp(batches []*watched) line {
	l := line{}
	for _, b := range batches {
		if b.feed == nil && b.messages > 0 && b.mayGoOn() {
			l[b.address.Task] = append(l[b.address.Task], b)
		}
	}
	for _, ofTask := range l {
		slices.SortFunc(ofTask, func(a, b *watched) int { return a.since.Compare(b.since) })
	}
	return l
}

// next takes the first batch of the task that has the fewest feeds, so that a task with
// thousands of batches holds up no other. It returns nil if none waits.
func (l line) next(feedsByTask map[string]int) *watched {
	var first *watched
	for task, ofTask := range l {
		if first == nil || feedsByTask[task] < feedsByTask[first.address.Task] ||
			feedsByTask[task] == feedsByTask[first.address.Task] && ofTask[0].since.Before(first.since) {
			first = ofTask[0]
		}
	}
	if first != nil {
		task := first.address.Task
		if l[task] = l[task][1:]; len(l[task]) == 0 {
			delete(l, task)
		}
	}
	return first
}

// demand is how many places the line could use. A task that is stalled needs only
// one: that is enough to learn when it can go on, and to reach its cancelled batches.
func (l line) demand(stalls map[string]string) (n int) {
	for task, ofTask := range l {
		if stalls[task] != "" {
			n++
		} else {
			n += len(ofTask)
		}
	}
	return n
}

// endTurns marks the feeds that are to end: those that have nothing to do, and as many of the oldest as there are
// places short. A feed that is slow to end, for a call that takes long, does not keep others from ending.
func endTurns(feeding []*watched, short int, now time.Time) {
	slices.SortFunc(feeding, func(a, b *watched) int { return a.since.Compare(b.since) })
	contended := short > 0
	for _, b := range feeding {
		isEnding := !b.dismissedAt.IsZero()
		idle := b.messages == 0 && (contended || now.Sub(b.lastWork) > feedIdleLife)
		switch {
		case isEnding && contended && now.Sub(b.dismissedAt) > turnLength:
		case !b.mayGoOn() || idle || short > 0 && now.Sub(b.since) > turnLength:
			if short--; !isEnding {
				b.dismissedAt = now
			}
		default:
			b.dismissedAt = time.Time{}
		}
	}
}

// giveTurns decides which feeds end and which start.
func (d *dispatcher) giveTurns() {
	d.line = lineUp(slices.Collect(maps.Values(d.batches)))
	short := d.line.demand(d.stalls) - (d.places - len(d.feeding))
	d.contended.Store(short > 0)
	endTurns(slices.Collect(maps.Keys(d.feeding)), short, time.Now())

	// NATS does not tell its limit, which other workers use up too. So try for more places at each look.
	d.places = min(maxFeeds, 2*d.places+1)
	d.startFeeds()

	// Batches that want more jobs share the window of the model that they start with.
	rivals := map[string]int64{}
	for b := range d.feeding {
		f, ending := b.feed, !b.dismissedAt.IsZero()
		f.dismissed.Store(ending)
		f.stalled.Store(d.stalls[b.address.Task] != "")
		if f.isOpen.Load() {
			d.noPlaceSince = time.Time{}
		}
		if !ending && b.messages > int64(f.hand.size()) {
			rivals[f.task.Policy.Models[0].Name]++
		}
	}
	for model, count := range d.rivals {
		count.Store(rivals[model])
	}
	for b := range d.feeding {
		nudge(b.feed.roomMade)
	}
}

func (d *dispatcher) startFeeds() {
	for len(d.feeding) < d.places && time.Now().After(d.startAfter) && d.stages.fetching.Err() == nil {
		b := d.line.next(d.feedsByTask)
		if b == nil {
			return
		}
		d.start(b)
	}
}

func (d *dispatcher) start(b *watched) {
	task := d.tasks[b.address.Task]
	f := &feed{
		Worker: d.Worker, address: b.address, batch: b.id, task: task, stages: d.stages,
		log:       d.Log.With("task", b.address.Task, "batch", b.address.Batch),
		contended: &d.contended, rivals: d.rivals[task.Policy.Models[0].Name], expected: b.messages,
		trouble: &b.trouble, fallbacks: &b.fallbacks,
		roomMade: make(chan struct{}, 1), budgetFreed: make(chan struct{}, 1),
	}
	f.state.Store(b.state)
	f.rivals.Add(1)
	d.feeding[b] = b.since
	d.feedsByTask[b.address.Task]++
	b.feed, b.since, b.dismissedAt = f, time.Now(), time.Time{}
	go func() {
		f.run()
		d.ended <- b
	}()
}

// takeBack frees the place of a feed that has ended.
func (d *dispatcher) takeBack(b *watched) {
	f, waitedSince := b.feed, d.feeding[b]
	delete(d.feeding, b)
	d.feedsByTask[b.address.Task]--
	f.rivals.Add(-1)
	b.feed, b.since, b.told = nil, time.Now(), store.QueueStatus{}

	if f.wasWanted {
		d.startAfter = time.Now().Add(2 * lookEvery) // long enough for the other process to take the place
	}
	if !f.foundNoPlace {
		d.noPlaceSince = time.Time{}
		return
	}
	b.since = waitedSince
	d.line[b.address.Task] = append([]*watched{b}, d.line[b.address.Task]...)
	d.places = len(d.feeding)
	d.contended.Store(true)
	if d.noPlaceSince.IsZero() {
		d.noPlaceSince = time.Now()
	}
}
