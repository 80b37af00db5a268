package app

import (
	"context"
	"errors"
	"image"

	"winnow/internal/llm"
	"winnow/internal/source/convert"
)

// FileRef names the file that a document was converted from.
type FileRef struct {
	Batch BatchSummary
	ID    string
	// Digest is that of a [Story]. If it is empty, the file is that of the latest revision.
	Digest []byte
}

// Image returns one of a document's images, counted from 1.
func (p *Project) Image(ctx context.Context, batch BatchSummary, id string, n int) (llm.Image, error) {
	return p.ledger.Reports.Image(ctx, batch.ID, id, n)
}

// Original returns a file as it was submitted.
func (p *Project) Original(ctx context.Context, ref FileRef) ([]byte, error) {
	file, err := p.file(ctx, ref)
	if err != nil {
		return nil, err
	}
	return file.Load()
}

// HasPages reports whether a story's file is of a kind that [Project.Page] can draw.
func HasPages(story *Story) bool { return convert.HasPages(story.MediaType) }

// PageSizes returns the proportions of each of a file's pages, or zeros where they are not known.
func (p *Project) PageSizes(ctx context.Context, ref FileRef) ([]image.Point, error) {
	file, err := p.file(ctx, ref)
	if err != nil {
		return nil, err
	}
	sizes, err := p.viewer.Sizes(ctx, file)
	return sizes, drawingError(ctx, err)
}

// Page draws a page of a file, counted from 1.
func (p *Project) Page(ctx context.Context, ref FileRef, n int) (llm.Image, error) {
	file, err := p.file(ctx, ref)
	if err != nil {
		return llm.Image{}, err
	}
	page, err := p.viewer.Draw(ctx, file, n)
	return page, drawingError(ctx, err)
}

func drawingError(ctx context.Context, err error) error {
	switch {
	case errors.Is(err, convert.ErrNoSuchPage):
		return notFoundf("%v", err)
	case convert.IsFilesFault(ctx, err):
		return Invalid(err)
	default:
		return err
	}
}

// file asks the ledger every time, so that a file which is still open is not shown after it was pruned.
func (p *Project) file(ctx context.Context, ref FileRef) (convert.File, error) {
	stored, err := p.ledger.Reports.FileOf(ctx, ref.Batch.ID, ref.ID, ref.Digest)
	return convert.File{
		Key:  string(stored.Digest),
		Load: func() ([]byte, error) { return p.ledger.Reports.Original(ctx, stored.Job) },
	}, err
}
