package app

import (
	"context"
	"errors"
	"fmt"
	"time"

	"winnow/internal/display"
	"winnow/internal/jobs"
	"winnow/internal/local"
	"winnow/internal/worker"
)

// AnnounceChanges has results announced from when the ledger is opened until [Project.Close], if there is a NATS server.
// It is for a front end that changes outcomes, and comes before any use case.
func (p *Project) AnnounceChanges(stop context.Context) {
	p.startAnnouncer = func() {
		if p.hasQueue || p.queue != nil {
			p.finishAnnouncing = p.newAnnouncer().Start(stop)
		}
	}
}

// AnnounceSoon saves a change that was just made from waiting until the announcer next looks.
func (s *services) AnnounceSoon() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ledger != nil {
		s.ledger.NoteChange()
	}
}

func (p *Project) newAnnouncer() *worker.Announcer {
	return &worker.Announcer{
		Ledger: p.ledger, Connect: p.openResults, Log: p.settings.Log,
		ShowCommand: func(address Address, id string) string { return p.CommandAbout("show --json", address, id, "") },
		Report: func(left int64) {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.telemetry.Unannounced(left)
		},
	}
}

// openResults starts the local server only now, so that a command with nothing to announce does without.
func (s *services) openResults(ctx context.Context) (*jobs.Results, error) {
	s.mu.Lock()
	err := s.startLocal(ctx, local.Need{NATS: s.settings.NATS.URL == "" && s.natsURL == ""})
	options := s.natsOptions()
	s.mu.Unlock()
	if err != nil {
		return nil, err
	}
	return jobs.OpenResults(ctx, options, s.ledger.ID())
}

// AnnounceSettings change how results are announced, for every process. What is nil or 0 stays as it is.
type AnnounceSettings struct {
	Off      *bool
	MaxAge   time.Duration
	MaxBytes int64
}

// Announcing is how the announcing of results stands.
type Announcing struct {
	Off bool
	// Stream is nil if there is none.
	Stream *jobs.ResultStream
}

// Announce changes the settings, and announces all that is left.
func (p *Project) Announce(ctx context.Context, change AnnounceSettings) (Announcing, error) {
	turnsOff := change.Off != nil && *change.Off
	if change.MaxAge != 0 && change.MaxAge < time.Second || change.MaxBytes != 0 && change.MaxBytes < 1<<20 {
		return Announcing{}, Invalidf("the stream must keep results for at least 1s, and up to at least 1MiB")
	}
	if !turnsOff && !p.hasQueue && p.settings.DatabaseURL != "" {
		return Announcing{}, Invalidf("results are announced on NATS: give --nats-url too")
	}
	if err := p.open(ctx, local.Need{Postgres: true, NATS: !turnsOff}); err != nil {
		return Announcing{}, err
	}
	if !turnsOff {
		if err := p.queue.Bind(ctx, p.ledger.ID()); err != nil {
			return Announcing{}, err
		}
	}
	if change != (AnnounceSettings{}) {
		if err := p.ledger.SetAnnouncing(ctx, change.Off, change.MaxAge, change.MaxBytes); err != nil {
			return Announcing{}, err
		}
	}
	state, err := p.ledger.Announcements(ctx)
	if err != nil || turnsOff {
		return Announcing{Off: true}, err
	}

	results, err := p.openResults(ctx)
	if err != nil {
		return Announcing{}, err
	}
	defer results.Close()
	if !state.Off {
		if err := results.Prepare(ctx, jobs.Retention{Age: state.MaxAge, Bytes: state.MaxBytes}); err != nil {
			return Announcing{}, err
		}
	}
	if _, err := results.Stream(ctx, jobs.Retention{Age: change.MaxAge, Bytes: change.MaxBytes}); err != nil {
		return Announcing{}, err
	}
	if err := p.newAnnouncer().CatchUp(ctx); err != nil {
		return Announcing{}, fmt.Errorf("announcing results: %w", err)
	}
	stream, err := results.Stream(ctx, jobs.Retention{})
	return Announcing{state.Off, stream}, err
}

// purgeResults removes the results of pruned batches from NATS. What it cannot remove, the next announcer does.
func (p *Project) purgeResults(ctx context.Context) error {
	state, err := p.ledger.Announcements(ctx)
	if err != nil || len(state.Pruned) == 0 {
		return err
	}
	const later = "a worker or `winnow announce` removes them"
	if p.queue != nil {
		err = p.newAnnouncer().Purge(ctx)
	}
	if p.queue == nil || errors.Is(err, jobs.ErrOtherLedger) {
		p.settings.Log.Warn("this command has no way to the announced results, so they stay in NATS until " + later)
		return nil
	} else if err != nil {
		return fmt.Errorf("the database is pruned, but the announced results stay in NATS until %s: %w", later, err)
	}
	return nil
}

// announcingWarning says why changes are not announced, unless a worker is about to.
func (p *Project) announcingWarning(ctx context.Context) string {
	if p.ledger == nil {
		return ""
	}
	state, err := p.ledger.AnnouncementsSoFar(ctx)
	if err != nil || state.Left() == 0 && len(state.Pruned) == 0 {
		return ""
	}
	what := display.Number(state.Left()) + " " + display.Plural(state.Left(), "result is", "results are") + " not announced yet"
	if state.Left() == 0 {
		what = "the announced results of a pruned batch are still in NATS"
	}
	command := "winnow announce" + p.Flags()
	if state.Trouble != "" {
		return fmt.Sprintf("%s: %s. Workers and `%s` try again", what, state.Trouble, command)
	}
	if fleet, err := worker.Running(ctx, p.ledger); err != nil || len(fleet) > 0 {
		return ""
	}
	return fmt.Sprintf("%s. Start a worker, or run `%s`", what, command)
}
