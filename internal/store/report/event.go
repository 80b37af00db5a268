package report

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"winnow/internal/extract"
	"winnow/internal/store/internal/db"
)

// PastEvent is an event in a Story.
type PastEvent struct {
	N     int `json:"n"`
	Round int `json:"round"`
	// After is the N of the last call that came before it, or 0.
	After     int               `json:"after_attempt"`
	Kind      extract.EventKind `json:"kind"`
	Name      string            `json:"name,omitempty"`
	Input     string            `json:"input,omitempty"`
	Prompt    string            `json:"prompt,omitempty"`
	Result    extract.Result    `json:"outcome"`
	Output    string            `json:"output,omitempty"`
	By        string            `json:"answered_by,omitempty"`
	Note      string            `json:"note,omitempty"`
	SourceID  string            `json:"source_id,omitempty"`
	StartedAt time.Time         `json:"started_at"`
	EndedAt   *time.Time        `json:"ended_at"`
}

// Title says in a few words what the event is.
func (e PastEvent) Title() string {
	switch e.Kind {
	case extract.ToolEvent:
		return "tool " + e.Name
	case extract.ApprovalEvent, extract.InterruptionEvent:
		return string(e.Kind) + " of " + e.Name
	case extract.ResendEvent:
		return "approval of more sends"
	case extract.RecoveryEvent:
		return "record from a stored reply"
	default:
		return string(e.Kind)
	}
}

func (r *Reader) addPastEvents(ctx context.Context, story *Story) (err error) {
	story.Events, err = db.LookUp(ctx, r.pool, pgx.RowToStructByPos[PastEvent], `
		SELECT n, round, coalesce(attempt, (SELECT max(n) FROM winnow_private.attempt WHERE job = e.job AND started_at <= e.started_at), 0),
		       kind, coalesce(name, ''), coalesce(input, ''), coalesce(prompt, ''), outcome, coalesce(output, ''),
		       coalesce(answered_by, ''), coalesce(note, ''), coalesce(source_id, ''), started_at, ended_at
		FROM winnow.events e WHERE job = $1 ORDER BY n`, story.Job)
	return err
}

// EventsAfter lists the events that came between a call and the next. 0 stands for the story's start.
func (s *Story) EventsAfter(call int) (events []PastEvent) {
	for _, e := range s.Events {
		if e.After == call {
			events = append(events, e)
		}
	}
	return events
}
