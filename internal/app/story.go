package app

import (
	"context"
	"fmt"
	"strings"

	"winnow/internal/display"
)

// Story returns all that the ledger knows of a document. An empty part of the address
// matches all, and a revision of 0 is the latest. Exactly one batch must have the id.
func (p *Project) Story(ctx context.Context, match Address, id string, revision int) (*Story, error) {
	if err := p.openExisting(ctx, ledgerOnly); err != nil {
		return nil, err
	}
	stories, err := p.ledger.Reports.Stories(ctx, match.Task, match.Batch, id, revision)
	switch {
	case err != nil:
		return nil, err
	case len(stories) == 0 && revision > 0:
		return nil, notFoundf("the ledger has no revision %d of a document with the id %q; without --revision, this says how many it has", revision, id)
	case len(stories) == 0:
		return nil, notFoundf("the ledger has no document with the id %q; one that is still queued is not in it yet", id)
	case len(stories) > 1:
		var choices []string
		for _, s := range stories {
			choices = append(choices, fmt.Sprintf("  --task %s --batch %s", s.Task, s.Batch))
		}
		return nil, Invalidf("several batches have a document with the id %q. Add one of:\n%s", id, strings.Join(choices, "\n"))
	default:
		return stories[0], nil
	}
}

// ValueNotes say in a few words each what is known of a value.
func ValueNotes(v FieldValue) (notes []string) {
	if v.Held {
		notes = append(notes, "held")
	}
	if v.Confidence != nil {
		notes = append(notes, "confidence "+display.Percent(*v.Confidence))
	}
	if v.Readings > 1 {
		notes = append(notes, fmt.Sprintf("%d of %d readings", v.Agreed, v.Readings))
	}
	if v.Verdict != "" {
		notes = append(notes, fmt.Sprintf("judged %s by %s", v.Verdict, v.JudgedBy))
	}
	return notes
}
