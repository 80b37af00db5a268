package mail

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"winnow/internal/source/convert/draft"
)

var readPlain = textReader(func(text string) string { return text })

// textReader returns the reader of a kind of plain text.
func textReader(rewrite func(text string) string) draft.Reader {
	return func(_ context.Context, d *draft.Draft, data []byte, encoding string) error {
		text, err := draft.Decode(data, encoding)
		if err != nil {
			return err
		}
		return d.Write(strings.TrimSpace(rewrite(strings.ReplaceAll(string(text), "\r\n", "\n"))))
	}
}

// unflow joins the lines that the sender's program broke (RFC 3676), which end in a space.
// deletesSpace says that the space was added with the break.
func unflow(text string, deletesSpace bool) string {
	var joined strings.Builder
	isOpen, openQuotes := false, ""
	for line := range strings.SplitSeq(text, "\n") {
		words := strings.TrimLeft(line, ">")
		quotes := line[:len(line)-len(words)]
		words = strings.TrimPrefix(words, " ")
		isSignature := words == "-- "
		if !isOpen || quotes != openQuotes || isSignature {
			joined.WriteString("\n" + strings.TrimLeft(quotes+" ", " "))
		}
		if isOpen, openQuotes = strings.HasSuffix(words, " ") && !isSignature, quotes; isOpen && deletesSpace {
			words = words[:len(words)-1]
		}
		joined.WriteString(words)
	}
	return joined.String()
}

const calendarType = "text/calendar"

var (
	calendarFolds   = strings.NewReplacer("\n ", "", "\n\t", "")
	calendarEscapes = strings.NewReplacer(`\n`, "\n", `\N`, "\n", `\,`, ",", `\;`, ";", `\\`, `\`)
	calendarName    = regexp.MustCompile(`^[A-Z-]*`)
	calendarTime    = regexp.MustCompile(`\b(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)`)
	calendarDate    = regexp.MustCompile(`\b(\d{4})(\d\d)(\d\d)\b`)
)

// events keeps the lines of an iCalendar file that a calendar shows, and writes their dates as ISO 8601 does.
func events(text string) string {
	var kept strings.Builder
	isAside := false // time zones and alarms have dates and descriptions of their own
	for line := range strings.Lines(calendarFolds.Replace(text)) {
		switch name, whole := calendarName.FindString(line), strings.TrimSpace(line); {
		case strings.HasSuffix(whole, ":VTIMEZONE"), strings.HasSuffix(whole, ":VALARM"):
			isAside = name == "BEGIN"
		case isAside:
		case whole == "BEGIN:VEVENT", whole == "BEGIN:VTODO":
			kept.WriteString("\n")
		case slices.Contains([]string{"DTSTART", "DTEND", "DUE", "RRULE", "RDATE", "EXDATE", "RECURRENCE-ID"}, name):
			kept.WriteString(calendarDate.ReplaceAllString(calendarTime.ReplaceAllString(line, "$1-$2-${3}T$4:$5:$6"), "$1-$2-$3"))
		case slices.Contains([]string{"METHOD", "SUMMARY", "DESCRIPTION", "LOCATION", "DURATION", "ORGANIZER", "ATTENDEE", "STATUS", "COMMENT", "URL"}, name):
			kept.WriteString(calendarEscapes.Replace(line))
		}
	}
	return kept.String()
}
