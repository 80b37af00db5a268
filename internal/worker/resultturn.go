package worker

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"time"

	"winnow/internal/extract"
	"winnow/internal/jobs"
	"winnow/internal/store"
	"winnow/internal/store/report"
)

const turnTimeout = time.Minute

// takeTurn announces some of what is left, and returns how announcing then stands and how many results it sent.
func (a *Announcer) takeTurn(ctx context.Context) (state store.Announcements, sent int, err error) {
	// This has no time limit: to number a change to a very large batch would reach it at every try.
	if state, err = a.Ledger.Announcements(ctx); err != nil {
		return state, 0, err
	}
	ctx, cancel := context.WithTimeout(ctx, turnTimeout)
	defer cancel()
	if a.firstSeen == nil {
		a.firstSeen = new(state.Last)
	}
	a.Report(state.Left())
	hasWork := state.Left() > 0 || len(state.Pruned) > 0
	// A worker makes the stream at once, so that subscribers need not wait for a first result.
	if hasWork || !state.Off && a.results == nil && a.Ledger.HasWorker() {
		err = a.connect(ctx, state) // before the turn, so that an outage of NATS holds no connection to the ledger
	}
	if hasWork && err == nil {
		var after store.Announcements
		after, err = a.Ledger.Announce(ctx, state.Last, func(state *store.Announcements, read store.ChangeReader) (err error) {
			if len(state.Pruned) > 0 {
				return a.purge(ctx, state)
			}
			sent, err = a.announce(ctx, state, read)
			return err
		})
		if err == nil {
			state = after
			a.Report(state.Left())
		}
	}
	if err != nil && !errors.Is(err, store.ErrAnnouncing) {
		a.disconnect()
	}
	return state, sent, err
}

func (a *Announcer) connect(ctx context.Context, state store.Announcements) (err error) {
	if a.results == nil || !a.results.IsConnected() {
		a.disconnect()
		if a.results, err = a.Connect(ctx); err != nil {
			return err
		}
	}
	if state.Off || len(state.Pruned) > 0 && !a.Ledger.HasWorker() { // to remove results needs no stream
		return nil
	}
	return a.results.Prepare(ctx, retentionOf(state))
}

func retentionOf(a store.Announcements) jobs.Retention {
	return jobs.Retention{Age: a.MaxAge, Bytes: a.MaxBytes}
}

func (a *Announcer) disconnect() {
	if a.results != nil {
		a.results.Close()
		a.results = nil
	}
}

// purge removes the results of pruned batches, and takes a turn of its own. A batch's name may be in use again, and
// a turn that failed later would be taken again: it would remove the new results, and the server would drop their repeats.
func (a *Announcer) purge(ctx context.Context, state *store.Announcements) error {
	for _, batch := range state.Pruned {
		if err := a.results.Purge(ctx, jobs.Address(batch)); errors.Is(err, jobs.ErrKept) {
			a.Log.Warn("the announced results of a pruned batch stay in NATS", "batch", jobs.Address(batch).String(), "why", err)
		} else if err != nil {
			return err
		}
	}
	state.Pruned = nil
	return nil
}

// announce returns nil only when the server has confirmed all that it notes in state as done.
func (a *Announcer) announce(ctx context.Context, state *store.Announcements, read store.ChangeReader) (sent int, err error) {
	for _, span := range planTurn(state) {
		if err := a.results.Prepare(ctx, retentionOf(*state)); err != nil {
			return sent, err
		}
		err := read(span, func(c *report.Change) error {
			if c.Status == extract.Pending { // its end is announced
				return nil
			}
			sent++
			return a.publish(ctx, c)
		})
		if err != nil {
			return sent, err
		}
	}
	return sent, a.results.Flush(ctx)
}

func (a *Announcer) publish(ctx context.Context, c *report.Change) (err error) {
	result := jobs.Result{Address: jobs.Address{Task: c.Task, Batch: c.BatchName}, ID: c.ID, Job: c.Job, Change: c.Position, Sequence: c.Sequence}
	if result.Body, err = a.encode(&c.Outcome); err != nil {
		return err
	}
	if !a.results.Fits(result) {
		result.TooLarge = len(result.Body)
		if result.Body, err = a.encode(standIn{c.ID, c.Status, true, a.ShowCommand(result.Address, c.ID)}); err != nil {
			return err
		}
	}
	return a.results.Publish(ctx, result)
}

// encode writes JSON as an export does. The bytes hold until the next call.
func (a *Announcer) encode(value any) ([]byte, error) {
	a.line.Reset()
	encoder := json.NewEncoder(&a.line)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(a.line.Bytes(), []byte("\n")), err
}

// standIn takes the place of a line that no message can hold.
type standIn struct {
	ID       string         `json:"id"`
	Status   extract.Status `json:"status"`
	TooLarge bool           `json:"too_large"`
	Command  string         `json:"command"`
}
