package extract

import (
	"bytes"
	"encoding/json"
	"slices"

	"winnow/internal/task/schema"
)

// SameWording reports whether two versions put the same question to a model,
// so that a reply to one is also a reply to the other. Constraints may differ,
// since a reply can be checked against them afterwards. The schema's fields and
// their descriptions may not: a model cannot have answered what it was not asked.
func SameWording(a, b *Version) bool {
	return a.Instructions == b.Instructions &&
		a.Prompt == b.Prompt &&
		a.Split == b.Split &&
		a.AskPerson == b.AskPerson && slices.Equal(a.Tools, b.Tools) &&
		slices.EqualFunc(a.Examples, b.Examples, sameExample) &&
		schema.SameWording(a.full.schema, b.full.schema) &&
		(a.simple == nil) == (b.simple == nil) && (a.simple == nil || schema.SameWording(a.simple.schema, b.simple.schema))
}

// sameExample compares stored forms, since storing changes the spacing and the escapes of JSON.
func sameExample(a, b Example) bool {
	storedA, errA := json.Marshal(a)
	storedB, errB := json.Marshal(b)
	return errA == nil && errB == nil && bytes.Equal(storedA, storedB)
}
