package app

import (
	"context"
	"encoding/json"

	"winnow/internal/content"
	"winnow/internal/jsonvalue"
	"winnow/internal/task/evidence"
	"winnow/internal/task/schema"
)

// Locate says where a story's document has each value of a record, whether or not the task asks for evidence.
// The record need not be the story's own, nor fit the schema.
func (p *Project) Locate(ctx context.Context, story *Story, record json.RawMessage) []evidence.Location {
	if story.IsPruned || !json.Valid(record) {
		return nil
	}
	var shape *schema.Shape
	if version, err := p.ledger.Version(ctx, story.Version); err == nil { // a shape only adds some spellings of numbers
		shape = version.Schema().Shape()
	}
	var stored []evidence.Span
	if story.Record != nil && jsonvalue.Equal(story.Record, record) {
		_ = json.Unmarshal(story.Evidence, &stored) // there may be none
	}
	doc := story.Submitted()
	return evidence.Locate(content.Content{Text: doc.Text, Pictures: doc.Pictures, Words: doc.Words}, jsonvalue.Decode(shape.WithNumbers(record)), shape, stored)
}

// locateValue says where a story's document has one value of its record.
func (p *Project) locateValue(ctx context.Context, story *Story, path string) evidence.Location {
	for _, location := range p.Locate(ctx, story, story.Record) {
		if location.Path == path {
			return location
		}
	}
	return evidence.Location{Path: path}
}
