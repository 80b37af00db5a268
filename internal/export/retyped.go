package export

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/shopspring/decimal"
	"golang.org/x/text/encoding/charmap"

	"winnow/internal/display"
	"winnow/internal/jsonvalue"
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// shows reports whether a cell is a value, as an export writes it or in a spelling that means the same.
func shows(cell string, value json.RawMessage) bool {
	text := jsonvalue.Text(value)
	if slices.ContainsFunc([]string{text, display.SpreadsheetText(text), fitCell(text)}, func(written string) bool {
		return lineEnds.Replace(written) == lineEnds.Replace(cell)
	}) {
		return true
	}
	cell = strings.TrimSpace(cell)
	switch jsonvalue.KindOf(value) {
	case jsonvalue.String:
		return false
	case jsonvalue.Number:
		return slices.ContainsFunc(spellings(cell), func(number string) bool { return jsonvalue.SameNumber(number, text) })
	case jsonvalue.Object, jsonvalue.Array:
		return json.Valid([]byte(cell)) && jsonvalue.Equal(value, json.RawMessage(cell))
	default:
		return strings.EqualFold(cell, text)
	}
}

var (
	grouped    = regexp.MustCompile(`^-?\d{1,3}([, '\x{a0}\x{202f}]\d{3})+(\.\d+)?$`)
	separators = strings.NewReplacer(",", "", " ", "", "'", "", "\u00a0", "", "\u202f", "")
	scientific = regexp.MustCompile(`^-?\d([.,]\d+)?E\+\d{2,3}$`)
	errorValue = regexp.MustCompile(`^(#[A-Z/0]+[!?]|#N/A|#{3,}|Err:\d+)$`)
	// dateOrTime matches whatever a spreadsheet may take for a date or a time, and write as one.
	dateOrTime = regexp.MustCompile(`(?i)^(\d{1,4}|(jan|feb|mar|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*)` +
		`([-/.:, T]+(\d{1,4}|(jan|feb|mar|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*)){1,6}( ?[ap]m)?$`)
	digit = regexp.MustCompile(`\d`)
)

// spellings lists the numbers that a cell may stand for, in one country or another.
func spellings(cell string) []string {
	all := []string{cell, strings.Replace(cell, ",", ".", 1)}
	if grouped.MatchString(cell) {
		all = append(all, separators.Replace(cell))
	}
	return all
}

// retyping names the automatic change by which a spreadsheet could have turned a text
// into this cell. It returns "" if only a person could have made the change.
func retyping(text, cell string) string {
	switch {
	case errorValue.MatchString(cell):
		return "a formula's error"
	case text == "":
		return ""
	case strings.TrimSpace(text) == strings.TrimSpace(cell):
		return "other spaces at its ends"
	case cell == strings.ToUpper(text) && (cell == "TRUE" || cell == "FALSE"):
		return "text taken for a truth value"
	case isRecoded(text, cell):
		return "characters lost to another encoding"
	}
	for _, was := range spellings(bareNumber(text)) {
		for _, now := range spellings(bareNumber(cell)) {
			if jsonvalue.SameNumber(was, now) {
				return "text taken for a number"
			} else if isRounded(was, now) {
				return "a rounded number"
			}
		}
	}
	if isRewrittenDate(text, cell) {
		return "a date or time in another form"
	}
	return ""
}

func bareNumber(text string) string { return strings.Trim(text, " $€£¥%") }

// isRounded leaves out a short number made whole, such as 2 for 1.6, which is likelier a person's doing.
func isRounded(was, now string) bool {
	a, wasNumber := jsonvalue.ParseDecimal(was)
	b, isNumber := jsonvalue.ParseDecimal(now)
	const farOut = 400 // beyond any float
	if !wasNumber || !isNumber || len(b.Digits) >= len(a.Digits) || max(a.Point, -a.Point, b.Point, -b.Point) > farOut {
		return false
	}
	before, _ := decimal.NewFromString(was) // both have been parsed
	after, _ := decimal.NewFromString(now)
	if len(a.Digits) > exactDigits && a.Negative == b.Negative && a.Point == b.Point && b.Digits == strings.TrimRight(a.Digits[:exactDigits], "0") {
		return true // Excel cuts off, and does not round
	}
	if len(a.Digits) > exactDigits && before.Round(int32(exactDigits-a.Point)).Equal(after) {
		return true
	}
	return (len(a.Digits) > generalDigits || strings.ContainsAny(now, ".eE")) && before.Round(-after.Exponent()).Equal(after)
}

// isRewrittenDate is false for a date that keeps its form, such as 2024-03-02 for 2024-03-01, since a person made that change.
func isRewrittenDate(text, cell string) bool {
	if !dateOrTime.MatchString(text) || !dateOrTime.MatchString(cell) || digit.ReplaceAllString(text, "0") == digit.ReplaceAllString(cell, "0") {
		return false
	}
	return !slices.ContainsFunc(spellings(cell), func(number string) bool {
		_, isNumber := jsonvalue.ParseDecimal(number)
		return isNumber
	})
}

// isRecoded recognises UTF-8 that was read as Windows-1252, and characters saved as question marks.
func isRecoded(text, cell string) bool {
	if misread, _ := charmap.Windows1252.NewDecoder().String(text); misread == cell {
		return true
	}
	return slices.EqualFunc([]rune(text), []rune(cell), func(was, now rune) bool {
		return was == now || was >= utf8.RuneSelf && (now == '?' || now == utf8.RuneError)
	})
}
