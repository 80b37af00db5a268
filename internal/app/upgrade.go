package app

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"

	"winnow/internal/source"
	"winnow/internal/store"
	"winnow/internal/worker"
)

// withoutUpgrades leaves out the replacements whose input has not changed, although format version 1
// made other text of it. A file takes over its job. A row of a workbook is left to the job that it has.
func (c *inputCheck) withoutUpgrades(
	ctx context.Context, all []store.Replacement, docs []source.Document, keys []store.Key, entries []entry,
) (left []store.Replacement, _ error) {
	isUpgrade := make([]bool, len(all))
	var adopting errgroup.Group
	adopting.SetLimit(runtime.GOMAXPROCS(0))
	for i, r := range all {
		switch doc := docs[r.Index]; {
		case doc.MediaType != "":
			sub := store.Submission{Batch: c.list.batch.ID, Digest: keys[r.Index].Digest, File: &store.File{MediaType: doc.MediaType, Data: doc.Body}}
			sub.Document.ID = r.Key.ID
			adopting.Go(func() (err error) {
				isUpgrade[i], err = worker.AdoptFile(ctx, c.ledger, sub, doc.Modified, c.worker.MaxTextBytes)
				return err
			})
		case doc.FormerBody != nil && r.FromVersion1 && !c.RedoOutdatedText && r.Key.Digest == formerDigest(doc):
			isUpgrade[i], keys[r.Index] = true, r.Key
			entries[r.Index].Key, entries[r.Index].isKept = r.Key, true
			c.outdatedText++
		}
	}
	err := adopting.Wait()
	for i, r := range all {
		if !isUpgrade[i] {
			left = append(left, r)
		}
	}
	return left, err
}
