package task

import (
	"encoding/json"
	"fmt"
	"strings"

	"winnow/internal/accuracy/vote"
	"winnow/internal/jsonvalue"
	"winnow/internal/llm"
	"winnow/internal/task/fields"
	"winnow/internal/task/schema"
)

// Growth takes a record to a new version of its task by asking for some fields alone. Its JSON form is stored.
type Growth struct {
	// Kept is the record without the fields that are asked for or removed, and Before is the record as it was.
	Kept   json.RawMessage `json:"kept"`
	Before json.RawMessage `json:"-"`
	// Asked may be empty. Restored fields have the values that they had before they were once removed.
	Asked    []schema.FieldPath `json:"asked,omitempty"`
	Removed  []schema.FieldPath `json:"removed,omitempty"`
	Restored []schema.FieldPath `json:"restored,omitempty"`
	// Invalid says that the task now refuses a value which a model gave, so the record must not stay if the growth fails.
	Invalid bool `json:"invalid,omitempty"`
	// Reviewed has the conditions for review that the record has been through.
	Reviewed []string `json:"reviewed,omitempty"`
	Origin

	// wholeText is set for a part of a document.
	wholeText string
}

func (g *Growth) forPartOf(text string) *Growth {
	if g == nil {
		return nil
	}
	part := *g
	part.wholeText = text
	return &part
}

// Origin says where the values of a record came from.
type Origin struct {
	Corrected bool           `json:"corrected,omitempty"`
	Model     string         `json:"model,omitempty"`
	Fallback  bool           `json:"fallback,omitempty"`
	Cached    bool           `json:"cached,omitempty"`
	Readings  []vote.Reading `json:"readings,omitempty"`
}

// FieldNames lists fields for a person to read.
func FieldNames(paths []schema.FieldPath) string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = path.String()
	}
	return strings.Join(names, ", ")
}

// ItemsIntro comes before the line that has the items.
const ItemsIntro = "These items were read from it before:\n"

// KeptItems shows a model the items that it is asked about. It is empty unless the document's growth asks for a field in a list.
func (d Document) KeptItems() string {
	if d.Growth == nil {
		return ""
	}
	items := fields.Numbered(d.Growth.Kept, d.Growth.Asked, d.mayHave)
	if items == nil {
		return ""
	}
	which := "each of them"
	if d.Growth.wholeText != "" {
		which = "each of them that is in this part"
	}
	return fmt.Sprintf(ItemsIntro+"%s\nAnswer once for %s, with its %s, and for no other.", items, which, schema.ItemKey)
}

// mayHave is false if the document is a part, and an item's longest text is written only in other parts.
func (d Document) mayHave(item json.RawMessage) bool {
	var longest string
	for _, value := range jsonvalue.Values(item) {
		if text := jsonvalue.Text(value.JSON); jsonvalue.KindOf(value.JSON) == jsonvalue.String && len(text) > len(longest) {
			longest = text
		}
	}
	return strings.Contains(d.Text, longest) || !strings.Contains(d.Growth.wholeText, longest)
}

// AnswerTokens estimates the length of a reply that gives the growth's fields.
func (g *Growth) AnswerTokens() int {
	const envelope, perValue = 4, 5
	tokens := envelope
	for _, field := range g.Asked {
		values := fields.Values(g.Before, field)
		for _, value := range values {
			tokens += llm.EstimateTokens(field[len(field)-1]+string(value)) + perValue*min(2, len(values))
		}
	}
	return tokens
}
