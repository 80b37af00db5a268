package form

import (
	"time"

	"winnow/internal/jsonvalue"
)

// plainDates are the ways to write a date that mean the same in every country. 03/04/2024 is not one.
var plainDates = []string{"2006-1-2", "2006/1/2", "2 January 2006", "2 Jan 2006", "January 2, 2006", "Jan 2, 2006"}

// readDate writes a date as the format "date" asks. Any other text is left for the schema's check to refuse.
func readDate(text string) string {
	for _, layout := range plainDates {
		if date, err := time.Parse(layout, text); err == nil {
			return date.Format(time.DateOnly)
		}
	}
	return text
}

// DateInWords names the month of a valid date, so that a swap of day and month is seen.
func (f *Field) DateInWords() string {
	date, err := time.Parse(time.DateOnly, jsonvalue.Text(f.value))
	if f.Kind != Date || err != nil {
		return ""
	}
	return date.Format("2 January 2006")
}
