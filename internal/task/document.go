package task

import (
	"encoding/json"
	"slices"
	"strings"

	"winnow/internal/content"
	"winnow/internal/jsonvalue"
	"winnow/internal/task/split"
)

// Document is one input.
type Document struct {
	ID   string
	Text string
	// Header is set in a part that goes on with a table whose header is in an earlier part.
	Header string
	// Meta is a JSON object, or nil.
	Meta json.RawMessage
	// Pictures and Words are as in [content.Content].
	Pictures []content.Picture
	Words    content.Words
	// NoCache says that no cache may supply its record.
	NoCache bool
	// Live says that a person waits for it, so it goes in no provider batch.
	Live bool
	// Examples is nil until they have been chosen.
	Examples *Selection
	// Growth is nil unless the document has a record already, which is to get some fields.
	Growth *Growth

	// parts is set by [Version.Divide], and dividedBy is the setting that it used.
	parts     []split.Part
	dividedBy Split
}

// Divide returns the document with its parts worked out. Dividing it again costs
// nothing, so a caller that uses a document many times should keep the result.
func (v *Version) Divide(doc Document) Document {
	switch {
	case v.Split == Split{} || slices.ContainsFunc(doc.Pictures, hasNoPlace):
		doc.parts, doc.dividedBy = nil, Split{}
	case doc.dividedBy != v.Split:
		doc.parts, doc.dividedBy = split.Divide(doc.Text, doc.Pictures, v.Split.PartTokens, v.Split.OverlapTokens), v.Split
	}
	return doc
}

// hasNoPlace reports whether a picture was stored by a release that kept neither names nor places, and split no such document.
func hasNoPlace(p content.Picture) bool { return p.Name == "" }

// IsSplit reports whether [Version.Divide] has given the document more than one part.
func (d Document) IsSplit() bool { return len(d.parts) > 1 }

// PartCount is the number of parts of a split document.
func (d Document) PartCount() int { return len(d.parts) }

// HasPart reports whether the document is split and has an nth part, counting from 1.
func (d Document) HasPart(n int) bool { return d.IsSplit() && 1 <= n && n <= len(d.parts) }

// Part returns the nth part, counting from 1, as a document of its own.
func (d Document) Part(n int) Document {
	part := d.parts[n-1]
	return Document{
		ID: d.ID, Text: part.Text, Header: part.Header, Meta: d.Meta, Pictures: part.Pictures, Examples: d.Examples, Growth: d.Growth.forPartOf(d.Text),
	}
}

// Scope returns the JSON of the meta field that sets a cache's scope. It reports
// false for a document that lacks the field, which then shares records with no other.
func (d Document) Scope(field string) (string, bool) {
	if field == "" {
		return "", true
	}
	value := jsonvalue.Find(jsonvalue.Members(d.Meta), field)
	if strings.TrimSpace(jsonvalue.Text(value)) == "" {
		return "", false
	}
	if jsonvalue.KindOf(value) == jsonvalue.String {
		value = jsonvalue.Quote(jsonvalue.Text(value)) // equal strings get the same escapes
	}
	return string(value), true
}
