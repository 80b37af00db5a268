package main

import (
	"bytes"
	"context"
	"encoding/json"
	"net/url"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"winnow/bench/internal/rig"
)

// lineKey names a document by the subject of its results and its id.
type lineKey struct{ subject, id string }

// line is what is checked of an export line that a later one may follow: a late bill changes only its cost.
type line struct {
	ID, Status, Reason string
	Record             json.RawMessage
}

func readLine(text string) (l line) {
	_ = json.Unmarshal([]byte(text), &l) // an empty one equals no outcome
	return l
}

// awaitAnnounced waits for running workers. A run must have announced its results before it exited.
func (w *world) awaitAnnounced(ctx context.Context) error {
	return w.await(ctx, "the results to be announced", func() bool {
		rows, _ := query[struct{ Done bool }](ctx, w.db, `
			SELECT position = winnow_private.number_changes() AND coalesce(backlog, '[]') = '[]' FROM winnow_private.announcer`)
		return len(w.slots) == 0 || len(rows) == 1 && rows[0].Done
	})
}

// announcements reads the whole stream of results: each document's messages, in order.
func (w *world) announcements(ctx context.Context) (map[lineKey][]string, error) {
	all := map[lineKey][]string{}
	for read, last := uint64(0), uint64(1); read < last; {
		err := w.insist(ctx, func(ctx context.Context, js jetstream.JetStream) error {
			stream, err := js.Stream(ctx, streamName+"+RESULTS")
			if err != nil {
				return err
			}
			last = stream.CachedInfo().State.LastSeq
			for until := min(last, read+500); read < until; read++ {
				msg, err := stream.GetMsg(ctx, read+1)
				if err != nil {
					return err
				}
				id, _ := url.PathUnescape(msg.Header.Get("Winnow-Id")) // an empty one is no document's
				key := lineKey{msg.Subject, id}
				all[key] = append(all[key], string(msg.Data))
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

// exportLines runs `winnow export` for each batch.
func (w *world) exportLines(ctx context.Context) (map[lineKey]string, error) {
	batches, err := query[struct{ Name string }](ctx, w.db, `SELECT batch FROM winnow.batches`)
	if err != nil {
		return nil, err
	}
	lines := map[lineKey]string{}
	for _, batch := range batches {
		var out bytes.Buffer
		export := w.rig.Winnow([]string{"WINNOW_DATABASE_URL=" + w.db.services.DatabaseURL}, "export", rig.Task, "--batch", batch.Name)
		export.Stdout = &out
		if _, err := w.rig.Run(ctx, export); err != nil {
			return nil, err
		}
		for text := range strings.Lines(out.String()) {
			lines[lineKey{namespace + ".results." + rig.Task + "." + batch.Name, readLine(text).ID}] = strings.TrimSuffix(text, "\n")
		}
	}
	return lines, nil
}

// checkAnnounced relies on each job's ending only once, so any other outcome in a message was never committed.
func (v *verdict) checkAnnounced(e evidence) {
	if len(e.exported) != e.documents {
		v.addf(announced, "%d documents have %d export lines", e.documents, len(e.exported))
	}
	for key, exported := range e.exported {
		if messages := e.announced[key]; len(messages) == 0 {
			v.addf(announced, "document %s was never announced", key.id)
		} else if last := messages[len(messages)-1]; last != exported {
			v.addf(announced, "the last message of document %s is %s, and its export line %s", key.id, last, exported)
		}
	}
	for key, messages := range e.announced {
		v.announcedAgain += len(messages) - 1
		want := readLine(e.exported[key])
		for _, message := range messages {
			if got := readLine(message); want.ID == "" || got.Status != want.Status || got.Reason != want.Reason || !bytes.Equal(got.Record, want.Record) {
				v.addf(announced, "%s has a message that is not the outcome of %q: %s", key.subject, key.id, message)
			}
		}
	}
}
