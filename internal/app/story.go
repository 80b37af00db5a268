package app

import (
	"context"
	"fmt"
	"strings"

	"winnow/internal/display"
	"winnow/internal/llm"
	"winnow/internal/source/convert"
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

// Image returns one of a document's images, counted from 1.
func (p *Project) Image(ctx context.Context, batch BatchSummary, id string, n int) (llm.Image, error) {
	return p.ledger.Reports.Image(ctx, batch.ID, id, n)
}

// Original returns the file that a story's document was converted from.
func (p *Project) Original(ctx context.Context, story *Story) ([]byte, error) {
	return p.ledger.Reports.Original(ctx, story.Job)
}

// PageCount is how many pages of a story's file [Project.Page] can draw.
func PageCount(story *Story) int {
	if story.MediaType != convert.PDF || story.Document == "" && story.Unread == nil && story.Images == nil { // the latter could not be read
		return 0
	}
	return strings.Count(story.Document, "\f") + 1
}

// Page draws a page of a story's file, counted from 1.
func (p *Project) Page(ctx context.Context, story *Story, n int) (llm.Image, error) {
	if n < 1 || n > PageCount(story) {
		return llm.Image{}, notFoundf("the document has no page %d", n)
	}
	file, err := p.Original(ctx, story)
	if err != nil {
		return llm.Image{}, err
	}
	return convert.DrawPage(ctx, file, n)
}
