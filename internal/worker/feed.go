package worker

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"winnow/internal/config"
	"winnow/internal/extract"
	"winnow/internal/jobs"
	"winnow/internal/store"
)

const (
	// cancelWindow is the window of a cancelled batch, whose jobs need no model.
	cancelWindow = 512
	// Jobs that are sleeping off a backoff leave their place in the window to
	// others, up to this many.
	maxSleepers  = 1024
	closeTimeout = 2 * time.Second
)

// refused stands for a batch's state between the ledger's refusal of a call and the next look.
const refused store.State = "refused"

// feed pulls one batch's messages for one turn, no faster than their jobs can
// start, and runs a goroutine for each.
type feed struct {
	*Worker
	address jobs.Address
	batch   store.BatchID
	task    config.Task
	log     *slog.Logger
	stages  shutdown

	// The dispatcher sets these.
	state atomic.Value // a store.State
	// dismissed asks the feed to end once its jobs have. It may be taken back.
	dismissed atomic.Bool
	// stalled says that the task's models or tools take no calls.
	stalled atomic.Bool
	// contended says that other batches wait for a turn.
	contended *atomic.Bool
	// rivals counts the feeds that share the window of this one's first model.
	rivals *atomic.Int64

	// These belong to the feed's own goroutine until it ends.
	consumer *jobs.Consumer
	// expected is how many more messages the batch is known to have for this turn.
	expected int64
	// foundNoPlace and wasWanted say why it ended.
	foundNoPlace, wasWanted bool

	isOpen atomic.Bool
	// yielding makes jobs that wait for a model or a tool go back to the stream, so that the turn can end.
	yielding atomic.Bool
	trouble  *trouble
	sleepers atomic.Int64
	hand     unackedMessages
	// roomMade and budgetFreed wake the feed and a job that waits for budget.
	roomMade, budgetFreed chan struct{}
	fallbacks             *fallbackWatch
}

// run returns when the turn is over and every job in hand is settled.
func (f *feed) run() {
	holding, dropAll := context.WithCancel(context.Background())
	var keeper, jobsInHand sync.WaitGroup
	keeper.Go(func() { f.hand.keepAlive(holding) })
	for f.stages.fetching.Err() == nil {
		if over := f.turnIsOver(); over && f.hand.size() == 0 {
			break
		} else if over {
			sleep(f.stages.fetching, lookEvery, f.roomMade)
			continue
		}
		err := f.pull(&jobsInHand)
		if f.foundNoPlace = errors.Is(err, jobs.ErrConsumerLimit); f.foundNoPlace && f.hand.size() == 0 {
			break
		} else if err != nil && f.stages.fetching.Err() == nil {
			f.log.Debug("pulling failed", "error", err)
			f.trouble.note(err)
			sleep(f.stages.fetching, lookEvery, nil)
		}
	}
	jobsInHand.Wait()
	dropAll()
	keeper.Wait()

	if f.consumer != nil {
		ctx, cancel := context.WithTimeout(f.stages.writing, closeTimeout)
		defer cancel()
		f.wasWanted = f.consumer.IsPlaceWanted()
		f.consumer.Close(ctx)
	}
}

// turnIsOver reports whether the feed should pull no more.
func (f *feed) turnIsOver() bool {
	timeIsUp := f.dismissed.Load() || f.consumer != nil && f.consumer.IsPlaceWanted() && f.consumer.Age() > turnLength
	f.yielding.Store(timeIsUp && f.stalled.Load())
	return timeIsUp || f.expected <= 0 && f.contended.Load()
}

// pull takes some messages, or waits a short while for them or for room.
func (f *feed) pull(jobsInHand *sync.WaitGroup) error {
	if f.consumer == nil {
		return f.open()
	}
	// Until it arrives, every message must be taken to be of the largest size.
	largest := f.consumer.MaxMessageBytes()
	n := min(int64(f.room()), (f.MaxHeldBytes-f.heldBytes.Load()+largest-1)/largest)
	if f.contended.Load() {
		n = min(n, f.expected) // a pull that is filled returns at once
	}
	if n <= 0 {
		sleep(f.stages.fetching, lookEvery, f.roomMade)
		return nil
	}

	before := f.expected
	err := f.consumer.Pull(int(n), func(d *jobs.Delivery) {
		f.expected--
		f.hand.add(d)
		f.heldBytes.Add(int64(d.Size()))
		jobsInHand.Go(func() {
			f.handle(d)
			f.heldBytes.Add(-int64(d.Size()))
			f.hand.remove(d)
			nudge(f.roomMade)
		})
	})
	if err != nil {
		f.consumer.Leave()
		f.consumer = nil
		f.isOpen.Store(false)
		return err
	}
	f.trouble.note(nil)
	if f.expected == before {
		f.expected = 0 // other workers have the rest
	} else if !f.contended.Load() {
		f.expected = max(f.expected, n) // more may have been published since the turn began
	}
	return nil
}

func (f *feed) open() (err error) {
	if f.consumer, err = f.queue.Consumer(f.stages.fetching, f.address, f.AckWait); err != nil {
		return err
	}
	f.hand.setAckWait(f.consumer.AckWait())
	f.isOpen.Store(true)
	// Workers that kept joining an old consumer in turn would never let it give up its place.
	if f.consumer.Age() > turnLength && f.contended.Load() {
		f.expected = 0
	}
	return nil
}

// room is how many more jobs the feed should take now.
func (f *feed) room() int {
	switch f.batchState() {
	case extract.BatchParked:
		return 0
	case extract.BatchCancelled:
		return cancelWindow - f.hand.size()
	default:
		rivals := max(1, int(f.rivals.Load()))
		share := (f.window(f.task.Policy) + rivals - 1) / rivals
		return share - f.hand.size() + min(int(f.sleepers.Load()), maxSleepers)
	}
}

func (f *feed) batchID() store.BatchID { return f.batch }

func (f *feed) batchState() extract.BatchState {
	switch state := f.state.Load(); {
	case state == store.Cancelled:
		return extract.BatchCancelled
	case state == store.Active && !f.yielding.Load():
		return extract.BatchActive
	default:
		return extract.BatchParked
	}
}
