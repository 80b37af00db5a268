package worker

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"winnow/internal/extract"
	"winnow/internal/jobs"
)

// A feed's window is how many unacknowledged messages it may hold.
const (
	// cancelWindow is the window of a cancelled batch, whose jobs need no model.
	cancelWindow = 512
	// maxSleepers bounds the waiting jobs that lend their place in the window to others.
	maxSleepers = 1024

	closeTimeout = 2 * time.Second
)

// feed pulls one batch's messages for one turn, no faster than their jobs can
// start, and runs a goroutine for each.
type feed struct {
	queue   *jobs.Queue
	claimer *claimer
	exec    *executor
	batch   *activeBatch
	memory  *memoryLimit
	stages  shutdown
	ackWait time.Duration

	// The scheduler sets these.

	// ending asks the feed to end once its jobs have. It may be cleared again.
	ending atomic.Bool
	// stalled says that the task's models or tools take no calls.
	stalled atomic.Bool
	// contended says that other batches wait for a turn.
	contended *atomic.Bool
	// sharers counts the feeds that share the window of this one's first model.
	sharers *atomic.Int64

	// The feed sets these, and the scheduler reads them.

	isOpen  atomic.Bool
	failure *repeatedError
	unacked unackedMessages
	// fetchFailure is that of large documents.
	fetchFailure repeatedError

	// These belong to the feed's own goroutine until it ends.

	consumer *jobs.Consumer
	// expected is how many more messages the batch is known to have for this turn.
	expected int64
	// usualSize is a moving average of the messages' sizes.
	usualSize int
	// hitConsumerLimit and placeWasWanted say why the feed ended.
	hitConsumerLimit, placeWasWanted bool
}

// run returns when the turn is over and every message is acknowledged or given back.
func (f *feed) run() {
	holding, stopHolding := context.WithCancel(context.Background())
	var keeper, handlers sync.WaitGroup
	keeper.Go(func() { f.unacked.keepAlive(holding) })
	for f.stages.fetching.Err() == nil {
		if over := f.turnIsOver(); over && f.unacked.size() == 0 {
			break
		} else if over {
			sleep(f.stages.fetching, pollEvery, f.batch.roomMade)
			continue
		}
		err := f.pull(&handlers)
		if f.hitConsumerLimit = errors.Is(err, jobs.ErrConsumerLimit); f.hitConsumerLimit && f.unacked.size() == 0 {
			break
		} else if err != nil && f.stages.fetching.Err() == nil {
			f.batch.log.Debug("pulling failed", "error", err)
			f.failure.note(err)
			sleep(f.stages.fetching, pollEvery, nil)
		}
	}
	handlers.Wait()
	stopHolding()
	keeper.Wait()

	if f.consumer != nil {
		ctx, cancel := context.WithTimeout(f.stages.writing, closeTimeout)
		defer cancel()
		f.placeWasWanted = f.consumer.IsPlaceWanted()
		f.consumer.Close(ctx)
	}
}

// turnIsOver reports whether the feed should pull no more.
func (f *feed) turnIsOver() bool {
	timeIsUp := f.ending.Load() || f.consumer != nil && f.consumer.IsPlaceWanted() && f.consumer.Age() > turnLength
	f.batch.yielding.Store(timeIsUp && f.stalled.Load())
	return timeIsUp || f.expected <= 0 && f.contended.Load()
}

// pull takes some messages, or waits a short while for them or for room.
func (f *feed) pull(handlers *sync.WaitGroup) error {
	if f.consumer == nil {
		return f.open()
	}
	// Until it arrives, every message must be taken to be of the largest size.
	n := min(int64(f.room()), f.memory.roomFor(f.consumer.MaxMessageBytes()))
	if f.contended.Load() {
		n = min(n, f.expected) // a pull that is filled returns at once
	}
	if n <= 0 {
		sleep(f.stages.fetching, pollEvery, f.batch.roomMade)
		return nil
	}

	before := f.expected
	err := f.consumer.Pull(int(n), func(d *jobs.Delivery) {
		f.expected--
		f.usualSize += (d.Size() - f.usualSize) / 4
		f.unacked.add(d)
		f.memory.messages.Add(int64(d.Size()))
		handlers.Go(func() {
			f.handle(d)
			f.memory.messages.Add(-int64(d.Size()))
			f.unacked.remove(d)
			notify(f.batch.roomMade)
		})
	})
	if err != nil {
		f.consumer.Leave()
		f.consumer = nil
		f.isOpen.Store(false)
		return err
	}
	f.failure.note(nil)
	if f.expected == before {
		f.expected = 0 // other workers have the rest
	} else if !f.contended.Load() {
		f.expected = max(f.expected, n) // more may have been published since the turn began
	}
	return nil
}

func (f *feed) open() (err error) {
	if f.consumer, err = f.queue.Consumer(f.stages.fetching, f.batch.address, f.ackWait); err != nil {
		return err
	}
	f.unacked.setAckWait(f.consumer.AckWait())
	f.isOpen.Store(true)
	// If workers kept joining an old consumer one after another, it would never be deleted to make way for a new one.
	if f.consumer.Age() > turnLength && f.contended.Load() {
		f.expected = 0
	}
	return nil
}

// room is how many more jobs the feed should take now.
func (f *feed) room() int {
	window := f.exec.models.window(&f.batch.task.config.Policy)
	if f.batch.batching.Load() {
		window = max(window, min(batchingWindow, batchingBytes/max(1, f.usualSize)))
	}
	return shareOfWindow(f.batch.state(), window, int(f.sharers.Load()), int(f.batch.sleepers.Load())) - f.unacked.size()
}

// shareOfWindow is how many messages one of the feeds that share a model's window may hold.
func shareOfWindow(state extract.BatchState, window, sharers, sleepers int) int {
	switch state {
	case extract.BatchParked:
		return 0
	case extract.BatchCancelled:
		return cancelWindow
	default:
		sharers = max(1, sharers)
		return (window+sharers-1)/sharers + min(sleepers, maxSleepers)
	}
}
