package app

import (
	"context"

	"winnow/internal/source"
	"winnow/internal/store"
	"winnow/internal/task"
	"winnow/internal/worker"
)

// adoptFiles keeps the files that format version 1 stored as text from looking like changed documents.
func (c *inputCheck) adoptFiles(ctx context.Context, docs []source.Document, contents []store.Content) error {
	var files []store.Submission
	for i, doc := range docs {
		if doc.MediaType != "" && !doc.Repeat {
			files = append(files, store.Submission{
				Batch: c.list.batch.ID, Document: task.Document{ID: doc.ID}, Path: doc.Path, Digest: contents[i].Digest,
				File: &store.File{MediaType: doc.MediaType, Data: doc.Body, Modified: doc.Modified},
			})
		}
	}
	return worker.AdoptFiles(ctx, c.ledger, files, c.worker.MaxTextBytes)
}

// keepsRow reports whether a row of a workbook only seems to replace its job, because format
// version 1 made other text of the same cells. The job then stands, unless a person asks for the new text.
func (c *inputCheck) keepsRow(doc source.Document, r store.Replacement) bool {
	return doc.FormerBody != nil && r.MayStand && !c.RedoOutdatedText && r.Key.Digest == formerDigest(doc)
}
